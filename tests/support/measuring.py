"""Shared by the benchmarks."""

import os
import statistics
import subprocess
import time
from pathlib import Path


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def quietly(*command, **options):
    result = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options)
    assert result.returncode == 0, result.stderr.decode()


def medians(actions, repeats):
    """Each action returns its own figure. They take turns, so that a drift of the machine hits all alike."""
    samples = [{name: action() for name, action in actions.items()} for _ in range(repeats)]
    return {name: statistics.median(sample[name] for sample in samples) for name in actions}


def peak_memory(done):
    """The most MiB that this process's descendants held at once, sampled until `done` is set."""

    def resident(pid):
        try:
            lists = Path(f"/proc/{pid}/task").glob("*/children")
            children = [child for listed in lists for child in listed.read_text().split()]
            own = 0 if pid == "self" else int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        except (OSError, IndexError):
            return 0
        return own + sum(map(resident, children))

    peak = 0
    while not done.wait(0.02):
        peak = max(peak, resident("self"))
    return peak * os.sysconf("SC_PAGE_SIZE") / 2**20


class Targets:
    def __init__(self):
        self.missed = 0

    def at_most(self, what, figure, limit):
        self.missed += figure > limit
        print(f"{'MISSED' if figure > limit else 'met':6} {what}: {figure:.3g} (at most {limit:g})", flush=True)
