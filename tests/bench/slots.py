"""64 cells of one-second tasks, on eight stand-in cards and on one."""

import sys
import tempfile
from pathlib import Path

from support.host import Host, job
from support.machine import Machine, t4
from support.measuring import Targets, seconds

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder) / "machine", [t4(index) for index in range(8)])
        (Path(folder) / "host").mkdir()
        host = Host(Path(folder) / "host", paths=machine.paths).start()
        jobs = [job("sleep 1", matrix={"n": list(range(64))})]
        eight = seconds(lambda: host.run(host.sweep(jobs=jobs, machine={"gpus_per_task": 1})))
        one = seconds(lambda: host.run(host.sweep(jobs=jobs, machine={"gpus": [0]})))
        host.close()
    print(f"one card: {one:.1f} s; eight: {eight:.1f} s, which is {one / eight:.2f} times sooner")
    targets = Targets()
    targets.at_most("the time on eight cards, in sevenths of that on one", 7 * eight / one, 1)
    sys.exit(bool(targets.missed))
