"""The unpacked tarball beside the native build: the cost of a task, and the time of `status`."""

import contextlib
import sys
import tarfile
import tempfile
from pathlib import Path

from support.host import REPOSITORY, Host
from support.measuring import Targets, medians, quietly, seconds

TASKS = 200


def main(root):
    (tarball,) = (REPOSITORY / "build/package").glob("*.tar.gz")
    with tarfile.open(tarball) as archive:
        archive.extractall(root)
    targets = Targets()
    with contextlib.ExitStack() as stack:
        hosts = {}
        for name, binaries in {
            "native": REPOSITORY / "build/release/bin",
            "portable": next(root.glob("*/bin")),
        }.items():
            (root / name).mkdir()
            hosts[name] = stack.enter_context(contextlib.closing(Host(root / name, binaries))).start()

        def task_ms(host):
            sweep = host.sweep(repeat=TASKS, publish="none")
            return seconds(lambda: host.ctl("run", sweep)) / TASKS * 1000

        def status_ms(host):
            return seconds(lambda: quietly(host.binaries / "sweepctl", "--socket", host.socket, "status")) * 1000

        for measure, repeats in [(task_ms, 11), (status_ms, 300)]:
            times = medians({name: lambda h=host, m=measure: m(h) for name, host in hosts.items()}, repeats)
            print(measure.__name__, {name: round(time, 2) for name, time in times.items()})
            targets.at_most(f"{measure.__name__} over the native build's", times["portable"] / times["native"], 1.2)
    return targets.missed


if __name__ == "__main__":
    # /var/tmp, because fsync costs nothing where /tmp is in memory.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        sys.exit(bool(main(Path(folder))))
