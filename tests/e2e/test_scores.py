import json

import pytest
import yaml

from support.host import SHARED_DATA, job, write_files

needs_golden = pytest.mark.skipif(not SHARED_DATA.exists(), reason="upstream's outputs are absent")
TORCHBENCH = SHARED_DATA / "torchbench"
TESTS = ["test_eval[net-cpu-eager]", "test_eval[net-cpu-jit]"]


def flat(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else None
    return [(path, value)] if children is None else [pair for k, v in children for pair in flat(v, (*path, k))]


def assert_same(found, expected):
    assert [path for path, _ in flat(found)] == [path for path, _ in flat(expected)]
    assert dict(flat(found)) == pytest.approx(dict(flat(expected)), rel=1e-9)


def result(times):
    entries = [
        {"name": name, "fullname": f"t.py::T::{name}", "stats": {"mean": time, "median": time}}
        for name, time in times.items()
    ]
    return json.dumps({"machine_info": {"pytorch_version": "2.0"}, "benchmarks": entries})


@pytest.fixture
def offline(new_host):
    """No daemon, in a small TorchBench checkout."""
    host = new_host()
    v2 = {"stable_threshold": 0.07, "target": 1000.0, "tests": {name: {"norm": 2, "stable": True} for name in TESTS}}
    files = {
        "torchbenchmark/models/net/__init__.py": "class Model:\n    task = NLP.TRANSLATION  # a comment\n",
        "torchbenchmark/score/configs/v1/config-v1.yaml": yaml.safe_dump({name: {"norm": 2} for name in TESTS}),
        "torchbenchmark/score/configs/v2/config-v2.yaml": yaml.safe_dump(v2),
        "results/a.json": result({TESTS[0]: 2.1, TESTS[1]: 0.5, "test_worker_noop": 1}),
    }
    write_files(host.root, files)
    return host


def test_the_checkout_gives_the_reference_and_the_models(offline):
    (v1,) = offline.json("score", "--benchmark_data_file", "results/a.json")
    assert (v1["score"]["jit-speedup"], v1["score"]["total"]) == pytest.approx((4.2, 1000 * (4 / 1.05) ** 0.5))
    (v2,) = offline.json("score", "--score_version", "v2", "--benchmark_data_dir", "results", "--output-json", "o.json")
    assert (v2["score"]["total"], v2["score"]["delta"]) == pytest.approx((2000, 75))
    assert v2["score"]["domain"]["cuda-eval-nlp"] is None and json.loads((offline.root / "o.json").read_text()) == [v2]


def test_upstreams_faults_are_not_repeated(offline):
    write_files(offline.root, {"results/b.json": "", "results/a.json.score.json": '[{"file": "a.json"}]'})
    reply = offline.ctl("score", "--benchmark_data_dir", "results", "--relative")
    assert json.loads(reply.stdout)[0]["score"]["total"] == 1000 and reply.stderr.count("passed over") == 2
    assert (
        list(yaml.safe_load(offline.ctl("score", "--benchmark_data_dir=results", "--output-norm-only").stdout)) == TESTS
    )
    write_files(offline.root, {"bad.json": result({TESTS[1]: 0})})
    for version in ("v1", "v2"):
        reply = offline.ctl("score", "--score_version", version, "--benchmark_data_file", "bad.json", expect=1)
        assert f"{TESTS[0]}, {TESTS[1]} (a bad value)" in reply.stderr and reply.stdout == ""


def test_a_run_is_scored_at_its_end_and_a_bad_config_leaves_the_others(offline):
    run = 'cp results/a.json "$SWEEP_OUTPUT"; [ $SWEEP_CONFIG = a ] || : > "$SWEEP_OUTPUT/a.json"'
    sweep = offline.sweep(configs="ab", jobs=[job(run)], workdir="..", score={"method": "torchbench-v2"})
    good, bad = offline.start().run(sweep, expect=1)["scores"]["torchbench-v2"]
    assert good["score"] == pytest.approx(2000) and bad["score"] is None and TESTS[0] in bad["error"]


@needs_golden
@pytest.mark.parametrize("version", ["v1", "v2"])
def test_torchbench_scores_equal_upstreams(host, version):
    golden = TORCHBENCH / "golden" / version
    files = [
        "--reference",
        TORCHBENCH / f"reference/config-{version}.yaml",
        "--models",
        TORCHBENCH / f"reference/models-{version}.tsv",
    ]

    def score(*flags):
        return host.ctl("score", "--score_version", version, *files, *flags, cwd=golden).stdout

    cases = {
        "a": ["--benchmark_data_file", "results/a.json"],
        "b": ["--benchmark_data_file", "results/b.json"],
        "dir": ["--benchmark_data_dir", "results"],
        "dir-relative": ["--benchmark_data_dir", "results", "--relative"],
    }
    expected = {name: json.loads((golden / f"expected/{name}.score.json").read_text()) for name in cases}
    for name, flags in cases.items():
        text = score(*flags)
        assert_same(json.loads(text), expected[name])
        assert text == json.dumps(json.loads(text), indent=4) + "\n"
    assert score(*cases["a"], "--output-norm-only") == (golden / "expected/a.norm.yaml").read_text()
    host.ctl("import", golden / "results/b.json")
    (stored,) = json.loads(score("last", "--json"))["scores"]
    assert dict(flat(stored["parts"])) == pytest.approx(dict(flat(expected["b"][0]["score"])), rel=1e-9)


@needs_golden
def test_the_pass_rate_equals_upstreams(new_host):
    host, golden = new_host(), SHARED_DATA / "results/golden/pass-rate"
    options = json.loads((golden / "args.json").read_text())
    options["report-json"] = golden / options["report-json"]
    reply = host.ctl("score", *(f"--{name}={value}" for name, value in options.items()))
    assert reply.stdout == (golden / "stdout.txt").read_text()
    assert (host.root / "cuda-test-models.json").read_text() == (golden / "cuda-test-models.json").read_text()
