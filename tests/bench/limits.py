"""What input at and past the limits costs the daemon and its other clients."""

import json
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from support.host import Host, job
from support.machine import Machine, t4
from support.measuring import Targets, resident_pages, seconds


def longest_stall(host, *command):
    client = host.spawn(*command, stdout=subprocess.DEVNULL)
    stalls = []
    while client.poll() is None:
        stalls.append(seconds(lambda: host.ctl("list")))
    assert client.returncode == 0, client.stderr.read()
    return max(stalls)


def peak_mebibytes(host):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{host.daemon.pid}/status").read_text())[1]) / 1024


def large_run(host, targets):
    host.ctl("pause")
    sweep = host.sweep(jobs=[job("true", matrix={"n": list(range(1000))})], repeat=100)
    for command in [("submit", sweep), ("status", 1), ("cancel", 1)]:
        stall = longest_stall(host, *command, "--json")
        targets.at_most(f"seconds that another client waits during {command[0]} of 100,000 tasks", stall, 0.25)
    targets.at_most("the daemon's peak MiB", peak_mebibytes(host), 100)


def large_run_in_slots(host, targets):
    machine = Machine(host.root / "machine", [t4(index) for index in range(8)])
    host.configure(paths=machine.paths)
    jobs = [job("echo >> launches", matrix={"n": list(range(1000))})]
    sweep = host.sweep(jobs=jobs, repeat=100, machine={"gpus_per_task": 1, "monitor": False})
    urgent = host.sweep()

    def on_cpu():
        return int(Path(f"/proc/{host.daemon.pid}/schedstat").read_text().split()[0]) / 1e9

    def longest_work(*commands):
        """Until the last command has ended. The daemon's own time, since eight slots keep two cores busy."""
        longest = 0
        for command in commands:
            client = host.spawn(*command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            with host.connect() as other, other.makefile("rb") as replies:
                while client.poll() is None:
                    before = on_cpu()
                    other.sendall(b'{"version": 1, "command": "list", "limit": 1}\n')
                    replies.readline()
                    longest = max(longest, on_cpu() - before)
                    time.sleep(0.005)
        return longest

    events = {
        "a start and a timeout": [("run", sweep, "--set", "timeout=15s")],
        "a pause, giving way and a cancel": [
            ("submit", sweep),
            ("run", urgent, "--priority", "high"),
            ("pause",),
            ("resume",),
            ("run", urgent, "--priority", "high"),
            ("cancel", 2),
            ("wait", 2),
        ],
    }
    for name, commands in events.items():
        targets.at_most(f"seconds of work while a client waits, in slots: {name}", longest_work(*commands), 0.25)
    assert sweep.lines("launches")
    targets.at_most("the daemon's peak MiB, in slots", peak_mebibytes(host), 100)


def file_of_zeros(host, targets):
    file = host.root / "zeros.json"
    file.write_text("[[" + "0," * 25_000_000 + "0]]")
    client, peak = host.spawn("import", file), 0
    while client.poll() is None:
        peak = max(peak, resident_pages(host.daemon.pid))
        time.sleep(0.005)
    targets.at_most("memory to read 50 MB of zeros, in sizes of the file", peak * 4096 / file.stat().st_size, 4)


def crowded_zip(host, targets):
    file = host.root / "many.zip"
    with zipfile.ZipFile(file, "w") as archive:
        for n in range(10_001):
            archive.writestr(f"{n}.json", json.dumps({"benchmark": "x", "value": n}))
    targets.at_most("seconds to refuse a zip of 10,001 files", seconds(lambda: host.refusal("import", file)), 1)


def main():
    targets = Targets()
    for part in (large_run, large_run_in_slots, file_of_zeros, crowded_zip):
        with tempfile.TemporaryDirectory() as folder:
            host = Host(Path(folder)).start()
            try:
                part(host, targets)
            finally:
                host.close()
    return targets.missed > 0


sys.exit(main())
