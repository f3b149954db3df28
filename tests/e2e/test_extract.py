import json
import shutil

import pytest

from support.host import REPOSITORY, SHARED_DATA, job, states

FIXTURES = REPOSITORY / "tests/fixtures/gpu-results"
STEPS = {"regex": r"(?P<benchmark>\w+): (?P<value>[\d.]+) ms", "metric": "step_time", "unit": "ms"}


def main_values(host, run="last"):
    return [(row["benchmark"], row["metric"], row["value"]) for row in host.json("results", run) if row["main"]]


def test_all_of_the_jobs_output_is_read_and_nothing_else(new_host):
    host = new_host(limits={"log": "64KiB"}).start()
    noise = "seq 500000"
    script = (
        rf"echo gemm: 99 ms; {noise}; printf '\e[32mgemm:\e[0m 2 ms\rgemm: 4 ms\r\n' >&2; {noise}; printf 'gemm: 6 ms'"
    )
    hooks = {"before_job": "echo hook: 1 ms", "after_job": "echo hook: 1 ms"}
    run = host.run(host.sweep(jobs=[job(script, extract=[{**STEPS, "skip": 1}], warmup=1)], hooks=hooks))
    assert main_values(host) == [("gemm", "step_time", value) for value in (0.002, 0.004, 0.006)]
    assert run["warnings"] == [] and "2 ms" not in host.ctl("logs", 1).stdout


def test_rules_read_files_by_pointer_and_by_pattern(host):
    summary = json.dumps({"summary": {"a/b": 50}, "kernels": {"add": {"ms": [1, 3]}, "mul": {"ms": "2"}}})
    rules = [
        {"file": "out.json", "path": "/summary/a~1b", "metric": "throughput", "unit": "tokens/s", "better": "higher"},
        {"file": "out.json", "path": "/kernels/*/ms", "metric": "time", "unit": "ms"},
        {"file": "*.txt", **STEPS},
    ]
    script = f"cd $SWEEP_OUTPUT; echo '{summary}' > out.json; echo conv: 7 ms > a.txt"
    assert host.run(host.sweep(jobs=[job(script, extract=rules)]))["warnings"] == []
    assert main_values(host) == [
        ("bench", "throughput", 50),
        ("add", "time", 0.001),
        ("add", "time", 0.003),
        ("mul", "time", 0.002),
        ("conv", "step_time", 0.007),
    ]


@pytest.mark.parametrize(
    ("script", "keys", "reason"),
    [
        ("echo loading; echo gemm: 3 us; echo bye", {"extract": [STEPS]}, "the nearest lines are 'gemm: 3 us'"),
        ("echo gemm: 3 ms", {"extract": [{**STEPS, "skip": 1}]}, "found 1 value of gemm, and 'skip' is 1"),
        ("echo gemm: 9.5e-05", {"extract": [{"regex": r": ([\d.]+)"}]}, "only a part of the number"),
        ("echo 12,345 ms", {"extract": [{"regex": r"([\d.]+) ms"}]}, "only a part of the number"),
        ("echo gain -3.5 dB", {"extract": [{"regex": r"([\d.]+) dB"}]}, "only a part of the number"),
        ("echo Req/Sec 12.5k", {"extract": [{"regex": r"Sec ([\d.]+)"}]}, "only a part of the number"),
        ("echo loss nan", {"extract": [{"regex": r"loss (\S+)"}]}, "found no number, only 'nan'"),
        ("true", {"extract": [{"file": "a.json", "path": "/x"}]}, "no file in SWEEP_OUTPUT matches 'a.json'"),
        ("echo '{\"y\": 1}' > $SWEEP_OUTPUT/a.json", {"extract": [{"file": "a.json", "path": "/x"}]}, "holds y"),
        (r"printf 'a: 1 ms\nCUDA \e[1merror 7'", {"extract": [STEPS], "reject": "CUDA error|nan"}, "CUDA error 7"),
        (f"head -n 6 {FIXTURES}/nccl.log", {}, "the job's output: the nccl-tests table has no line"),
    ],
)
def test_bad_output_is_named(host, script, keys, reason):
    run = host.run(host.sweep(jobs=[job(script, **keys)]), expect=1)
    assert states(run) == ["bad-output"] and reason in run["tasks"][0]["reason"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("reject: 'a(b'", "missing )"),
        ("reject: 'error|'", "matches an empty line"),
        ("extract: [{regex: '(?<=t)(1)'}]", "no look-around"),
        ("extract: [{regex: 'took \\d+'}]", "must mark its figure"),
        ("extract: [{regex: 'a(1)'}, {regex: 'b(1)'}]", "would give one series"),
        ("extract: [{path: summary, file: a}]", "JSON Pointer"),
        ("extract: [{path: /a, file: ../a}]", "inside SWEEP_OUTPUT"),
    ],
)
def test_a_bad_rule_is_refused_with_its_line(host, keys, message):
    sweep = host.sweep()
    sweep.write({"sweep.yaml": f"jobs:\n  - name: a\n    run: b\n    {keys}\n"})
    refusal = host.refusal("check", sweep)
    assert "sweep.yaml:4" in refusal and message in refusal


def test_different_things_are_no_repeats_and_each_loses_its_warm_up(host):
    rules = [
        {"regex": r"bs=(?P<bs>\d+) t=(?P<value>\d+)", "metric": "time", "skip": 1},
        {"file": "a.json", "path": "/*/ms", "metric": "latency"},
        {"file": "*.log", "regex": r"(\d+)", "metric": "bytes"},
    ]
    listed = json.dumps([{"name": "small", "ms": 1}, {"name": "big", "ms": 9}])
    script = f"echo bs=1 t=90 bs=1 t=1 bs=2 t=90 bs=2 t=2; cd $SWEEP_OUTPUT; echo '{listed}' > a.json"
    host.run(host.sweep(jobs=[job(script + "; echo 3 > a.log; echo 4 > b.log", extract=rules)]))
    values = {row["variant"]: row["value"] for row in host.json("results", 1) if row["main"]}
    assert values == {"bs=1": 1, "bs=2": 2, "name=small": 1, "name=big": 9, "file=a.log": 3, "file=b.log": 4}


def main_variants(host):
    return [(row["variant"], row["value"]) for row in host.json("results", "last") if row["main"]]


@pytest.mark.parametrize("group", ["command", "dir", "direction", "num_steps", "timeout", "port", "tol"])
def test_a_named_group_is_a_setting_whatever_it_is_called_unless_it_counts(host, group):
    rule = {"regex": rf"(?P<{group}>\S+) (?P<global_step>(?P<time_s>(?P<iters>\d))) (?P<value>\d+)", "skip": 1}
    script = r"printf '%s\n' 'a 1 90' 'a 2 1' 'a 3 2' '0.00001 1 90' '0.00001 2 3'"
    host.run(host.sweep(jobs=[job(script, extract=[rule])]))
    assert main_variants(host) == [(f"{group}=a", 1), (f"{group}=a", 2), (f"{group}=0.00001", 3)]


@pytest.mark.parametrize("rule", [{"path": "/ms"}, {"regex": r"(\d+)"}])
def test_files_of_one_name_are_told_apart_by_folder_and_each_loses_its_warm_up(host, rule):
    files = {"out/bert/r.dat": '{"ms": [90, 1]}', "out/gpt/r.dat": '{"ms": [90, 2]}'}
    rules = [{"file": "*/r.dat", "skip": 1, **rule}]
    host.run(host.sweep(jobs=[job('cp -r out/* "$SWEEP_OUTPUT"', extract=rules)], files=files))
    assert main_variants(host) == [("file=bert/r.dat", 1), ("file=gpt/r.dat", 2)]


def test_chosen_numbers_beside_a_figure_are_settings_and_readings_are_not(host):
    runs = [
        {"batch": 1 + at // 2, "step": at, "loss": 1 / (at + 2), "rss_kb": at, "wait_ms": at, "ms": at + 1}
        for at in range(4)
    ]
    rules = [{"file": "r.dat", "path": "/*/ms"}]
    host.run(host.sweep(jobs=[job('cp r.dat "$SWEEP_OUTPUT"', extract=rules)], files={"r.dat": json.dumps(runs)}))
    assert main_variants(host) == [("batch=1", 1), ("batch=1", 2), ("batch=2", 3), ("batch=2", 4)]


@pytest.mark.parametrize(
    ("name", "key", "values"),
    [
        ("vllm-serve.json", "max_num_seqs", [32, 256]),
        ("vllm-serve.json", "gpu_memory_utilization", [0.8, 0.9]),
        ("vllm-serve.json", "enable_prefix_caching", [False, True]),
        ("sglang.jsonl", "tp_size", [1, 4]),
        ("sglang.jsonl", "mem_fraction_static", [0.8, 0.9]),
    ],
)
def test_a_servers_options_keep_its_results_apart(host, name, key, values):
    record = json.loads((FIXTURES / name).read_text().splitlines()[0]) | {"hf": "hf_" + "a1" * 17}
    files = {}
    for at, value in enumerate(values):
        record.get("server_info", record)[key] = value
        files[f"all/{at}.json"] = json.dumps(record | {"run_number": at, "max_concurrent_requests": at})
    host.ctl("import", host.sweep(files=files) / "all")
    variants = sorted({variant for variant, _ in main_variants(host)})
    assert [variant.split()[-1] for variant in variants] == sorted(f"{key}={json.dumps(value)}" for value in values)
    assert not [path for path in host.state.glob("sweepd.db*") if b"hf_a1a1" in path.read_bytes()]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("llama-bench.jsonl", '"n_gen"', '"model_filename": "/models/{}.gguf", "n_gen"'),
        ("llama-bench.jsonl", '"n_gen"', '"no_host": {}, "n_gen"'),
        ("asv.json", '"version"', '"env_name": "py3.{}", "version"'),
        ("aiperf.json", '"model_names"', '"type": "kind{}", "model_names"'),
        ("aiperf.json", '"endpoint"', '"batch_size": {}, "endpoint"'),
        ("mlperf.txt", "target_qps", "ttft_latency (ns): {}\ntarget_qps"),
    ],
)
def test_files_of_different_workloads_are_not_imported_as_rounds_of_one(host, name, old, new):
    files = {f"all/{at}-{name}": (FIXTURES / name).read_text().replace(old, new.format(at)) for at in (1, 2)}
    host.ctl("import", host.sweep(files=files) / "all")
    series = [(row["benchmark"], row["variant"], row["metric"]) for row in host.json("results", 1)]
    assert len(set(series)) == len(series) > 1


def test_check_shows_what_the_rules_find_in_a_saved_log(host):
    sweep = host.sweep(jobs=[job("false", extract=[STEPS], reject="diverged")])
    sweep.write({"good.log": "gemm: 2 ms\r\ngemm: 4 ms\r\n".encode("utf-16"), "bad.log": "gemm 2 ms\ndiverged\n"})
    assert "2.00 ms, 4.00 ms" in host.ctl("check", sweep, "--extract", sweep / "good.log").stdout
    (tried,) = host.json("check", sweep, "--extract", sweep / "bad.log", expect=1)
    assert ["diverged" in tried["problems"][0], "'gemm 2 ms'" in tried["problems"][1]] == [True, True]
    assert "cannot be read" in host.refusal("check", sweep, "--extract", "absent.log")


@pytest.mark.parametrize("name", ["nccl.log", "mlperf.txt", "llama-bench.md"])
@pytest.mark.parametrize("script", ["cat {0}", "cp {0} $SWEEP_OUTPUT", "tee $SWEEP_OUTPUT/run.log < {0}"])
def test_a_text_format_counts_once_wherever_it_is(host, name, script):
    host.run(host.sweep("echo starting; " + script.format(FIXTURES / name)))
    ((_, metric, _),) = main_values(host)
    assert metric in ("time", "completed_samples_per_second", "avg_ts")


def test_vllms_twin_counts_once(host):
    twin = json.dumps(
        [
            {
                "benchmark": {"name": "vLLM benchmark"},
                "model": {"name": "m"},
                "metric": {"name": "latency", "benchmark_values": [1]},
            }
        ]
    )
    sweep = host.sweep('cp files/* "$SWEEP_OUTPUT"', files={"files/a.pytorch.json": twin})
    shutil.copy(FIXTURES / "vllm-latency.json", sweep / "files/a.json")
    host.run(sweep)
    host.ctl("import", sweep / "files")
    assert main_values(host, 1) == main_values(host, 2) == [("a", "avg_latency", 0.5)]


@pytest.mark.parametrize("is_zipped", [False, True])
def test_import_finds_logs_and_keeps_mlperfs_models_apart(host, is_zipped):
    summary = (FIXTURES / "mlperf.txt").read_text()
    files = {f"all/{model}/Server/performance/run_1/mlperf_log_summary.txt": summary for model in ("bert", "resnet")}
    path = host.sweep(files={**files, "all/notes.txt": "hello"}) / "all"
    run = host.json("import", shutil.make_archive(path, "zip", path) if is_zipped else path)
    assert sorted(name for name, _, _ in main_values(host)) == ["bert", "resnet"] and run["warnings"] == []


def test_no_secret_in_a_result_file_reaches_the_database(host):
    host.ctl("import", FIXTURES)
    assert [path for path in host.files_holding("hunter2") if "outputs" not in path.parts] == []


# A main value of each, read off the file, and how many it has.
SAMPLES = {
    "vllm/serve.json": ("median_ttft_ms", 0.44293689, 4),
    "vllm/inferencex-isl1024-conc4.json": ("median_ttft", 0.26499968, 4),
    "vllm/inferencex-isl10240-conc4.json": ("output_throughput", 71.729265, 4),
    "sglang/random-c4.jsonl": ("median_tpot_ms", 0.0096332167, 4),
    "aiperf/flat-layout.json": ("p50_request_latency", 3.7215074, 6),
    "aiperf/records-layout-with-errors.json": ("error_rate", 0.11, 6),
    "nccl-tests/current-mpi-prefix.log": ("time", 12.9e-6, 64),
    "nccl-tests/old-allgather.log": ("time", 35.03e-6, 58),
    "nccl-tests/old-allreduce.log": ("time", 34.73e-6, 64),
    "nccl-tests/old-alltoall.log": ("time", 89e-6, 58),
    "triton/softmax-performance.csv": ("value", 2.064134, 588),
    "llama-bench/depths.jsonl": ("avg_ts", 4703.284998, 10),
    "llama-bench/two-tests.csv": ("avg_ts", 7285.676949, 2),
    "mlperf/offline-tokens.txt": ("tokens_per_second", 27803.9, 1),
    "mlperf/server-tokens.txt": ("completed_tokens_per_second", 24593.77, 1),
    "asv/parameters.json": ("time", 1.5737853e-07, 16),
}
FAILURES = {
    "mlperf/offline-invalid.txt": "INVALID",
    "mlperf/accuracy-run.txt": "holds no results",
    "asv/benchmarks.json": "holds no results",
}


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="the real result files are absent")
def test_real_files_are_read_to_their_values_or_their_failure(host):
    for name, (metric, value, count) in SAMPLES.items():
        host.ctl("import", SHARED_DATA / "results" / name)
        rows = [row for row in host.json("results", "last") if row["main"]]
        assert len({(row["benchmark"], row["variant"], row["metric"]) for row in rows}) == len(rows) == count, name
        assert next(row["value"] for row in rows if row["metric"] == metric) == pytest.approx(value), name
    for name, cause in FAILURES.items():
        result = host.ctl("import", SHARED_DATA / "results" / name, expect=None)
        assert cause in result.stderr and (result.returncode == 2 or host.json("results", "last") == [])
