"""Shared by the benchmarks."""

import json
import os
import random
import statistics
import subprocess
import time
from pathlib import Path

from support.host import BIN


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


def resident_pages(pid):
    """With those of its descendants."""
    try:
        children = [
            child for listed in Path(f"/proc/{pid}/task").glob("*/children") for child in listed.read_text().split()
        ]
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) + sum(map(resident_pages, children))
    except (OSError, IndexError):
        return 0


def measure_command(host, *command):
    """Seconds, and the most MiB that the daemon, its workers and the client held at once."""
    start = time.perf_counter()
    client = host.spawn(*command, stdout=subprocess.DEVNULL, stderr=None)
    peak = 0
    while client.poll() is None:
        peak = max(peak, resident_pages(host.daemon.pid) + resident_pages(client.pid))
        time.sleep(0.01)
    assert client.returncode == 0
    return time.perf_counter() - start, peak * os.sysconf("SC_PAGE_SIZE") / 2**20


def write_launches(folder, files, benchmarks):
    folder.mkdir()
    noise = random.Random(folder.name)
    for launch in range(files):
        lines = (
            f'{{"benchmark": "suite/model_{n}", "value": {noise.gauss(1, 0.02):.6f}}}\n' for n in range(benchmarks)
        )
        (folder / f"{launch}.jsonl").write_text("".join(lines))
    return folder


class Targets:
    def __init__(self):
        self.missed = 0

    def at_most(self, what, figure, limit):
        self.missed += figure > limit
        print(f"{'MISSED' if figure > limit else 'met':6} {what}: {figure:.3g} (at most {limit:g})", flush=True)


def simulate_verdicts(targets, *arguments, launches=None):
    """Runs simulate_statistics, and checks both promises. Gives its rows by name."""
    output = subprocess.check_output([BIN.parent / "tests/simulate_statistics", *arguments], input=launches, text=True)
    print(output, end="")
    rows = {row["model"]: row for row in map(json.loads, output.splitlines())}
    for model, row in rows.items():
        if model.startswith("identical"):
            targets.at_most(f"percent of sweeps with an alarm: {model}", row["alarms"], 5)
        if model.startswith("10% slower"):
            targets.at_most(f"percent of sweeps that passed: {model}", row["passed"], 5)
    return rows
