"""Checks that use nvcc, PyTorch and Triton, where the machine has them. scripts/gpu-check runs them."""

import shlex
import shutil

import pytest

from support.host import REPOSITORY, TRACE, job, states

RANK = """
import os, sys, torch
torch.distributed.init_process_group("gloo")
total = torch.ones(8, device=sys.argv[1]).sum().cpu()
torch.distributed.all_reduce(total)
with open(os.environ["SWEEP_DIR"] + "/trace", "a") as trace:
    trace.write(f"{len(os.sched_getaffinity(0))} {total.item():.0f}\\n")
"""
# The second config multiplies larger matrices, and both do the same additions.
MODEL = """
import json, os, sys, time, torch
device = sys.argv[1]
size = int(os.environ["SCALE"]) * (2048 if device == "cuda" else 256)
matrix, vector = torch.rand(size, size, device=device), torch.rand(1 << 20, device=device)
def step():
    matrix @ matrix
    (vector + vector).sum().item()
if os.environ.get("SWEEP_PROFILE"):
    with torch.profiler.profile(schedule=torch.profiler.schedule(wait=0, warmup=2, active=5, repeat=1)) as profiler:
        for _ in range(7):
            step()
            profiler.step()
    profiler.export_chrome_trace(os.environ["SWEEP_OUTPUT"] + "/trace.json")
step()
start = time.perf_counter()
for _ in range(10):
    step()
with open(os.environ["SWEEP_OUTPUT"] + "/result.json", "w") as file:
    json.dump({"benchmark": "step", "value": time.perf_counter() - start, "unit": "s"}, file)
"""
KERNEL = """
import json, os, torch, triton, triton.language as tl
@triton.jit
def double(values, BLOCK: tl.constexpr):
    places = values + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(places, 2 * tl.load(places))
values = torch.ones(1 << 24, device="cuda")
launch = lambda: double[(values.numel() // 1024,)](values, BLOCK=1024)
launch()
assert values.sum().item() == 2 * values.numel() and os.listdir(os.environ["TRITON_CACHE_DIR"])
with open(os.environ["SWEEP_OUTPUT"] + "/result.json", "w") as file:
    json.dump({"benchmark": "double", "value": triton.testing.do_bench(launch), "unit": "ms"}, file)
"""


def test_torchrun_in_a_slot_has_all_of_the_slots_cpus(host, card, torch, record_property):
    python, device = torch
    script = f"nproc {TRACE}; {shlex.quote(python)} -m torch.distributed.run --nproc-per-node 2 rank.py {device}"
    sweep = host.sweep(script, files={"rank.py": RANK}, machine={"gpus": [card], "gpus_per_task": 1})
    assert host.run(sweep)["tasks"][0]["attempts"] == 1
    cpus, *ranks = sweep.lines()
    record_property("cpus", f"the slot has {cpus} CPUs")
    assert ranks == [f"{cpus} 16"] * 2


def test_explain_names_the_larger_product_from_pytorchs_profiler(host, card, torch, record_property):
    python, device = torch
    entries = {"before": {"vars": {"SCALE": "1"}}, "after": {"vars": {"SCALE": "3"}}}
    jobs = [job(f"{shlex.quote(python)} model.py {device}", profile="files", results=["result.json"])]
    settings = {"baseline": "before", "machine": {"gpus": [card]}}
    host.run(host.sweep(jobs=jobs, entries=entries, files={"model.py": MODEL}, **settings))
    answer = host.json("explain", 1, "--benchmark", "step")
    cause = answer["causes"][0]["name"]
    record_property("cause", f"it names {cause[:100]}")
    assert answer["kind"] == ("gpu" if device == "cuda" else "cpu")
    assert any(word in cause.lower() for word in ("gemm", "aten::mm", "nvjet", "cutlass"))


def test_a_triton_kernel_is_compiled_into_its_own_cache_and_measured(host, card, triton):
    host.run(host.sweep(f"{shlex.quote(triton)} kernel.py", files={"kernel.py": KERNEL}, machine={"gpus": [card]}))
    assert [row["benchmark"] for row in host.json("results", 1) if row["main"]] == ["double"]


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not on PATH")
def test_the_cuda_example_is_compiled_and_measured(host, card):
    example = REPOSITORY / "examples/cuda-kernels"
    sweep = shutil.copytree(example, host.root / "example", ignore=shutil.ignore_patterns("results"))
    assert set(states(host.run(sweep, "--set", f"machine.gpus={card}", "--set", "repeat=1"))) == {"succeeded"}
