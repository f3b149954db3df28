"""Result files as each harness writes them. Each function takes (name, cost) pairs, where None is a failure."""

import json


def own(series):
    return "r.jsonl", "\n".join(json.dumps({"benchmark": "gemm", "size": name, "value": cost}) for name, cost in series)


def own_rates(series):
    rows = [f"{name},tokens_per_second,{1 / cost if cost else 0}" for name, cost in series]
    return "r.csv", "\n".join(["benchmark,metric,value", *rows, ""])


def v3_record(name, values, suite="Kernels", model=None, extra=None, **more):
    return {
        "benchmark": {"name": suite, "extra_info": extra or {}},
        "model": model or {"name": "m"},
        "metric": {"name": name, "benchmark_values": values},
        **more,
    }


def v3_unknown_direction(series):
    return "r.json", json.dumps([v3_record("wobble", [1 / c if c else "OOM"], model={"name": n}) for n, c in series])


def vllm(series):
    def arguments(name, cost):
        return {
            "args": {"request_rate": name, "port": hash(cost), "header": "Bearer hush", "result_filename": f"{cost}"}
        }

    records = [v3_record("median_ttft_ms", [c or 0], "vLLM benchmark", extra=arguments(n, c)) for n, c in series]
    return "r.pytorch.json", json.dumps(records)


def helion(series):
    values, shapes = [1 / cost if cost else 0.0 for _, cost in series], [f"({name}, 64)" for name, _ in series]
    return "r.json", json.dumps([v3_record("helion_speedup", values, "Helion Benchmark", shape=shapes)])


def tritonbench_v3(series):
    model = {"name": "softmax", "type": "tritonbench-oss", "backend": "triton"}
    return "r.json", "\n".join(json.dumps(v3_record("latency", [cost or 0.0], model=model)) for _, cost in series)


def userbenchmark(series):
    metrics = {f"tritonbench_softmax_fwd[x_{name}-triton]_gbps": 1 / c if c else "CUDA OOM" for name, c in series}
    return "r.json", json.dumps({"name": "nightly", "environ": {}, "metrics": metrics})


def google(series):
    rows = [{"name": f"BM/{n}", "real_time": c or 0, **({} if c else {"error_occurred": True})} for n, c in series]
    return "r.json", json.dumps({"context": {}, "benchmarks": rows})


def nvbench(series):
    def summaries(cost):
        return [{"tag": "nv/cold/time/gpu/mean", "hint": "duration", "data": [{"name": "value", "value": str(cost)}]}]

    states = [{"name": f"N={name}", "is_skipped": not cost, "summaries": summaries(cost)} for name, cost in series]
    return "r.json", json.dumps({"devices": [], "benchmarks": [{"name": "copy", "states": states}]})


def hyperfine(series):
    results = [
        {
            "command": "app",
            "parameters": {"n": name},
            "mean": c or 0.001,
            "median": c or 0.001,
            "exit_codes": [int(not c)],
        }
        for name, c in series
    ]
    return "r.json", json.dumps({"results": results})


def pytest_benchmark(series):
    benchmarks = [{"fullname": f"t.py::test[{name}]", "stats": {"median": cost}} for name, cost in series if cost]
    return "r.json", json.dumps({"machine_info": {}, "benchmarks": benchmarks})


def dynamo(series):
    rows = [f"cuda,bert,{name},{1 / cost if cost else 0}" for name, cost in series]
    return "r.csv", "\n".join(["dev,name,batch_size,speedup", *rows, ""])


def junit(series):
    cases = [
        f'<testcase name="{name}-{n}">{"" if cost and n < 200 / cost else "<failure/>"}</testcase>'
        for name, cost in series
        for n in range(100)
    ]
    return "r.xml", f"<testsuite>{''.join(cases)}</testsuite>"


ALL = [own, own_rates, v3_unknown_direction, vllm, helion, tritonbench_v3, userbenchmark, google, nvbench, hyperfine]
ALL += [pytest_benchmark, dynamo, junit]
REPLAY = 'cp -r "out/$SWEEP_CONFIG/$SWEEP_ROUND/." "$SWEEP_OUTPUT"'


def replaying(host, files_of, configs="ab", rounds=6, **settings):
    """A sweep whose job writes files_of(config, round)."""
    files = {
        f"out/{config}/{number}/{name}": text
        for config in configs
        for number in range(1, rounds + 1)
        for name, text in files_of(config, number).items()
    }
    return host.sweep(REPLAY, list(configs), files, repeat=rounds, **settings)
