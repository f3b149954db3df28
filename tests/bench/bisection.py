"""How often the search is right, and what it costs, by simulation."""

import json
import subprocess
import sys

from support.host import BIN
from support.measuring import Targets

# For 64 commits, at most: percent not exact, percent wrong, launches, builds.
LIMITS = {
    "10% step": (1, 1, 50, 11),
    "5% step": (5, 2, 90, 14),
    "no step": (None, 1, 60, None),
    "two 10% steps": (5, 2, 100, 20),
}

if __name__ == "__main__":
    targets = Targets()
    rows = {}
    for line in subprocess.check_output([BIN.parent / "tests/simulate_bisection"], text=True).splitlines():
        print(line)
        row = json.loads(line)
        rows[row["history"], row["commits"]] = {**row, "missed": 100 - row["exact"]}
    for history, limits in LIMITS.items():
        short, long = rows[history, 64], rows[history, 1024]
        for key, limit in zip(("missed", "wrong", "launches", "builds"), limits, strict=True):
            if limit is not None:
                targets.at_most(f"{history}: {key}", short[key], limit)
        for key in ("launches", "builds"):
            targets.at_most(f"{history}: growth of {key} to 1,024 commits", long[key] / short[key], 10 / 6)
    sys.exit(bool(targets.missed))
