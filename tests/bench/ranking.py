"""How often `compare --along` calls the true best worse, in simulation."""

import json
import subprocess
import sys

from support.host import BIN
from support.measuring import Targets

if __name__ == "__main__":
    output = subprocess.check_output([BIN.parent / "tests/simulate_ranking"], text=True)
    print(output, end="")
    rows = [json.loads(line) for line in output.splitlines()]
    targets = Targets()
    targets.at_most("percent of sweeps that call the true best worse", max(row["best_called_worse"] for row in rows), 5)
    sys.exit(bool(targets.missed))
