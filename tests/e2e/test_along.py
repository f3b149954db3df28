import json

import pytest

from support.browser import POINTS, visit
from support.host import REPOSITORY, job, unwrapped

# `cost` is an expression of `m`, the matrix, and of `config`.
PRINT = """python3 -IS -c 'import os, random
config = os.environ["SWEEP_CONFIG"]
m = {{k[13:].lower(): v for k, v in os.environ.items() if k[:13] == "SWEEP_MATRIX_"}}
random.seed(config + str(sorted(m.items())) + os.environ["SWEEP_ROUND"])
print("gemm", ({cost}) * random.gauss(1, 0.002))'"""
RULE = {"regex": r"(?P<benchmark>gemm) (?P<value>\S+)", "metric": "time", "unit": "ms"}

SERVING = """python3 -IS -c 'import json, os, random
rate, slow = os.environ["SWEEP_MATRIX_RATE"], 1.2 if os.environ["SWEEP_CONFIG"] == "b" else 1
assert (rate, slow) != ("16", 1.2)
load = min(float(rate), 40)
print(json.dumps({"model_id": "m", "num_prompts": 8, "completed": 8, "total_input_tokens": 512, "request_rate": rate,
  "request_throughput": 1, "output_throughput": 1000 * load / (load + 9) / slow * random.gauss(1, 0.02),
  "median_ttft_ms": (20 + load ** 1.5) * slow * random.gauss(1, 0.05)}))' > "$SWEEP_OUTPUT/r.json\""""


def tuning(cost, matrix, rule=RULE):
    return [job(PRINT.format(cost=cost), "tune", matrix=matrix, extract=[rule])]


def ranks(ranking):
    return {entry["value"]: entry["rank"] for entry in ranking["entries"]}


def test_each_value_of_the_other_keys_has_its_own_ranking(host):
    cost = '{"bf16": {"64": 1.3, "128": 1, "256": 1.004}, "fp8": {"64": 1, "128": 1.1}}[m["dtype"]][m["block"]]'
    host.run(host.sweep(jobs=tuning(cost, {"block": [64, 128, 256], "dtype": ["bf16", "fp8"]}), repeat=5), expect=1)
    answer = host.json("compare", 1, "--along", "block")
    bf16, fp8 = answer["rankings"]
    assert answer["along"] == "block" and answer["notes"] == []
    names = {"config": "default", "job": "tune", "matrix": {"dtype": "bf16"}, "benchmark": "gemm", "metric": "time"}
    assert names.items() <= bf16.items()
    assert list(ranks(bf16).items()) == [(128, "best"), (256, "tied"), (64, "worse")]
    best, _, worst = bf16["entries"]
    assert (best["ratio"], best["low"], best["high"]) == (1, None, None)
    assert 1.27 < worst["low"] < worst["ratio"] < worst["high"] < 1.33
    assert ranks(fp8) == {64: "best", 128: "worse"} and fp8["unranked"] == [256]
    text = unwrapped(host.ctl("compare", 1, "--along", "block").stdout)
    assert "block 128 looks best, but 256 cannot be told from it; 64 is worse." in text
    assert "256 gave no such value in most launches" in text and "at most 5% of runs" in text
    assert "did you mean 'block'" in host.refusal("compare", 1, "--along", "blocks")
    assert "within one run" in host.refusal("compare", 1, 1, "--along", "block")


def test_several_keys_are_ranked_together(host):
    cost = 'int(m["block"]) / 64 + {"bf16": 2, "fp8": 0}[m["dtype"]]'
    host.run(host.sweep(jobs=tuning(cost, {"block": [64, 128], "dtype": ["bf16", "fp8"]}), repeat=5))
    (ranking,) = host.json("compare", 1, "--along", "block,dtype")["rankings"]
    assert ranking["entries"][0]["value"] == {"block": 64, "dtype": "fp8"}
    assert [entry["rank"] for entry in ranking["entries"]] == ["best", "worse", "worse", "worse"]
    assert "block=64 dtype=fp8 is best" in host.ctl("compare", 1, "--along", "block, dtype").stdout
    assert "does not vary 'dtyp'" in host.refusal("compare", 1, "--along", "block,dtyp")


def test_configs_are_ranked_and_higher_may_be_better(host):
    rule = {**RULE, "metric": "speed", "unit": "GB/s"}
    host.run(host.sweep(configs="abc", jobs=tuning('{"a": 5, "b": 8, "c": 4}[config]', {"n": [1]}, rule), repeat=4))
    (ranking,) = host.json("compare", 1, "--along", "config")["rankings"]
    assert list(ranks(ranking).items()) == [("b", "best"), ("a", "worse"), ("c", "worse")]
    assert ranking["entries"][2]["ratio"] == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize(("key", "configs", "cells"), [("mem", "a", ["a", "b", "c"]), ("config", "abc", ["a"])])
def test_a_launch_that_lost_requests_is_never_the_best(host, key, configs, cells):
    record = json.loads((REPOSITORY / "tests/fixtures/gpu-results/sglang.jsonl").read_text())
    files = {"a": json.dumps(record), "b": json.dumps(record), "c": json.dumps(record | {"completed": 9})}
    script = f'cp ${"SWEEP_CONFIG" if key == "config" else "SWEEP_MATRIX_MEM"} "$SWEEP_OUTPUT/r.json"'
    host.run(host.sweep(configs=configs, jobs=[job(script, matrix={"mem": cells})], files=files))
    answer = host.json("compare", 1, "--along", key)
    assert {(*sorted(ranks(one)), *one["unranked"]) for one in answer["rankings"]} == {("a", "b", "c")}
    assert {one["metric"] for one in answer["rankings"] if one["unranked"] != ["c"]} == {"completed"}


def test_too_few_rounds_call_nothing_worse_and_say_how_many_would(host):
    host.run(host.sweep(jobs=tuning('int(m["n"])', {"n": [1, 2, 3]}), repeat=2))
    answer = host.json("compare", 1, "--along", "n")
    assert ranks(answer["rankings"][0]) == {1: "best", 2: "unknown", 3: "unknown"} and "repeat: 4" in answer["notes"][0]


def test_cells_take_every_position_equally_often(host):
    tasks = host.json("check", host.sweep(jobs=[job("true", matrix={"n": [0, 1, 2, 3]})], repeat=4 * 2))["tasks"]
    order = [task["matrix"]["n"] for task in tasks]
    assert order[:4] == [0, 1, 2, 3]
    assert [sorted(order[position::4]) for position in range(4)] == [[0, 0, 1, 1, 2, 2, 3, 3]] * 4


def test_a_setting_of_the_harness_is_ranked_too(host):
    record = {"model_type": "m", "n_prompt": 8, "n_gen": 0}
    lines = "\n".join(json.dumps({**record, "n_batch": size, "avg_ts": size}) for size in (128, 512))
    host.run(host.sweep('cp r.jsonl "$SWEEP_OUTPUT"', files={"r.jsonl": lines}, repeat=4))
    (ranking,) = host.json("compare", 1, "--along", "n_batch")["rankings"]
    assert ranks(ranking) == {512: "best", 128: "worse"}


def test_the_report_draws_curves_and_latency_against_throughput(host, browser):
    host.run(host.sweep(configs="ab", jobs=[job(SERVING, matrix={"rate": [1, 4, 16, "inf"]})], repeat=2), expect=1)
    assert len(host.json("compare", 1, "--along", "rate")["rankings"]) == 6
    host.ctl("report", 1, "-o", "r.html")
    with visit(browser, (host.root / "r.html").as_uri()) as page:
        assert page.locator(".curves figcaption").all_inner_texts() == [
            "m: median_ttft_ms against throughput, labelled with rate",
            "m: median_ttft_ms (lower is better)",
            "m: output_throughput (higher is better)",
        ]
        assert page.locator(".curves small").all_inner_texts() == ["✕ b gave no value at rate 16"] * 3
        assert page.evaluate(POINTS)[:3] == [7, 7, 7]
