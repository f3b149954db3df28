"""From files to series, as users meet it: `read`, `--metric`, named cells and parts of a sweep."""

import json
import subprocess

import pytest

from support.harnesses import replaying
from support.host import BIN, SHARED_DATA, job, write_files

SERVED = {"model_id": "m", "num_prompts": 200, "request_rate": 4, "completed": 200, "request_throughput": 4}
SERVED |= {"output_throughput": 500, "median_ttft_ms": 40, "p99_ttft_ms": 90}


def read(*paths, expect=0):
    """No daemon can start, since its socket is named and absent."""
    done = subprocess.run(
        [BIN / "sweepctl", "--socket", "/nowhere", "read", *paths], capture_output=True, text=True, check=False
    )
    assert done.returncode == expect, done.stderr
    return json.loads(done.stdout) if "--json" in paths else done.stdout + done.stderr


def mains(answer):
    return {(row["benchmark"], row["variant"], row["metric"]): row["value"] for row in answer["series"] if row["main"]}


def test_read_shows_the_rows_of_a_run_and_all_that_is_left_out(host, folder):
    records = [{"benchmark": "x", "value": 1, "n": 1}, {"benchmark": "x", "value": 2, "n": 2}]
    files = {"out/r.json": json.dumps([*records, {"benchmark": "y", "value": None}]), "out/other.json": '{"a": 1}'}
    write_files(folder, files | {"out/mlperf_log_trace.json": ""})
    answer = read(folder / "out", "--json")
    host.run(host.sweep(f'cp {folder}/out/* "$SWEEP_OUTPUT"'))
    stored = [row for row in host.json("results", 1) if row["main"]]
    assert mains(answer) == mains({"series": stored}) == {("x", "n=1", "time"): 1, ("x", "n=2", "time"): 2}
    assert set(stored[0]) < set(answer["series"][0])
    assert {(one["benchmark"] or one["file"].split("/")[-1], one["is_fault"]) for one in answer["left_out"]} == {
        ("y", True),
        ("other.json", True),
        ("mlperf_log_trace.json", False),
    }
    assert "not a finite number" in read(folder / "out")
    assert "no format that sweepd reads" in read(folder / "out/other.json", expect=1)
    write_files(folder, {"cut.json": '[{"benchmark": "x", "value": 1},'})
    assert "cut off" in read(folder / "cut.json", expect=1)
    assert "cannot be read" in read(folder / "absent.json", expect=2)


# Values that were read off each file, and how many main ones it has.
REAL_FILES = {
    "mlperf/bert-99": ({("bert-99", "Offline", "samples_per_second"): 2859.17}, 1),
    "mlperf/resnet50": ({("resnet50", "MultiStream", "samples_per_query"): 1344}, 1),
    "llama-bench": ({("deepseek2 16B IQ4_NL", "tg n_gen=64 n_depth=128", "avg_ts"): 53.08}, 12),
    "guidellm": (
        {("e2e-mock-model", "strategy=constant request_rate=4", "median_time_to_first_token_ms"): 9.420e-3},
        12,
    ),
    "pyperf": ({("[1]*1000", "", "median"): 2.082e-6, ("[1,2,3]*1000", "", "median"): 6.032e-6}, 3),
    "unread/nvbandwidth.log": ({("host_to_device_memcpy_ce", "", "sum"): 1985.60}, 36),
    "unread/criterion.txt": ({("file", "", "time"): 323.90e-12}, 5),
    "unread/asv-v1.json": ({("time_units.mem_unit", "", "memory"): 344}, 21),
}


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="the real result files are absent")
@pytest.mark.parametrize("name", REAL_FILES)
def test_real_files_are_read_and_imported_to_their_values(host, name):
    values, count = REAL_FILES[name]
    found = mains(read(SHARED_DATA / "more-results" / name, "--json"))
    assert len(found) == count and {key: found[key] for key in values} == pytest.approx(values, rel=1e-3, abs=0)
    host.ctl("import", SHARED_DATA / "more-results" / name)
    assert mains({"series": host.json("results", 1)}) == found


def test_what_criterion_and_nvbandwidth_print_is_found_in_a_jobs_output(host):
    name = "a group/a name that is too long for its line"
    printed = f"""Compiling
Benchmarking {name}: Warming up for 3.0000 s
{name}
                        time:   [990.00 ps 1.0100 ns 1.0300 ns]
nvbandwidth Version: v0.8
Running copy.
memcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)
           0
 0     25.50

SUM copy 25.50
"""
    assert host.run(host.sweep("cat printed", files={"printed": printed}))["warnings"] == []
    assert mains({"series": host.json("results", 1)}) == {
        (name, "", "time"): pytest.approx(1.01e-9, abs=0, rel=1e-9),
        ("copy", "", "sum"): 25.5,
        ("copy", "row=0 column=0", "bandwidth"): 25.5,
    }


def test_imported_files_of_plainly_different_lengths_are_no_launches_of_one_thing(host):
    lengths = [1000, 1040, 8100, 8200]
    write_files(host.root / "in", {f"{n}.json": json.dumps(SERVED | {"total_input_tokens": 200 * n}) for n in lengths})
    host.ctl("import", "in")
    variants = [row["variant"] for row in host.json("results", 1) if row["metric"] == "median_ttft_ms"]
    assert variants == ["request_rate=4 input_len=1024"] * 2 + ["request_rate=4 input_len=8192"] * 2


def test_extracted_elements_and_dated_files_keep_their_names(host):
    def files(config, number):
        times = {"small": 2 if config == "b" else 1, "large": 9001}
        runs = [{"metadata": {"threads": threads}} for threads in (1, 2)]
        suite = [{"about": {"name": name}, "runs": [run | {"s": time} for run in runs]} for name, time in times.items()]
        logs = {f"{name}_2026010{number}_120000.log": f"took {time} s" for name, time in times.items()}
        return {"suite.dat": json.dumps({"suite": suite}), **logs}

    sweep = replaying(host, files)
    rules = [
        {"file": "suite.dat", "path": "/suite/*/runs/*/s", "metric": "time"},
        {"file": "*.log", "regex": r"took (\d+) s", "metric": "latency"},
    ]
    host.run(sweep, "--set", f"jobs.0.extract={json.dumps(rules)}")
    assert sorted((row["variant"], row["verdict"]) for row in host.json("compare", 1)["comparisons"]) == [
        ("about.name=large", "unchanged"),
        ("about.name=small", "regressed"),
        ("file=large_*.log", "unchanged"),
        ("file=small_*.log", "regressed"),
    ]


def test_any_stored_metric_can_be_asked_for_and_a_misspelt_one_is_reported(host):
    def files(config, number):
        lost = {"completed": 190, "p99_ttft_ms": 900} if config == "b" else {}
        return {"r.json": json.dumps(SERVED | lost), "notes.json": "{}"}

    run = host.run(replaying(host, files), "--set", "jobs.0.metrics={p99_tft_ms: {main: true}}")
    assert "did you mean 'p99_ttft_ms'?" in run["warnings"][-1]
    text = host.ctl("compare", 1, "--fail-on-regression", expect=3).stdout
    assert "+5.0 points" in text and "Left out of b bench, in 6 launches: notes.json" in text
    tail = ["--metric", "p99_ttft_ms"]
    assert [row["ratio"] for row in host.json("compare", 1, *tail)["comparisons"]] == [pytest.approx(10)]
    assert {one["metric"] for one in host.json("compare", 1, "--along", "config", *tail)["rankings"]} == {tail[1]}
    assert {one["metric"] for one in host.json("history", run["sweep"], *tail)["benchmarks"]} == {tail[1]}
    host.ctl("report", 1, "-o", "r.md", *tail)
    report = (host.root / "r.md").read_text()
    assert "10.0x" in report and "points" not in report
    assert "did you mean 'p99_ttft_ms'" in host.refusal("compare", 1, "--metric", "p99_tft_ms")


def test_a_named_cell_keeps_its_history_when_a_flag_is_edited_and_can_be_run_alone(host):
    script = """echo "$SWEEP_MATRIX_TEST $SWEEP_MATRIX_TEST_FLAGS $MODE $LEVEL" >> trace
echo '{"benchmark": "x", "value": 1}' > "$SWEEP_OUTPUT/r.json\""""

    def sweep_with(flags):
        tests = [{"name": "small", "flags": flags}, {"name": "large", "flags": "--tp 2"}]
        jobs = [
            job("echo other $MODE >> trace", "other"),
            job(script, matrix={"test": tests}, vars={"MODE": "job", "LEVEL": "job"}),
        ]
        entries = {"only": {"vars": {"LEVEL": "config"}}}
        return host.sweep(name="nightly", jobs=jobs, vars={"MODE": "sweep"}, entries=entries)

    host.run(sweep_with("--dtype half"))
    sweep = sweep_with("--dtype bfloat16")
    host.run(sweep)
    assert sweep.lines()[3:] == ["other sweep", "small --dtype bfloat16 job config", "large --tp 2 job config"]
    tracks = [track for track in host.json("history", sweep)["benchmarks"] if track["benchmark"] == "x"]
    assert [(track["cell"], track["runs"]) for track in tracks] == [("test=small", [1, 2]), ("test=large", [1, 2])]
    assert tracks[0]["matrix"] == {"test": {"name": "small", "flags": "--dtype bfloat16"}}
    assert "edited between the runs: test=small" in host.ctl("compare", 2).stdout

    part = ["--job", "bench", "--cell", "test=large", "--var", "MODE=given"]
    assert len(host.json("check", sweep, *part)["tasks"]) == 1
    gate = host.run(sweep, *part, "--fail-on-regression", expect=5)["gate"]
    assert [(one["job"], one["cell"]) for one in gate["unjudged"]] == [("bench", "test=large")]
    assert sweep.lines()[6:] == ["large --tp 2 given config"]


def test_a_credential_in_a_jobs_vars_reaches_it_and_is_not_stored(host):
    secret = "hush-hush-0123456789"
    host.run(host.sweep(jobs=[job('[ "${#API_TOKEN}" = 20 ]', vars={"API_TOKEN": secret})]))
    assert secret not in str(host.sql("SELECT spec FROM run_specs"))
