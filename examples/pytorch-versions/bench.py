"""Three common operations. The device is part of each name, so a CPU time is never compared with a GPU time."""

import json
import os
import statistics
import time
from collections.abc import Callable

import torch

# Where sweepd chose a GPU, a PyTorch that cannot use it must fail rather than time the CPU.
DEVICE = "cuda" if os.environ.get("CUDA_VISIBLE_DEVICES") or torch.cuda.is_available() else "cpu"
SIZE = 4096 if DEVICE == "cuda" else 512


def seconds_for(operation: Callable[[], object]) -> float:
    if DEVICE == "cpu":
        began = time.perf_counter()
        operation()
        return time.perf_counter() - began
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    operation()
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) / 1000


def report(name: str, operation: Callable[[], object]) -> None:
    warm = [seconds_for(operation) for _ in range(35)][5:]
    print(json.dumps({"benchmark": f"{name}[{DEVICE}]", "value": statistics.median(warm)}))


def main() -> None:
    torch.manual_seed(0)
    matrix = torch.randn(SIZE, SIZE, device=DEVICE)
    heads = torch.randn(4, 8, SIZE // 2, 64, device=DEVICE)
    network = torch.nn.Sequential(torch.nn.Linear(SIZE, SIZE), torch.nn.GELU(), torch.nn.Linear(SIZE, 1)).to(DEVICE)
    torch.testing.assert_close((matrix @ matrix)[3, 5], matrix[3] @ matrix[:, 5], rtol=1e-3, atol=1e-2)
    report("matmul", lambda: matrix @ matrix)
    report("attention", lambda: torch.nn.functional.scaled_dot_product_attention(heads, heads, heads))
    report("backward", lambda: network(matrix).sum().backward())


if __name__ == "__main__":
    main()
