"""A run travels whole: bundles, published folders, and the rows of `export`."""

import csv
import gzip
import io
import json
import re
import shutil

import pytest

from support.answers import MATRIX, leaving, saved, without_row
from support.goals import LATENCY, RATES, THROUGHPUT, measuring, queue_of
from support.host import REPOSITORY, RESULT, job, write_files

NOISY = 'give("time", float(env["COST"]) * (1 + a) * noise(), "s")'
ENTRIES = {"old": {"vars": {"COST": "1"}}, "new_one": {"vars": {"COST": "1.3", "MODE": "=fast"}}}


@pytest.fixture
def other(new_host):
    """It has a run already, so no id is the same there."""
    host = new_host().start()
    host.run(host.sweep(RESULT, configs="xyz", name="own"))
    return host


def two_configs(host, **settings):
    jobs = [measuring(NOISY, matrix={"a": [1, 2], "model": [{"name": "m/1", "layers": 2}]})]
    return host.run(host.sweep(jobs=jobs, entries=ENTRIES, baseline="old", repeat=5, **settings))


def carried(host, other, run):
    host.ctl("export", run, "--bundle", "run.bundle")
    return other.json("import", host.root / "run.bundle")


def verdicts(host, run):
    comparison = host.json("compare", run)
    for answer in comparison["answers"]:
        answer.pop("files")
    for left_out in comparison["left_out"]:
        left_out.pop("run")
    # The jobs and the logs stay behind, so the other host suggests other commands.
    return {**comparison, "run": None, "next_steps": None}


def parts_of(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes().partition(b"\n")[2]).splitlines()]


def write_parts(path, parts):
    path.write_bytes(b"sweepd-bundle 1\n" + gzip.compress("".join(json.dumps(one) + "\n" for one in parts).encode()))


SWEEPS = {
    "answers": lambda host: leaving(host, {"a/m.npy": saved(MATRIX), "b/m.npy": saved(without_row(MATRIX))}),
    "race": lambda host: host.sweep(
        jobs=[measuring(THROUGHPUT, matrix={"a": [2, 3, 4]}, best={"metric": "throughput"})]
    ),
    "capacity": lambda host: host.sweep(jobs=[measuring(queue_of(40), targets=LATENCY, capacity=RATES)], configs="ab"),
    "failure": lambda host: host.sweep(f"{RESULT}; [ $SWEEP_CONFIG = a ]", configs="ab", repeat=2),
}


@pytest.mark.parametrize("kind", SWEEPS)
def test_a_bundle_gives_the_same_answer_on_another_host(host, other, kind):
    run = host.run(SWEEPS[kind](host), expect=None)
    copy = carried(host, other, "last")
    renumbered = re.sub(r"\b(status|logs) 1\b", r"\1 2", json.dumps(verdicts(host, 1)))
    assert verdicts(other, copy["id"]) == json.loads(renumbered)
    same = ("state", "label", "host", "configs", "settings", "submitted_at", "tasks_done", "task_states")
    assert [copy[key] for key in same] == [run[key] for key in same]
    other.ctl("report", "last", "-o", "report.html")


def test_importing_twice_gives_one_run_which_can_be_set_beside_one_of_this_host(host, other):
    two_configs(host)
    own = two_configs(other, name="sweep1")
    copy = carried(host, other, 1)
    assert carried(host, other, 1)["id"] == copy["id"] and len(other.json("list")) == 3
    assert carried(other, host, copy["id"])["id"] == 1
    assert verdicts(other, copy["id"]) == verdicts(host, 1) and copy["gate"]["state"] == "failed"
    assert {row["ratio"] for row in other.json("compare", own["id"], copy["id"])["comparisons"]} == {1}
    assert copy["id"] not in [run["id"] for run in other.json("history", "sweep1")["runs"]]
    assert "stayed there" in other.ctl("logs", copy["id"], expect=1).stderr


def test_a_bundle_holds_no_secret(host):
    secrets = {"HF_TOKEN": "passed-s3cret-0123", "API_KEY": "written-s3cret-0123", "OTHER_TOKEN": "unnamed-s3cret-012"}
    script = """echo "{\\"benchmark\\": \\"$HF_TOKEN $API_KEY\\", \\"value\\": 1}" > "$SWEEP_OUTPUT/r.json"
    echo $HF_TOKEN | tee "$SWEEP_ANSWERS/a.txt"; echo "error: $API_KEY" >&2; exit 1"""
    variables = {"API_KEY": secrets["API_KEY"], "INDEX": "https://me:url-s3cret@example.invalid/simple"}
    host.run(host.sweep(script, pass_env=["HF_TOKEN"], vars=variables), env=secrets, expect=1)
    host.ctl("export", 1, "--bundle", "run.bundle", env=secrets)
    text = json.dumps(parts_of(host.root / "run.bundle"))
    assert "API_KEY" in text and "s3cret" not in text


def test_a_bundle_that_is_damaged_newer_or_edited_is_refused_and_leaves_nothing(host, other):
    two_configs(host)
    host.ctl("export", 1, "--bundle", "run.bundle")
    path = host.root / "run.bundle"
    whole, parts = path.read_bytes(), parts_of(path)
    for content, cause in [(whole[:-20], "cut off"), (whole.replace(b"bundle 1", b"bundle 2", 1), "newer sweepd")]:
        path.write_bytes(content)
        assert cause in other.refusal("import", path)
    text = json.dumps(parts)
    attempts = next(part[1] for part in parts if part[0] == "rows" and part[1]["table"] == "attempts")
    stolen = json.dumps(attempts["rows"][0])
    for before, after in [
        ('"succeeded"', '"running"'),
        ('"table": "tasks"', '"table": "runs"'),
        ('"wall_time", "max_rss"', '"wall_time) --", "max_rss"'),
        (stolen, json.dumps([999, *attempts["rows"][0][1:]])),
        (', ["end", {}]', ""),
        ('"lower", "", ""', '"lower", "", "x"'),
    ]:
        assert before in text
        write_parts(path, json.loads(text.replace(before, after)))
        assert "run.bundle" in other.refusal("import", path)
    assert other.sql("SELECT count(*), count(DISTINCT run_id) FROM tasks") == [(3, 1)]
    path.write_bytes(whole)
    assert "as it is" in other.refusal("import", path, "--config", "x")


def test_the_first_format_of_bundles_and_places_still_opens(host):
    stored = REPOSITORY / "tests/fixtures/travel-1"
    run = host.json("import", stored / "run.bundle")
    assert [(row["config"], row["verdict"]) for row in run["gate"]["changes"]] == [("new_one", "regressed")] * 2
    (alert,) = host.json("alerts", "--history", stored / "place")
    assert (alert["id"], alert["state"], alert["benchmarks"][0]["ratio"]) == (1, "confirmed", 2)
    assert len({row["run"] for row in host.json("export", "nightly", "--history", stored / "place")}) == 5


@pytest.mark.parametrize("how", ["tree", "flat", "zip", "without its layout"])
def test_a_published_folder_keeps_its_configs_cells_and_rounds(host, other, how):
    published = shutil.copytree(
        two_configs(host, publish="flat" if how == "flat" else "tree")["published"], other.root / "r"
    )
    if how == "without its layout":
        (published / ".sweepd-run").unlink()
    run = other.json("import", shutil.make_archive(published, "zip", published) if how == "zip" else published)
    keys = ("config", "job", "cell", "round", "benchmark", "value")
    rows = [
        sorted([row[key] for key in keys] for row in one.json("results", "last") if row["benchmark"] == "chat")
        for one in (host, other)
    ]
    assert rows[0] == rows[1] and len(rows[0]) == 20
    changes = other.json("compare", run["id"], *(["--baseline", "old"] if "layout" in how else []))["comparisons"]
    assert [(row["config"], row["verdict"], row["matrix"]["a"]) for row in changes if row["matrix"]["a"] == 2] == [
        ("new_one", "regressed", 2)
    ]


def test_another_tools_report_does_not_make_a_folder_a_published_one(host):
    write_files(
        host.root / "r", {"report.html": "<title>pytest</title>", "2027/01/15/r.json": '{"benchmark": "x", "value": 1}'}
    )
    assert host.json("import", "r")["configs"] == ["default"]


def test_a_flat_folder_that_does_not_say_whose_its_files_are_is_not_pooled(host, other):
    published = shutil.copytree(two_configs(host, publish="flat")["published"], other.root / "r")
    (published / ".sweepd-run").write_text("run 1 of gpu-1, 7.1\n")
    assert "--config" in other.refusal("import", published)
    assert other.json("import", *published.glob("old_*"), "--config", "old")["configs"] == ["old"]


def test_exported_rows_are_flat(host):
    run = two_configs(host, name="s")
    host.run(host.sweep(name="s", jobs=[job(RESULT, matrix={"later": ["=1+1"]})], vars={"API_KEY": "s3cret-0123456"}))
    rows = [json.loads(line) for line in host.ctl("export", "s").stdout.splitlines()]
    row = next(row for row in rows if row["config"] == "new_one" and row["benchmark"] == "chat")
    flat = {"matrix.model.layers": 2, "matrix.model.name": "m/1", "vars.COST": "1.3", "main": True, "disturbed": False}
    assert flat.items() <= row.items() and row["run"] == run["id"]
    table = list(csv.DictReader(io.StringIO(host.ctl("export", "s", "--csv").stdout)))
    assert [one["matrix.a"] for one in table] == [str(one.get("matrix.a", "")) for one in rows]
    assert {one["vars.MODE"] for one in table} == {"", "'=fast"} and table[-1]["matrix.later"] == "'=1+1"
    assert table[-1]["vars.API_KEY"] == "(hidden)" and {one["main"] for one in table} == {"true", "false"}
