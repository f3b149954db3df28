"""PyTorch traces of a made-up model, and faults to plant in those or in real ones."""

import bisect
import contextlib
import copy
import gzip
import itertools
import json
import random
import sqlite3

GPU_WORK = {"kernel", "Kernel", "gpu_memcpy", "Memcpy", "gpu_memset", "Memset"}
ELEMENTWISE = "void at::native::vectorized_elementwise_kernel<4, at::native::{}<float>, Array<char*, 3> >(int)"
# Operators from the outermost in, the kernel, and its microseconds.
MODEL = [
    (["aten::linear", "aten::addmm"], "ampere_sgemm_128x64_nn", 900),
    (["aten::add"], ELEMENTWISE.format("CUDAFunctor_add"), 200),
    (["aten::mul"], ELEMENTWISE.format("MulFunctor"), 150),
    (["aten::scaled_dot_product_attention", "aten::_flash_attention_forward"], "void flash::flash_fwd<64>(P)", 1500),
    (["triton_poi_fused_add_cos_0"], "triton_poi_fused_add_cos_0", 300),
    (["triton_poi_fused_add_cos_1"], "triton_poi_fused_add_cos_1", 100),
    (["c10d::allreduce_"], "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevComm*)", 400),
]


def event(category, name, start, duration, thread=1, **arguments):
    place = {"pid": 0, "tid": thread} if category in GPU_WORK else {"pid": 77, "tid": thread}
    return {"ph": "X", "cat": category, "name": name, **place, "ts": start, "dur": duration, "args": arguments}


def model_trace(model=MODEL, steps=5, noise=0.0, seed=0):
    """Each kernel starts 60 us after its operator does, and the host then waits for it."""
    events, now, launches, jitter = [], 1_700_000_000_000_000, itertools.count(10), random.Random(seed)
    speeds = [jitter.uniform(1 - noise, 1 + noise) for _ in model]
    for step in range(steps):
        start = now
        for (operators, kernel, usual), speed in zip(model, speeds, strict=True):
            launch, duration = next(launches), round(usual * speed)
            events += [event("cpu_op", name, now + at, 50 - 2 * at) for at, name in enumerate(operators)]
            events.append(event("cuda_runtime", "cudaLaunchKernel", now + 20, 10, correlation=launch))
            events.append(event("kernel", kernel, now + 60, duration, 7, device=0, stream=7, correlation=launch))
            events.append(event("cuda_runtime", "cudaStreamSynchronize", now + 55, duration + 5))
            now += 60 + duration
        events.append(event("user_annotation", f"ProfilerStep#{step}", start, now - start))
        events.append(event("gpu_user_annotation", f"ProfilerStep#{step}", start, now - start, 7))
    return {"schemaVersion": 1, "deviceProperties": [{"id": 0, "name": "NVIDIA H100"}], "traceEvents": events}


def load(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def spans(trace):
    return [one for one in trace["traceEvents"] if one.get("ph") == "X"]


def steps_of(trace):
    return [one for one in spans(trace) if "ProfilerStep#" in one["name"] and one["cat"] != "gpu_user_annotation"]


def named(trace, part):
    return [one for one in spans(trace) if part in one["name"]]


def end_of(one):
    return one["ts"] + one["dur"]


def make_room(trace, pauses):
    """Each pause is a time and a length. All that follows moves, and host spans around it grow."""
    times, lengths = zip(*sorted(pauses), strict=True)
    sums = [0, *itertools.accumulate(lengths)]
    for one in spans(trace):
        start = one["ts"] + sums[bisect.bisect_right(times, one["ts"])]
        if one["cat"] not in GPU_WORK:
            one["dur"] = max(end_of(one) + sums[bisect.bisect_right(times, end_of(one))] - start, 0)
        one["ts"] = start


def lengthen(trace, part, factor):
    chosen = [(one, round(one["dur"] * (factor - 1))) for one in named(trace, part) if one["cat"] in GPU_WORK]
    make_room(trace, [(end_of(one), more) for one, more in chosen])
    for one, more in chosen:
        one["dur"] += more
    return trace


def follow_with(trace, part, **changes):
    """Adds a changed twin after each piece of GPU work of that name."""
    chosen = [one for one in named(trace, part) if one["cat"] in GPU_WORK]
    make_room(trace, [(end_of(one), changes.get("dur", one["dur"])) for one in chosen])
    trace["traceEvents"] += [{**copy.deepcopy(one), "ts": end_of(one), **changes} for one in chosen]
    return trace


def rename(trace, names):
    for one in spans(trace):
        for old, new in names.items():
            one["name"] = one["name"].replace(old, new)
    return trace


def stall(trace, length):
    """At the start of each step, the host is held up in an operator of its own."""
    steps = steps_of(trace)
    make_room(trace, [(step["ts"] + 0.5, length) for step in steps])
    trace["traceEvents"] += [{**step, "cat": "cpu_op", "name": "my::load_batch", "dur": length} for step in steps]
    for one in spans(trace):
        if one["name"] == "my::load_batch":
            one["ts"] += 0.5
    return trace


def repeated(trace, times):
    """The same steps again, later and with launches of their own."""
    once = spans(trace)
    length = max(map(end_of, once)) - min(one["ts"] for one in once) + 1000
    for turn in range(1, times):
        for one in once:
            arguments = dict(one.get("args", {}))
            if "correlation" in arguments:
                arguments["correlation"] += turn * 10**8
            trace["traceEvents"].append({**one, "ts": one["ts"] + turn * length, "args": arguments})
    return trace


def nsight_export(path, trace, processes=1):
    """The trace as Nsight would have it. Each process has a card, and they use the same correlation ids."""
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.executescript("""
            CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
            CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, correlationId, globalPid, demangledName);
            CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (nameId, start, end, globalTid, correlationId);
            CREATE TABLE NVTX_EVENTS (start, end, eventType, text, globalTid, textId);
            CREATE TABLE TARGET_INFO_SYSTEM_ENV (name, value);
            INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('HF_TOKEN', 'hush-hush');""")
        for process, (number, one) in itertools.product(range(processes), enumerate(spans(trace))):
            times, launch = (one["ts"] * 1000, end_of(one) * 1000), one["args"].get("correlation")
            name = database.execute("INSERT INTO StringIds (value) VALUES (?)", [one["name"]]).lastrowid
            thread = (process + 1 << 24) + 5
            table, row = {
                "kernel": ("CUPTI_ACTIVITY_KIND_KERNEL", [*times, process, launch, thread - 5, name]),
                "cuda_runtime": ("CUPTI_ACTIVITY_KIND_RUNTIME", [name, *times, thread, launch]),
                "cpu_op": ("NVTX_EVENTS", [*times, 59, f"{one['name']}, seq = 4, op_id = {number}", thread, None]),
                "user_annotation": ("NVTX_EVENTS", [*times, 59, None, thread, name]),
            }.get(one["cat"], (None, None))
            if table:
                database.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)
    return path
