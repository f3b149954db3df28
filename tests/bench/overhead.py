"""What sweepd itself costs, beside a bash loop, task-spooler and pueue. Exits 1 if a target is missed."""

import contextlib
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support.host import Host, job, wait_until
from support.measuring import Targets, medians, quietly, seconds

TASKS = 200
IDLE_SECONDS = 60


def status_figure(pid, name):
    return sum(
        int(re.search(rf"^{name}:\s+(\d+)", task.read_text(), re.M)[1])
        for task in Path(f"/proc/{pid}/task").glob("*/status")
    )


def memory_mib(pid, name="VmRSS"):
    return status_figure(pid, name) / len(os.listdir(f"/proc/{pid}/task")) / 1024


@contextlib.contextmanager
def peers(root):
    """Yields the pids of task-spooler's server and of pueued."""
    os.environ.update(
        TS_SOCKET=str(root / "ts"),
        TMPDIR=str(root),
        XDG_CONFIG_HOME=str(root),
        XDG_DATA_HOME=str(root),
        XDG_RUNTIME_DIR=str(root),
    )
    quietly("bash", "-c", "tsp 2>/dev/null")
    spooler = next(int(path.parent.name) for path in Path("/proc").glob("[0-9]*/comm") if is_our_spooler(path, root))
    with subprocess.Popen(["pueued"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as pueued:
        try:
            wait_until(lambda: subprocess.run(["pueue", "status"], capture_output=True).returncode == 0)
            yield {"task-spooler": spooler, "pueue": pueued.pid}
        finally:
            quietly("tsp", "-K")
            pueued.terminate()


def is_our_spooler(comm, root):
    with contextlib.suppress(OSError):
        return comm.read_text() == "tsp\n" and f"TS_SOCKET={root}".encode() in (comm.parent / "environ").read_bytes()
    return False


def per_task_ms(host, count):
    sweep = host.sweep(repeat=count)
    return seconds(lambda: host.ctl("run", sweep)) / count * 1000


def loop_ms(body, after="true"):
    return (
        seconds(lambda: quietly("bash", "-ec", f"for ((i = 0; i < {TASKS}; i++)); do {body}; done; {after}"))
        / TASKS
        * 1000
    )


def cost_per_task(host, targets):
    costs = medians({"sweepd": lambda: per_task_ms(host, TASKS), "bash": lambda: loop_ms("timeout 60 true")}, 7)
    costs["task-spooler"] = loop_ms("tsp true", "tsp -w")
    costs["pueue"] = loop_ms("pueue add true", "pueue wait")
    costs["sweepd, 10,000 tasks"] = per_task_ms(host, 10_000)
    print("ms per task:", {name: round(cost, 2) for name, cost in costs.items()})
    targets.at_most("cost per task over the bash loop's", costs["sweepd"] / costs["bash"], 4)
    targets.at_most(
        "cost per task at 10,000 tasks over that at 200", costs["sweepd, 10,000 tasks"] / costs["sweepd"], 1.25
    )


def idleness(host, pids, targets):
    pids = {"sweepd": host.daemon.pid, **pids}
    time.sleep(2)
    before = {name: status_figure(pid, "voluntary_ctxt_switches") for name, pid in pids.items()}
    time.sleep(IDLE_SECONDS)
    wakes = {name: status_figure(pid, "voluntary_ctxt_switches") - before[name] for name, pid in pids.items()}
    print("idle wake-ups a minute:", wakes, "MiB:", {name: round(memory_mib(pid), 1) for name, pid in pids.items()})
    targets.at_most("idle wake-ups a minute", wakes["sweepd"], 0)
    targets.at_most("idle memory, MiB", memory_mib(host.daemon.pid), 15)


def status_time(host, targets):
    host.ctl("pause")
    filler = host.sweep(repeat=1000)
    while host.sql("SELECT count(*) FROM tasks")[0][0] < 100_000:
        host.ctl("cancel", host.submit(filler))
    host.ctl("resume")
    commands = {
        "sweepd": [host.binaries / "sweepctl", "--socket", host.socket, "status"],
        "task-spooler": ["tsp"],
        "pueue": ["pueue", "status"],
    }
    times = medians(
        {name: lambda c=command: seconds(lambda: quietly(*c)) * 1000 for name, command in commands.items()}, 200
    )
    print("status, ms:", {name: round(figure, 2) for name, figure in times.items()})
    targets.at_most("status time over task-spooler's", times["sweepd"] / times["task-spooler"], 3)


def flood(host, targets):
    peaks, answers = {}, []
    for size in ("1M", "1G"):
        sweep = host.sweep(jobs=[job(f"head -c {size} < <(yes); grep VmHWM /proc/$PPID/status > peak")])
        before = memory_mib(host.daemon.pid)
        client = host.spawn("run", sweep)
        while client.poll() is None:
            answers.append(seconds(lambda: host.ctl("status")) * 1000)
        assert client.returncode == 0
        peaks[size] = int(sweep.lines("peak")[0].split()[1]) / 1024
    print(
        f"printing 1 GiB: supervisor's peak MiB {peaks}; "
        f"status ms: median {statistics.median(answers):.1f}, worst {max(answers):.1f}"
    )
    targets.at_most("supervisor's peak memory at 1 GiB over that at 1 MiB", peaks["1G"] / peaks["1M"], 1.25)
    targets.at_most("daemon's memory after 1 GiB over that before", memory_mib(host.daemon.pid) / before, 1.1)


def main():
    targets = Targets()
    # /var/tmp, because fsync costs nothing where /tmp is in memory.
    with (
        tempfile.TemporaryDirectory(dir="/var/tmp") as folder,
        peers(Path(folder)) as pids,
        contextlib.closing(Host(Path(folder))) as host,
    ):
        host.start()
        cost_per_task(host, targets)
        status_time(host, targets)
        flood(host, targets)
        idleness(host, pids, targets)
    return 1 if targets.missed else 0


if __name__ == "__main__":
    sys.exit(main())
