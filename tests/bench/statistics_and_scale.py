"""The verdicts' error rates, by simulation; and the time and memory of import and compare."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from support.host import BIN, Host
from support.measuring import Targets, measure_command, seconds, write_launches


def check_simulation(targets):
    for line in subprocess.check_output([BIN.parent / "tests/simulate_statistics"], text=True).splitlines():
        print(line)
        row = json.loads(line)
        if row["model"].startswith("identical"):
            targets.at_most(f"percent of sweeps with an alarm: {row['model']}", row["alarms"], 5)
        if row["model"] == "one 5% slower":
            targets.at_most("percent of 5% losses missed", 100 - row["found"], 5)
        if row["model"].startswith("quiet"):
            targets.at_most("rounds to settle a quiet sweep", row["rounds"], 12)
            targets.at_most("percent of quiet sweeps left unsettled", 100 - row["settled"], 0)


def check_scale(root, targets):
    figures = {}
    for name, files, benchmarks in [("tenth", 10, 10_000), ("many files", 100, 10_000), ("one file", 1, 1_000_000)]:
        (root / name).mkdir()
        host = Host(root / name).start()
        folder = write_launches(host.root / "a", files, benchmarks)
        peer = seconds(lambda f=folder: [json.loads(line) and 0 for file in f.iterdir() for line in file.open()])
        figures[name] = taken, memory = measure_command(host, "import", folder)
        print(f"import, {name}: {taken:.2f} s, {memory:.0f} MiB; {taken / peer:.2f} x parsing it in Python")
        targets.at_most(f"seconds to import, {name}", taken, 10)
        targets.at_most(f"MiB to import, {name}", memory, 300)
        host.close()
    targets.at_most("import time for ten times the data", figures["many files"][0] / figures["tenth"][0], 11)
    host = Host(root).start()
    for benchmarks in (1000, 10_000):
        runs = [
            host.json("import", write_launches(root / f"{side}{benchmarks}", 10, benchmarks))["id"] for side in "ab"
        ]
        host.restart()
        figures[benchmarks] = taken, memory = sorted(
            measure_command(host, "compare", *runs, "--json") for _ in range(5)
        )[2]
        print(f"compare, {benchmarks} benchmarks: {taken:.2f} s, {memory:.0f} MiB")
    targets.at_most("seconds to compare", taken, 1)
    targets.at_most("MiB to compare", memory, 300)
    targets.at_most("compare time for ten times the data", taken / figures[1000][0], 11)
    host.close()


if __name__ == "__main__":
    results = Targets()
    check_simulation(results)
    with tempfile.TemporaryDirectory() as scratch:
        check_scale(Path(scratch), results)
    sys.exit(bool(results.missed))
