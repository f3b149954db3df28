"""How often a race finds the best cell, and how often a capacity raises an alarm, in simulation.

Each CSV is a real search space: a row for each setting, with its time or its failure under `time_ms`.
"""

import argparse
import csv
import json
import subprocess
import sys
from pathlib import Path

from support.host import BIN, SHARED_DATA
from support.measuring import Targets


def times_in(file):
    with file.open() as rows:
        return [float(row["time_ms"]) if row["time_ms"][0].isdigit() else None for row in csv.DictReader(rows)]


def check_race(targets, row):
    name = f"{row['race']}, {row['noise']:.0%} noise, {row['slow']:.0%} slow launches"
    targets.at_most(f"percent settled with a wrong winner: {name}", row["settled_wrong"], 5)
    if most := {"48": 120, "200": 270}.get(row["race"].split()[0]):
        targets.at_most(f"percent with a wrong winner: {name}", 100 - row["within"], 10 if row["slow"] else 5)
        targets.at_most(f"launches: {name}", row["launches"], most)


def check_capacity(targets, row):
    name = f"{row['server']}, {row['noise']:.0%} noise"
    if row["ratio"] == 1:
        targets.at_most(f"percent of identical servers with an alarm: {name}", row["alarms"], 5)
    else:
        targets.at_most(f"percent of 10% losses that were missed: {name}", 100 - row["regressed"], 10)
        targets.at_most(f"launches of each config: {name}", row["launches"], 30)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spaces", metavar="CSV", type=Path, nargs="*")
    files = parser.parse_args().spaces or sorted(SHARED_DATA.glob("search/*.csv"))
    if not files:
        print("SKIPPED the real search spaces, as no CSV is given")
    spaces = json.dumps({file.stem: times_in(file) for file in files})
    output = subprocess.check_output([BIN.parent / "tests/simulate_goals"], input=spaces, text=True)
    print(output, end="")
    targets = Targets()
    for row in map(json.loads, output.splitlines()):
        (check_race if "race" in row else check_capacity)(targets, row)
    sys.exit(bool(targets.missed))
