"""The error rates of the answers' verdicts, in simulation, and the cost of 1 GiB arrays beside NumPy's."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from support.host import BIN, Host
from support.measuring import Targets, measure_command, quietly, seconds

SHAPE = (16384, 16384)
ROUNDS = 4
# What a job leaves must be its own file, or sweepd would copy it. The files are on disk, as NumPy finds them.
JOB = 'mv "$SWEEP_CONFIG-$SWEEP_ROUND.npy" "$SWEEP_ANSWERS/out.npy"'
PEER = """import sys, numpy
for one, other in zip(sys.argv[1::2], sys.argv[2::2]):
    numpy.allclose(numpy.load(one), numpy.load(other))"""


def simulate(targets):
    output = subprocess.check_output([BIN.parent / "tests/simulate_answers"], text=True)
    print(output, end="")
    rows = [json.loads(line) for line in output.splitlines()]
    identical = [row["different"] for row in rows if row["model"].startswith("identical")]
    targets.at_most("percent of sweeps of identical configs that are different", max(identical), 5)
    drops = [row["different"] for row in rows if "3.5 points" in row["model"] and "bad" not in row["model"]]
    targets.at_most("percent of drops of 3.5 points that are missed", 100 - min(drops), 20)


def write_launches(sweep, base, change, is_noisy):
    for config in "ab":
        for number in range(1, ROUNDS + 1):
            values = base if config == "a" else change(base)
            np.save(sweep / f"{config}-{number}.npy", values * np.float32(1 + number * 2**-22) if is_noisy else values)
    os.sync()


def without_last_row(values):
    changed = values.copy()
    changed[-1] = 0
    return changed


def measure(host, targets, name, base, change, verdict, is_noisy=False):
    """A run that only deletes the same files is taken off, since that is the disk's work and the peer has none."""
    figures = []
    for _ in range(3):
        idle = host.sweep(JOB.replace("SWEEP_ANSWERS", "TMPDIR"), "ab", repeat=ROUNDS, publish="none")
        write_launches(idle, base, change, is_noisy)
        deleting = seconds(partial(host.run, idle))
        sweep = host.sweep(JOB, "ab", repeat=ROUNDS, publish="none")
        write_launches(sweep, base, change, is_noisy)
        rounds = range(1, ROUNDS + 1) if is_noisy else [1]
        files = [sweep / f"{config}-{number}.npy" for number in rounds for config in "ab"]
        theirs = seconds(partial(quietly, sys.executable, "-c", PEER, *files))
        whole, peak = measure_command(host, "run", sweep)
        assert [answer["verdict"] for answer in host.json("compare", "last")["answers"]] == [verdict]
        host.ctl("gc", "--older-than", "0s", "--keep-last", "0", "--measurements")
        figures.append((whole, deleting, theirs, peak))
    whole, deleting, theirs, _ = map(statistics.median, zip(*figures, strict=True))
    print(f"{name}: {whole:.2f} s for the run, {deleting:.2f} s for one that only deletes, {theirs:.2f} s for NumPy")
    targets.at_most(f"time over NumPy's, {name}", (whole - deleting) / theirs, 1)
    targets.at_most(f"MiB of memory, {name}", max(peak for *_, peak in figures), 200)


def main(root):
    targets = Targets()
    if "--arrays" not in sys.argv:
        simulate(targets)
    host = Host(root).start()
    base = np.random.default_rng(1).standard_normal(SHAPE, dtype=np.float32)
    try:
        measure(host, targets, "a fair rewrite", base, lambda values: values * np.float32(1 + 2**-20), "close")
        measure(host, targets, "an unwritten row", base, without_last_row, "different")
        measure(host, targets, "no two launches equal", base, lambda x: x * np.float32(1 + 2**-19), "close", True)
    finally:
        host.close()
    return targets.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(bool(main(Path(folder))))
