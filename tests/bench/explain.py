"""`explain` on two traces of 500 MB, beside Python's json.load of the same two."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from support.host import BIN
from support.measuring import Targets, medians, quietly, seconds
from support.traces import MODEL, lengthen, model_trace, spans

SIZE = 500 * 10**6


def write_trace(path, step):
    """Nearly all its bytes are events that must be kept, which is harder than a real trace."""
    length = max(one["ts"] + one["dur"] for one in spans(step)) - min(one["ts"] for one in spans(step))
    with path.open("w") as file:
        file.write('{"traceEvents": [{}')
        while file.tell() < SIZE:
            for one in spans(step):
                one["ts"] += length
                one["args"] |= {"External id": 7, "Input Dims": [[64, 1024], [1024, 4096]], "Ev Idx": 1}
                if "correlation" in one["args"]:
                    one["args"]["correlation"] += 10**4
            file.write(",\n" + json.dumps(spans(step))[1:-1])
        file.write("]}")
    return path


def main(root):
    before = write_trace(root / "before.json", model_trace(MODEL * 100, steps=1))
    after = write_trace(root / "after.json", lengthen(model_trace(MODEL * 100, steps=1), "sgemm", 1.5))
    explain = [BIN / "sweepctl", "explain", "--before", before, "--after", after]
    load = [sys.executable, "-c", "import json, sys\nfor name in sys.argv[1:]: json.load(open(name))", before, after]
    client = subprocess.Popen([*explain, "--json"], stdout=subprocess.PIPE)
    assert "sgemm" in json.load(client.stdout)["causes"][0]["name"]
    peak = os.wait4(client.pid, 0)[2].ru_maxrss / 1024
    times = medians(
        {"explain": lambda: seconds(lambda: quietly(*explain)), "json.load": lambda: seconds(lambda: quietly(*load))}, 3
    )
    print(times)
    targets = Targets()
    targets.at_most("MiB of memory", peak, 300)
    targets.at_most("time over json.load's", times["explain"] / times["json.load"], 1)
    return targets.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(bool(main(Path(folder))))
