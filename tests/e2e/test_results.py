import csv
import io
import json
import shutil

import pytest

from support.host import REPOSITORY, job, states

COPY = 'cp -r out/"$SWEEP_CONFIG"/. "$SWEEP_OUTPUT"'
SOUND = '{"benchmark": "gemm", "value": 2}\n'


def rows_of(host, run, benchmark):
    return [row for row in host.json("results", run) if row["benchmark"] == benchmark]


def test_own_format_is_stored_with_its_task_and_the_tasks_costs(host):
    lines = '{"benchmark": "gemm", "value": 1.5, "unit": "ms"}\n'
    lines += '{"benchmark": "gemm", "metric": "rate", "value": 9, "unit": "GB/s", "better": "higher"}'
    hog = "python3 -c 'x = b\"x\" * 100_000_000'"
    host.run(
        host.sweep(
            configs="a", files={"out/a/r.jsonl": lines}, jobs=[job(f"{COPY}; {hog}; sleep 0.2", matrix={"n": [4]})]
        )
    )
    time, rate, wall, memory = host.json("results", "last")
    assert (
        time.items()
        >= {
            "benchmark": "gemm",
            "metric": "time",
            "value": 0.0015,
            "unit": "s",
            "better": "lower",
            "config": "a",
            "job": "bench",
            "matrix": {"n": 4},
            "round": 1,
        }.items()
    )
    assert (rate["value"], rate["unit"], rate["better"]) == (9, "GB/s", "higher")
    assert (wall["benchmark"], wall["metric"], memory["metric"]) == ("bench", "wall_time", "max_rss")
    assert wall["value"] >= 0.2 and memory["value"] > 100e6 and not wall["main"]


@pytest.mark.parametrize("content", ["", SOUND + SOUND[:20], "Loading...\n" + SOUND, "[" * 100_000])
def test_a_broken_file_is_bad_output_and_is_kept_while_the_others_count(host, content):
    sweep = host.sweep(COPY, "ab", {"out/a/r.json": content, "out/b/r.json": SOUND})
    run = host.run(sweep, expect=1)
    assert states(run) == ["bad-output", "succeeded"]
    assert run["tasks"][0]["reason"].startswith("r.json: ")
    assert (sweep / "results/run1/a/bench/1/r.json").read_text() == content
    assert [row["config"] for row in rows_of(host, 1, "gemm")] == ["b"]


def test_a_listed_result_must_be_written_by_this_attempt(host):
    once = f"[ -e done ] || {COPY}; touch done"
    sweep = host.sweep(
        configs="a",
        files={"out/a/r.json": SOUND, "out/a/other.json": "ignored {"},
        jobs=[job(once, results=["r.*"])],
        repeat=2,
    )
    run = host.run(sweep, expect=1)
    assert states(run) == ["succeeded", "bad-output"]
    assert "'r.*'" in run["tasks"][1]["reason"]


def test_a_fifo_or_a_huge_file_is_refused_without_being_read(host):
    jobs = [job('mkfifo "$SWEEP_OUTPUT/r.json"', "fifo"), job('truncate -s 1T "$SWEEP_OUTPUT/r.json"', "huge")]
    run = host.run(host.sweep(jobs=jobs, publish="none"), expect=1)
    assert [task["reason"] for task in run["tasks"]] == [
        "r.json: is not a regular file",
        "r.json: is larger than the limit of 256 MiB",
    ]


def test_bad_values_and_unknown_files_are_warnings(host):
    files = {
        "out/a/r.json": SOUND + '{"benchmark": "nan", "value": -NaN}{"benchmark": "zero", "value": 0}',
        "out/a/meta.json": '{"a": 1}',
    }
    warnings = " ".join(host.run(host.sweep(COPY, "a", files))["tasks"][0]["warnings"])
    assert all(part in warnings for part in ("nan time", "zero time", "meta.json"))
    assert {row["benchmark"] for row in host.json("results", 1)} == {"gemm", "bench"}


def test_a_failed_tasks_results_are_partial(host):
    host.run(host.sweep(f"{COPY}; false", "a", {"out/a/r.json": SOUND}), expect=1)
    assert [row["partial"] for row in rows_of(host, 1, "gemm")] == [True]


def test_many_results_arrive_whole_and_in_order(host):
    records = [{"benchmark": f"b{number}", "value": number + 1} for number in range(4500)]
    host.run(host.sweep(COPY, "a", {"out/a/r.json": json.dumps(records)}, repeat=2))
    assert [row["value"] for row in host.json("results", 1) if row["main"]] == [*range(1, 4501)] * 2


@pytest.mark.parametrize("broken", ["1.json", "2.json"])
def test_nothing_counts_of_a_long_file_that_breaks_off(host, broken):
    def lines(name):
        whole = "".join(f'{{"benchmark": "{name}/{number}", "value": 1}}\n' for number in range(4500))
        return whole + SOUND[:20] if name == broken else whole

    names = {"1.json", "2.json", "3.json"}
    host.run(host.sweep(COPY, "a", {f"out/a/{name}": lines(name) for name in names}), expect=1)
    stored = [row["benchmark"].split("/")[0] for row in host.json("results", 1) if "/" in row["benchmark"]]
    assert sorted(stored) == sorted([*names - {broken}] * 4500)


def test_csv_keeps_names_as_text(host):
    lines = '{"benchmark": "=cmd(),\\"x\\"", "value": -1, "unit": "dB"}'
    host.run(host.sweep(COPY, "a", {"out/a/r.json": lines}))
    row = next(csv.DictReader(io.StringIO(host.ctl("results", 1, "--csv").stdout)))
    assert (row["benchmark"], float(row["value"])) == ('\'=cmd(),"x"', -1)


def test_real_pytest_benchmark_files(host):
    data = REPOSITORY.parent / "shared/data"
    if not data.exists():
        pytest.skip("the collection of real result files is not beside this checkout")
    for file in [*data.glob("results/pytest-benchmark/*.json"), data / "torchbench/golden/v1/results/a.json"]:
        sweep = host.sweep('cp r.json "$SWEEP_OUTPUT"')
        shutil.copyfile(file, sweep / "r.json")
        stored = [
            (row["benchmark"], row["value"]) for row in host.json("results", host.run(sweep)["id"]) if row["main"]
        ]
        assert stored == [
            (entry["fullname"], entry["stats"]["median"]) for entry in json.loads(file.read_text())["benchmarks"]
        ]
