import json
import shutil
import zipfile

import pytest

from support.host import REPOSITORY, SHARED_DATA, job, states, wait_until, write_files

FIXTURES = REPOSITORY / "tests/fixtures/results"
needs_real_files = pytest.mark.skipif(not SHARED_DATA.exists(), reason="the real result files are absent")


def values_of(host, run):
    rows = host.json("results", run)
    return sorted((row["benchmark"], row["metric"], row["value"]) for row in rows if row["benchmark"] != "bench")


def test_a_folder_a_zip_and_a_zip_in_a_zip_read_alike(host):
    inner = shutil.make_archive(host.root / "inner", "zip", FIXTURES)
    with zipfile.ZipFile(host.root / "outer.zip", "w") as outer:
        outer.write(inner, "reports/inner.zip")
        outer.writestr("__MACOSX/._x.json", b"\0\5")
    runs = [host.json("import", path) for path in (FIXTURES, inner, "outer.zip")]
    assert all(states(run) == ["succeeded"] * 10 for run in runs)
    assert values_of(host, 1) == values_of(host, 2) == values_of(host, 3) != []
    assert all(name in " ".join(runs[0]["warnings"]) for name in ("BM_Broken", "gpt", "T=F64", "crash", "lost"))


def test_an_entry_cannot_leave_the_runs_folder(host):
    with zipfile.ZipFile(host.root / "a.zip", "w") as archive:
        archive.writestr("../../../../../../r.csv", "benchmark,value\nx,1\n")
    output = host.json("import", "a.zip")["tasks"][0]["output"]
    assert [str(path.parent) for path in host.root.parent.rglob("r.csv")] == [output]


def test_a_job_may_write_any_format_and_its_reports_are_summed(host):
    run = host.run(host.sweep(f'cp {FIXTURES}/* "$SWEEP_OUTPUT"; cp {FIXTURES}/junit.xml "$SWEEP_OUTPUT/2.xml"'))
    assert not any("not in a format" in warning for warning in run["warnings"])
    assert {("tests", "total_pass", 4), ("bert", "speedup", 1.5), ("sort", "median", 0.5)} < set(values_of(host, 1))


def test_a_sweep_and_an_import_can_override_the_reader(host):
    metrics = {"*": {"main": False}, "abs_latency": {"unit": "us", "main": True}}
    host.run(host.sweep(jobs=[job(f'cp {FIXTURES}/dynamo.csv "$SWEEP_OUTPUT"', metrics=metrics)]))
    assert [(row["metric"], row["value"]) for row in host.json("results", 1) if row["main"]] == [("abs_latency", 2e-5)]
    host.ctl("import", FIXTURES / "plain.csv", "--unit", "fps", "--better", "higher")
    assert {(row["unit"], row["better"]) for row in host.json("results", 2)} == {("fps", "higher")}


def test_a_broken_file_is_kept_and_the_others_count(host):
    write_files(
        host.root, {"in/1.json": '[{"benchmark": "a", "value": 1}, {"bench', "in/2.csv": "benchmark,value\nb,2\n"}
    )
    run = host.json("import", "in", expect=1)
    assert states(run) == ["bad-output", "succeeded"] and "1.json: the JSON is cut off" in run["tasks"][0]["reason"]
    assert values_of(host, 1) == [("b", "time", 2)] and list(host.state.rglob("1.json"))
    assert "was imported" in host.refusal("retry", 1)


def test_nothing_to_import_leaves_nothing(host):
    whole = (host.root / shutil.make_archive(host.root / "whole", "zip", FIXTURES)).read_bytes()
    write_files(host.root, {"empty.json": "", "other.csv": "a,b\n1,2\n", "cut.zip": whole[:-200], "none/a.txt": ""})
    causes = {
        "empty.json": "is empty",
        "other.csv": "no results",
        "cut.zip": "cut off",
        "none": "no .json",
        "x": "No such",
    }
    for name, cause in causes.items():
        assert cause in host.refusal("import", name)
    assert [path for path in (host.state / "users").rglob("*") if path.is_file()] == []


def test_an_import_that_a_crash_cuts_short_is_stored_once(host):
    lines = "".join(f'{{"benchmark": "b{n}", "value": 1}}\n' for n in range(3000))
    write_files(host.root, {f"in/{n}.jsonl": lines for n in range(30)})
    client = host.spawn("import", "in", "--json")
    wait_until(lambda: host.sql("SELECT count(*) FROM measurements")[0][0] > 0)
    host.restart()
    assert json.loads(client.communicate()[0])["state"] == "succeeded"
    assert host.sql("SELECT (SELECT count(*) FROM runs), count(*) FROM measurements") == [(1, 90_000)]


@needs_real_files
@pytest.mark.parametrize(
    ("name", "count", "flagged"),
    [
        ("results/google-benchmark/repeats-complexity-error.json", 6, "BM_NeedsGpu"),
        ("results/nvbench/axes-ref.json", 19, "Not a conversion"),
        ("results/hyperfine/two.json", 2, ""),
        ("results/v3/json-each-row.json", 3, ""),
        ("results/dynamo/speedup_inductor.csv", 4, ""),
        ("results/dynamo/accuracy_inductor.csv", 0, "resnet50"),
        ("results/pytest-json-report/sample_report.json", 1, ""),
        ("torchbench/userbenchmark/metrics-20240307222831.json", 372, "dropped 240 bad values"),
    ],
)
def test_real_files(warm_host, name, count, flagged):
    run = warm_host.json("import", SHARED_DATA / name)
    assert sum(row["main"] for row in warm_host.json("results", run["id"])) == count
    assert flagged in " ".join(run["warnings"]) and bool(flagged) == bool(run["warnings"])
