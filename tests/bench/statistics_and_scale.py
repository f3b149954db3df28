"""The verdicts' error rates, by simulation; and the time and memory of import and compare."""

import json
import sys
import tempfile
from pathlib import Path

from support.host import Host
from support.measuring import Targets, measure_command, seconds, simulate_verdicts, write_launches


def check_simulation(targets):
    rows = simulate_verdicts(targets)

    def missed(model, outcome, most):
        targets.at_most(f"percent not {outcome}: {model}", round(100 - rows[model][outcome], 1), most)

    missed("identical, 3% noise", "passed", 10)
    missed("5% slower, 5% noise", "found", 40)
    missed("10% slower, 8% noise, among 1", "found", 15)
    missed("5% slower, outliers", "found", 1)
    missed("quiet", "settled", 0)
    missed("wide loss", "summary", 5)
    targets.at_most("rounds to settle a quiet sweep", rows["quiet"]["rounds"], 5.5)
    for count in (100, 2000):
        missed(f"plain loss, 4 rounds, among {count}", "found", 5)
        targets.at_most(
            f"rounds, plain loss among {count}", rows[f"plain loss, 4 to 20 rounds, among {count}"]["rounds"], 5
        )
    for model in ("stalls", "ticks"):
        targets.at_most(f"percent called unchanged: {model}", rows[model]["unchanged"], 5)
    for model, row in rows.items():
        if model.startswith("flaky"):
            targets.at_most(f"percent with a benchmark missing: {model}", row["missing"], 5)
        if model.startswith("history"):
            targets.at_most(f"percent with a false step: {model}", row["alarms"], 5)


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
    targets.at_most("seconds to compare", taken, 2)
    targets.at_most("MiB to compare", memory, 300)
    targets.at_most("compare time for ten times the data", taken / figures[1000][0], 11)
    host.close()


if __name__ == "__main__":
    results = Targets()
    check_simulation(results)
    with tempfile.TemporaryDirectory() as scratch:
        check_scale(Path(scratch), results)
    sys.exit(bool(results.missed))
