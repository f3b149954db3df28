"""Scores and generated texts, on real files where those are there."""

import gzip
import json

import ml_dtypes
import numpy as np
import pytest

from support.answers import answers_of, leaving, saved, verdicts_of
from support.host import SHARED_DATA

DATA = SHARED_DATA / "answers"
real = pytest.mark.skipif(not DATA.exists(), reason="the real files are not there")


def content(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def compare_folders(host, first, second, **settings):
    files = {
        f"{config}/model-{config}/{path.name.removesuffix('.gz')}": content(path)
        for config, folder in (("a", first), ("b", second))
        for path in (DATA / "lm-eval" / folder).iterdir()
    }
    run = host.run(leaving(host, files, into="$SWEEP_OUTPUT", **settings))
    assert run["warnings"] == []
    return answers_of(host), run["gate"]


def lm_eval(right, date):
    lines = (
        {"doc_id": at, "resps": [["x"]], "filtered_resps": ["x"], "filter": "none", "acc": int(at in right)}
        for at in range(200)
    )
    results = {"results": {"quiz": {"acc,none": len(right) / 200, "acc_stderr,none": 0.03}}, "n-shot": {"quiz": 0}}
    return {
        f"results_{date}T01-02-03.456.json": json.dumps(results),
        f"samples_quiz_{date}T01-02-03.456.jsonl": "".join(json.dumps(line) + "\n" for line in lines),
    }


def test_a_loss_in_lm_eval_fails_the_gate_and_flips_both_ways_do_not(host):
    sides = {"a": range(136), "b": range(20, 150), "c": range(110)}
    files = {
        f"{side}/{name}": text
        for day, (side, right) in enumerate(sides.items(), 1)
        for name, text in lm_eval(right, f"2025-01-0{day}").items()
    }
    run = host.run(leaving(host, files, "abc", "$SWEEP_OUTPUT"), "--fail-on-regression", expect=3)
    assert run["warnings"] == [] and run["gate"]["changes"] == []
    scores = {one["config"]: one for one in host.json("compare", 1)["answers"] if one["name"] == "quiz acc,none"}
    assert (scores["b"]["verdict"], scores["c"]["verdict"]) == ("close", "different")
    assert scores["b"]["low"] < scores["b"]["change"] == pytest.approx(-0.03) and scores["b"]["high"] > 0
    stored = {row["config"]: row["value"] for row in host.json("results", 1) if row["metric"] == "acc,none"}
    assert stored == {"a": 0.68, "b": 0.65, "c": 0.55}
    assert verdicts_of(host, 1, "--baseline", "c")["quiz acc,none"] == "close"


def test_lines_of_an_id_and_a_score_are_paired_in_any_order(host):
    def lines(right, order):
        return "".join(json.dumps({"id": f"q{at}", "score": at in right}) + "\n" for at in order)

    files = {"a/s.jsonl": lines(range(80), range(100)), "b/s.jsonl": lines(range(68), range(99, -1, -1))}
    host.run(leaving(host, files))
    answer = answers_of(host)["s.jsonl"]
    assert answer["verdict"] == "different" and "12 lost and 0 gained" in answer["note"]


def test_texts_that_diverge_raise_no_alarm_but_more_empty_ones_do(host):
    def served(texts):
        record = {"model_id": "m", "num_prompts": 40, "request_throughput": 1, "output_throughput": 1}
        return json.dumps({**record, "generated_texts": texts, "input_lens": list(range(40))})

    texts = {"a": ["x"] * 40, "b": ["y"] * 30 + ["x"] * 10, "c": [""] * 12 + ["x"] * 28}
    host.run(leaving(host, {f"{side}/{side}.json": served(own) for side, own in texts.items()}, "abc", "$SWEEP_OUTPUT"))
    answers = {one["config"]: one for one in host.json("compare", 1)["answers"]}
    assert (answers["b"]["verdict"], answers["c"]["verdict"]) == ("unknown", "different")
    assert "10 of 40 are equal" in answers["b"]["note"]


@real
def test_real_samples_give_their_known_flips(host):
    answers, gate = compare_folders(host, "bias/few-shot", "bias/zero-shot")
    for metric in ("acc", "acc_norm"):
        score = answers[f"bias_classification {metric},none"]
        assert (score["baseline_value"], score["value"]) == pytest.approx((327 / 609, 311 / 609))
        assert (score["verdict"], round(score["p"], 3)) == ("close", 0.314)
        assert "119 lost and 103 gained" in score["note"] and "the prompts of 609 questions differ" in score["note"]
    assert gate["state"] != "failed"

    answers, _ = compare_folders(host, "gsm8k/base", "gsm8k/tuned")
    strict = answers["gsm8k exact_match,strict-match"]
    assert (strict["change"], strict["verdict"]) == (pytest.approx(-1 / 3), "close")
    assert "1 lost and 0 gained" in strict["note"] and "counts 100 questions" in strict["note"]
    assert answers["gsm8k exact_match,strict-match total"]["change"] == pytest.approx(-0.02)

    answers, _ = compare_folders(host, "gsm8k-results-only/fp8-dynamic", "gsm8k-results-only/fp8-block")
    assert [(one["verdict"], round(1319 * one["change"])) for one in answers.values()] == [("close", -16)] * 2

    answers, _ = compare_folders(host, "truthfulqa/limit-20", "truthfulqa/limit-20")
    assert answers["truthfulqa_gen bleu_acc,none"]["value"] == 0.5
    assert round(answers["truthfulqa_gen bleu_max,none"]["value"], 3) == 19.684


@real
def test_one_model_on_two_real_cards_is_close(host):
    answers, _ = compare_folders(host, "negotiation/run1", "negotiation/run2")
    assert {one["verdict"] for one in answers.values()} == {"identical"}
    answers, gate = compare_folders(host, "negotiation/run1", "negotiation/run4")
    scores = [answers[f"negotiationtom_{name},none"] for name in ("belief acc", "desire acc", "intention exact_match")]
    assert [(one["verdict"], one["value"], one["change"]) for one in scores] == [
        ("close", value, 0) for value in (0.45, 0.6, 0.2)
    ]
    assert "19 of 20 are equal" in answers["negotiationtom_intention texts"]["note"] and gate["state"] != "failed"

    def likelihoods(run, task):
        (path,) = (DATA / "lm-eval/negotiation" / run).glob(f"samples_*_{task}_*")
        rows = [[float(one[0]) for one in json.loads(line)["filtered_resps"]] for line in content(path).splitlines()]
        return saved(np.array(rows).astype(ml_dtypes.bfloat16))

    runs = {"a": "run1", "b": "run4"}
    host.run(
        leaving(
            host, {f"{side}/{task}": likelihoods(runs[side], task) for side in runs for task in ("belief", "desire")}
        )
    )
    figures = {
        name: (one["verdict"], round(one["rms"], 2), round(one["worst"], 2)) for name, one in answers_of(host).items()
    }
    assert figures == {"belief": ("close", 2.09, 4.35), "desire": ("close", 3.72, 8.78)}


@real
def test_real_serving_runs_alarm_only_on_more_empty_texts(host):
    configs = ["h100-a", "h100-b", "h100-more-empty", "mi300x"]
    files = {
        f"{config}.{number}/{number}.json": content(DATA / f"vllm-serve/{config}/{number}.json.gz")
        for config in configs
        for number in range(1, 5)
    }
    host.run(leaving(host, files, configs, "$SWEEP_OUTPUT", baseline="h100-a"))
    answers = {one["config"]: one for one in host.json("compare", 1)["answers"]}
    assert [(answers[config]["verdict"], round(answers[config]["p"], 5)) for config in configs[1:]] == [
        ("unknown", 1),
        ("different", 0.00049),
        ("unknown", 1),
    ]
    assert "125 to 140 of 200 are equal, and 128 to 135 within the baseline" in answers["h100-b"]["note"]
    assert (
        "117 to 130 of 200" in answers["mi300x"]["note"]
        and "12 lost and 0 gained" in answers["h100-more-empty"]["note"]
    )


@real
def test_real_totals_are_read_and_imports_are_compared(host):
    for name in ("bf16", "ptpc"):
        host.ctl("import", DATA / f"sglang/sgl-eval-gsm8k-{name}.json")
    score = answers_of(host, 1, 2)["gsm8k score"]
    assert (score["verdict"], round(1319 * score["baseline_value"]), round(1319 * score["value"])) == (
        "close",
        1280,
        1278,
    )
    (row,) = host.json("read", DATA / "sglang/run_eval-mmlu_Qwen_Qwen3-8B.json")["series"]
    assert (row["metric"], row["value"], row["better"]) == ("score", 0.55859375, "higher")
