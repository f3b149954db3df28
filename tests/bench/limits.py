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
from support.measuring import Targets, resident_pages, seconds


def longest_stall(host, *command):
    client = host.spawn(*command, stdout=subprocess.DEVNULL)
    stalls = []
    while client.poll() is None:
        stalls.append(seconds(lambda: host.ctl("list")))
    assert client.returncode == 0, client.stderr.read()
    return max(stalls)


def large_run(host, targets):
    host.ctl("pause")
    sweep = host.sweep(jobs=[job("true", matrix={"n": list(range(1000))})], repeat=100)
    for command in [("submit", sweep), ("status", 1), ("cancel", 1)]:
        stall = longest_stall(host, *command, "--json")
        targets.at_most(f"seconds that another client waits during {command[0]} of 100,000 tasks", stall, 0.25)
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{host.daemon.pid}/status").read_text())
    targets.at_most("the daemon's peak MiB", int(peak[1]) / 1024, 100)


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
    for part in (large_run, file_of_zeros, crowded_zip):
        with tempfile.TemporaryDirectory() as folder:
            host = Host(Path(folder)).start()
            try:
                part(host, targets)
            finally:
                host.close()
    return targets.missed > 0


sys.exit(main())
