"""A run of each kind that people come to read. The figures are made up, with seeded noise."""

from support.answers import MATRIX, leaving, saved, without_row
from support.goals import THROUGHPUT, measuring, racing
from support.nightly import Nightly, settled_alerts

SUITE = """
names = ["parser.py::test_parse_kitchen_sink", "validate_gql.py::test_validate_introspection_query",
         "execution_async.py::test_execute_basic_async", "visit.py::test_visit_all_ast_nodes_in_parallel"]
for at, name in enumerate(names):
    factor = {factors}.get(at, 1) if config == "head" else 1
    give("time", 0.8 * 3**at * factor * noise({spread}), "ms", benchmark="tests/benchmarks/test_" + name)"""
MANY = """
for at in range(2000):
    factor = {7: 1.6, 1200: 1.25, 1900: 0.7}.get(at, 1) if config == "head" else 1
    give("time", (1 + at) * factor * noise(0.003), "us", benchmark=f"suite/model_{at}")"""
# In the format of vLLM's serving benchmark.
SERVING = """
model, qps = env["SWEEP_MATRIX_TEST"], env["SWEEP_MATRIX_QPS"]
random.seed(f"{config} {round_} {model} {qps}")
most = 24 if "8B" in model else 17
served = min(float(qps), most)
wait = 30 / max(1 - float(qps) / most, 0.004) * (1.6 if config == "head" and "70B" in model and qps == "16" else 1)
result = dict(backend="vllm", model_id="meta-llama/" + model, num_prompts=200, request_rate=qps, completed=200,
              duration=200 / served, request_throughput=served * noise(0.003), total_input_tokens=42659,
              total_output_tokens=43516, output_throughput=217 * served * noise(0.003))
for name, middle in (("ttft", wait), ("tpot", 7 + served / 2), ("itl", 7 + served / 3)):
    for kind, factor in (("median", 1), ("mean", 1.1), ("p99", 2.5)):
        result[f"{kind}_{name}_ms"] = middle * factor * noise(0.003)
json.dump(result, open(env["SWEEP_OUTPUT"] + "/serve.json", "w"))"""
VLLM_CELLS = {
    "test": ["serving_llama8B_tp1_sharegpt", "serving_llama70B_tp4_sharegpt", "serving_mixtral8x7B_tp2_sharegpt"],
    "qps": [1, 4, 16, "inf"],
    "include": [{"test": "serving_llama70B_tp4_sharegpt_specdecode", "qps": 2}],
}


def compared(host, code, repeat=6, **keys):
    return host.run(host.sweep(jobs=[measuring(code, **keys)], configs=["base", "head"], repeat=repeat))


def regression(host):
    return compared(host, SUITE.format(factors={1: 1.6, 3: 0.8}, spread=0.002))


def passing(host):
    return compared(host, SUITE.format(factors={}, spread=0.002))


def undecided(host):
    return compared(host, SUITE.format(factors={}, spread=0.15))


def confirmed_alert(host):
    nightly = Nightly(host, quiet=0, table={"decode": 0.05, "prefill": 0.4, "sample": 0.002}, name="nightly")
    for night, factor in enumerate([1, 1.002, 0.999, 1.001, 0.998, 1.001, 1]):
        nightly.change(decode=0.05 * factor, prefill=0.4 / factor, sample=0.002 * (1 + night % 2 / 1000))
        nightly.night()
    nightly.change(decode=0.08)
    run = nightly.night(expect=3)
    settled_alerts(host)
    return run


def different_answers(host):
    files = {"a/out.npy": saved(MATRIX), "b/out.npy": saved(without_row(MATRIX)), "b.time": "0.5012345"}
    return host.run(leaving(host, {**files, "a/norm.npy": saved(MATRIX), "b/norm.npy": saved(MATRIX * 1.0000002)}))


def race(host):
    return host.run(host.sweep(jobs=[racing(THROUGHPUT)]))


def serving_cells(host):
    return compared(host, SERVING, repeat=4, matrix=VLLM_CELLS)


def many_benchmarks(host):
    return compared(host, MANY)


# With how its summary opens.
SCENES = {
    regression: "Failed: tests/benchmarks/test_validate_gql.py::test_validate_introspection_query regressed",
    passing: "Passed: Nothing is more than",
    undecided: "Undecided: tests/benchmarks/",
    confirmed_alert: "Failed: decode regressed against the level of earlier runs (+60.0%).",
    different_answers: "Failed: b is faster, but its answers differ",
    race: "The best of bench is a=3,b=",
    serving_cells: "Failed: bench[",
    many_benchmarks: "Failed: suite/model_7 regressed",
}
