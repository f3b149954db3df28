"""False alarms and false passes on real noise: 200 launches of the NumPy example, dealt at random to two sides."""

import os
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from support.host import Host
from support.measuring import Targets, simulate_verdicts

EXAMPLE = Path(__file__).parents[2] / "examples/numpy-versions"


def record_launches(root):
    host = Host(root).start()
    sweep = shutil.copytree(EXAMPLE, root / "sweep", ignore=shutil.ignore_patterns("results"))
    client = host.spawn("run", sweep, "--only", "numpy-2.2", "--set", "repeat=200", env=dict(os.environ), stderr=None)
    print(client.communicate()[0])
    launches = defaultdict(dict)
    for row in host.json("results", "last"):
        if row["main"]:
            launches[row["round"]][row["benchmark"]] = row["value"]
    host.close()
    assert len(launches) == 200
    return "".join(" ".join(str(launch[name]) for name in sorted(launch)) + "\n" for launch in launches.values())


if __name__ == "__main__":
    results = Targets()
    with tempfile.TemporaryDirectory() as scratch:
        simulate_verdicts(results, "-", launches=record_launches(Path(scratch)))
    sys.exit(bool(results.missed))
