"""Where answers count: the gate, reports, `ab` and rankings. And what is kept of them."""

from pathlib import Path

import numpy as np
import pytest

from support.answers import FIGURE, MATRIX, answers_of, kept_files, leaving, saved, verdicts_of, without_row
from support.browser import visit
from support.host import BLOCK, job, write_files
from support.packages import Repository
from support.services import GITHUB_JOB

FAIR = saved(MATRIX * np.float32(1 + 2**-21))
WRONG = {"a/out.npy": saved(MATRIX), "b/out.npy": saved(without_row(MATRIX)), "b.time": "0.5"}


def test_faster_but_wrong_fails_the_gate_and_nothing_of_the_files_is_published(host):
    private = {"a/stdout": "private one", "b/stdout": "private two", "a/fair.npy": saved(MATRIX * 2)}
    sweep = leaving(host, {**WRONG, **private, "b/fair.npy": saved(MATRIX * np.float32(2 + 2**-20))})
    said = host.ctl("run", sweep, "--fail-on-regression", expect=3).stdout
    assert said.startswith("Failed: b is faster, but its answers differ: ./stdout (line 1 differs), and 1 more.\n")
    assert verdicts_of(host) == {"out.npy": "different", "./stdout": "different", "fair.npy": "close"}
    answer = answers_of(host)["out.npy"]
    assert (answer["config"], answer["job"], answer["matrix"]) == ("b", "bench", {})
    assert len(kept_files(host)) == 4 and set(map(Path, answer["files"])) < set(kept_files(host))
    published = [path for path in (sweep / "results").rglob("*") if path.is_file()]
    assert [
        path for path in published if b"private one" in path.read_bytes() or b"\x93NUMPY" in path.read_bytes()
    ] == []
    assert "row 63 is all zeros" in host.ctl("compare", 1, "--markdown").stdout
    host.ctl("gc", "--older-than", "0s", "--keep-last", "0")
    assert kept_files(host) == [] and answers_of(host)["out.npy"]["files"] == []


def test_the_report_opens_on_the_answers(host, browser):
    run = host.run(leaving(host, {**WRONG, "a/<b>.txt": "1"}))
    with visit(browser, Path(run["published"], "report.html").as_uri()) as page:
        assert "b is faster, but its answers differ" in page.inner_text("h1")
        first = page.locator("section").first.inner_text()
        assert first.startswith("Answers") and "row 63 is all zeros" in first and "<b>.txt" in first


def test_unseeded_answers_may_pass_and_a_race_may_not(host):
    noise = np.random.default_rng(1)
    unseeded = {f"{side}.{number}/out.npy": saved(noise.random(100)) for side in "ab" for number in range(1, 7)}
    gate = host.run(leaving(host, unseeded, repeat=6), "--fail-on-regression")["gate"]
    assert "unknown for out.npy" in gate["summary"] and "seed the job" in gate["summary"] and kept_files(host) == []
    race = {**WRONG, "b/out.npy": FAIR, "b.3/out.npy": WRONG["b/out.npy"]}
    gate = host.run(leaving(host, race, repeat=6), "--fail-on-regression", expect=5)["gate"]
    assert gate["unjudged"][0]["why"] == "in 1 of 6 launches, row 63 is all zeros"


def test_a_job_s_rules_set_tolerances_and_make_its_output_an_answer(host):
    rough = MATRIX * np.float32(1.002)
    files = {"a/z.npz": saved(save=np.savez, logits=MATRIX, out=MATRIX, other=MATRIX), "a/log.txt": "a"}
    files["b/z.npz"] = saved(save=np.savez, logits=rough * np.float32(1.01), out=rough, other=rough)
    script = 'cp $SWEEP_CONFIG/* "$SWEEP_ANSWERS"; echo took $RANDOM >&2; echo "sum of $SWEEP_CONFIG in $SWEEP_ANSWERS"'
    rules = {
        "logits*": {"tolerance": "2%"},
        "out*": {"as": "tf32"},
        "stdout": {},
        "log.txt": {"ignore": True},
        "outt": {},
    }
    run = host.run(host.sweep(configs="ab", files=files, jobs=[job(script, answers=rules, warmup=1)], repeat=4))
    assert verdicts_of(host) == {
        "z.npz:logits": "close",
        "z.npz:out": "close",
        "z.npz:other": "different",
        "stdout": "different",
    }
    assert answers_of(host)["stdout"]["lines"][0].startswith("-sum of a in $SWEEP_ANSWERS")
    assert [text[:44] for text in run["warnings"]] == ["'outt' under the 'answers' of job 'bench' ma"]
    assert "took" in host.ctl("logs", 1).stdout
    for rule, said in [
        ({"tolerance": 0.02}, "with its sign"),
        ({"as": "fp4"}, "cannot be"),
        ({"tol": "1%"}, "tolerance"),
    ]:
        assert said in host.refusal("run", host.sweep(jobs=[job("true", answers={"*": rule})]))


def test_equal_files_are_stored_once_and_a_restart_and_a_retry_lose_no_verdict(host):
    copy = 'cp $SWEEP_CONFIG/* "$SWEEP_ANSWERS"'
    late = f"""{copy}; rm $SWEEP_ANSWERS/fair.npy; [ $SWEEP_ROUND = 4 ] || exit 0
        {BLOCK}; [ $SWEEP_CONFIG = a ] || [ -e mended ]"""
    files = {**WRONG, "a/fair.npy": saved(MATRIX * 3), "b/fair.npy": saved(MATRIX * np.float32(3.000001))}
    jobs = [job(copy, "first"), job(late, "second")]
    sweep = host.sweep(configs="ab", files=files, jobs=jobs, repeat=4)
    run = host.submit(sweep)
    sweep.await_block()
    assert len([path for path in kept_files(host) if path.parent.name == "answers"]) == 4
    host.restart()
    sweep.release()
    host.wait(run, expect=1)
    (sweep / "mended").touch()
    host.ctl("retry", run)
    host.wait(run)
    found = {(one["job"], one["name"]): one["verdict"] for one in host.json("compare", run)["answers"]}
    assert found == {
        ("first", "out.npy"): "different",
        ("second", "out.npy"): "different",
        ("first", "fair.npy"): "close",
    }
    assert len(kept_files(host)) == 2


def test_another_baseline_has_only_hashes_to_go_by(host):
    host.run(leaving(host, {"a/out.npy": saved(MATRIX), "b/out.npy": FAIR, "c/out.npy": FAIR}, "abc"))
    comparison = host.json("compare", 1, "--baseline", "b")
    assert {one["config"]: one["verdict"] for one in comparison["answers"]} == {"a": "unknown", "c": "identical"}
    assert comparison["gate"]["state"] == "undecided"


def test_a_setting_with_different_answers_is_not_ranked(host):
    host.run(leaving(host, {**WRONG, "c/out.npy": FAIR, "c.time": "0.8"}, "abc", repeat=6))
    (ranking,) = host.json("compare", 1, "--along", "config")["rankings"]
    assert ([entry["value"] for entry in ranking["entries"]], ranking["different_answers"]) == (["c", "a"], ["b"])

    script = """echo "{\\"benchmark\\": \\"x\\", \\"value\\": $((100 - SWEEP_MATRIX_BLOCK))}" > "$SWEEP_OUTPUT/r.json"
        cp $SWEEP_MATRIX_BLOCK-$SWEEP_MATRIX_ROWS.npy "$SWEEP_ANSWERS/out.npy\""""
    files = {f"{block}-{rows}.npy": saved(MATRIX[:rows]) for block in (16, 32, 64) for rows in (8, 9)}
    files["64-9.npy"] = saved(without_row(MATRIX[:9]))
    host.run(host.sweep(files=files, jobs=[job(script, matrix={"block": [16, 32, 64], "rows": [8, 9]})], repeat=4))
    rankings = host.json("compare", 2, "--along", "block")["rankings"]
    assert [ranking["entries"][0]["value"] for ranking in rankings] == [64, 32]
    assert "differ from those of block=16,rows=9 (out.npy: row 8" in host.ctl("compare", 2, "--along", "block").stdout
    assert all(len(ranking["entries"]) == 2 for ranking in host.json("compare", 2, "--along", "rows")["rankings"])


def test_a_ranking_keeps_to_the_answers_after_a_retry_and_names_those_that_it_could_not_compare(host):
    script = f"""{FIGURE}; [ $SWEEP_MATRIX_BLOCK != 2 ] || [ -e mended ]; cp $SWEEP_MATRIX_BLOCK/* "$SWEEP_ANSWERS\""""
    files = {"1/sum.txt": "1.5", "1/y.pt": "1", "2/sum.txt": "2.5", "2/y.pt": "1", "3/sum.txt": "1.5", "3/y.pt": "3"}
    sweep = host.sweep(configs="ab", files=files, jobs=[job(script, matrix={"block": [1, 2, 3]})])
    host.run(sweep, expect=1)
    (sweep / "mended").touch()
    host.ctl("retry", 1)
    host.wait(1)
    ranked = host.json("compare", 1, "--along", "block")
    assert [ranking["different_answers"] for ranking in ranked["rankings"]] == [[2], [2]]
    assert ranked["notes"][0].startswith("block=3 may be wrong")


@pytest.fixture
def repository(folder):
    made = Repository(folder / "repository")
    made.commit({"bench.sh": f'{FIGURE}; echo "in $PWD"; cat total; date +%N >&2', "total": "total 190\n"})
    return made


def ab(host, repository, *words, **options):
    command = ["ab", "main", "--env", "none", "--fail-on-regression", *words, "--", "sh", "bench.sh"]
    return host.ctl(*command, cwd=repository.path, **options).stdout


def test_ab_shows_steady_output_that_differs_and_still_passes(host, repository):
    write_files(repository.path, {"unused": ""})
    assert "output" not in ab(host, repository)
    write_files(repository.path, {"total": "total 1\n"})
    said = ab(host, repository)
    assert said.splitlines()[0].endswith("The output of head differs from that of base.")
    assert "\n  base: total 190\n  head: total 1\n" in said and answers_of(host) == {}
    repository.commit({"bench.sh": f"{FIGURE}; cat total; date +%N", "total": "total 190\n"})
    write_files(repository.path, {"total": "total 1\n"})
    assert "output" not in ab(host, repository) and kept_files(host) == []


def test_the_comment_of_a_pull_request_shows_the_answers(host, repository, github):
    repository.commit({"bench.sh": f'{FIGURE}; cp total "$SWEEP_ANSWERS/total.txt"'})
    write_files(repository.path, {"total": "total 1\n"})
    host.configure(uploads={"comment": {"type": "github-comment"}})
    pull = {**GITHUB_JOB, **github.env, "GITHUB_REF": "refs/pull/7/merge"}
    ab(host, repository, "--upload", "--set", "upload.to=[comment]", env=pull, expect=3)
    (comment,) = github.comments
    assert "The answers differ in head" in comment["body"] and "line 1 differs" in comment["body"]
    assert "190" not in comment["body"].replace(repository.git("rev-parse", "HEAD")[:12], "")
