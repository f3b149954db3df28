"""What the monitor costs, beside a shell loop that launches nvidia-smi for each sample. The GPUs are stand-ins."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support.host import Host
from support.machine import Machine, t4
from support.measuring import Targets

SECONDS = 30


def cpu_seconds(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def percent_of_a_core(host, machine, settings):
    """Of sweepd's own processes, and of the stand-in's loops."""
    sweep = host.sweep("touch blocked; sleep 600", machine=settings)
    earlier = len(machine.calls("-lms"))
    run = host.submit(sweep)
    sweep.await_block()
    time.sleep(2)
    groups = [host.daemon.pid, *host.open_supervisors()], [call.split()[0] for call in machine.calls("-lms")[earlier:]]
    before = [sum(map(cpu_seconds, group)) for group in groups]
    time.sleep(SECONDS)
    shares = [100 * (sum(map(cpu_seconds, group)) - old) / SECONDS for group, old in zip(groups, before, strict=True)]
    host.ctl("cancel", run)
    host.wait(run, expect=130)
    return shares


def percent_for_launching(machine):
    loop = f"for n in $(seq 20); do {machine.paths['nvidia_smi']} --query-gpu=uuid >/dev/null; done"
    timing = subprocess.run(["bash", "-c", f"TIMEFORMAT='%U %S'; time {loop}"], capture_output=True, text=True)
    return 100 * sum(map(float, timing.stderr.split())) / 20


def main(root):
    machine = Machine(root / "machine", gpus=[t4(index) for index in range(8)])
    host = Host(root, paths={"nvidia_smi": machine.paths["nvidia_smi"]}).start()
    targets = Targets()
    launching = percent_for_launching(machine)
    for name, settings in {"off": {"monitor": False}, "no GPU": {}, "8 GPUs": {"gpus": "all"}}.items():
        own, loops = percent_of_a_core(host, machine, settings)
        print(f"{name}: sweepd {own:.3f}%, the stand-in's loops {loops:.3f}%; a launch a second {launching:.2f}%")
        targets.at_most(f"percent of a core, {name}", own + loops, 0.5)
    host.close()
    return targets.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(bool(main(Path(folder))))
