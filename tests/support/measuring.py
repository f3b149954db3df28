"""Shared by the benchmarks."""

import statistics
import subprocess
import time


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


class Targets:
    def __init__(self):
        self.missed = 0

    def at_most(self, what, figure, limit):
        self.missed += figure > limit
        print(f"{'MISSED' if figure > limit else 'met':6} {what}: {figure:.3g} (at most {limit:g})", flush=True)
