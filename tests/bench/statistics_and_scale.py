"""The verdicts' error rates, by simulation; and the time and memory of import and compare."""

import json
import sys
import tempfile
from pathlib import Path

from support.host import Host
from support.measuring import Targets, measure_command, seconds, simulate_verdicts, write_launches


def check_simulation(targets):
    rows = simulate_verdicts(targets)
    own, peer = ({row["model"]: row for row in rows if row.get("method") == method} for method in ("sweepd", "ranks"))
    for model, most in [("plain loss", 5), ("plain loss, 2,000 benchmarks", 5), ("noisy loss", 1)]:
        targets.at_most(f"percent missed: {model}", round(100 - own[model]["found"], 1), most)
    for row in rows:
        if row["model"].startswith("history"):
            targets.at_most(f"percent with a false step: {row['model']}", row["alarms"], 5)
    targets.at_most("launches for the noisy loss", own["noisy loss"]["launches"], peer["noisy loss"]["launches"])
    targets.at_most("rounds to settle a quiet sweep", own["quiet"]["rounds"], 5.5)
    targets.at_most("percent of quiet sweeps left unsettled", 100 - own["quiet"]["settled"], 0)
    targets.at_most("percent of wide losses that the summary missed", 100 - own["wide loss"]["summary"], 5)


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
