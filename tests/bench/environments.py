"""Set-up time per config, beside uv, asv and the conda loop. Exits 1 if a target is missed.

All configs pin the same large packages, and each a different release of six. Wheels are downloaded first.
"""

import argparse
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from support.host import SYSTEM_PATH, Host
from support.measuring import Targets, medians, quietly, seconds
from support.packages import Repository

PYTHON = "/usr/bin/python3"
SMALL = ["1.10.0", "1.11.0", "1.12.0", "1.13.0", "1.14.0", "1.15.0", "1.16.0", "1.17.0"]


class Contest:
    """Each contender takes a release of six, and returns the seconds until a job could run, and after it."""

    def __init__(self, root, host, shared):
        self.root, self.host, self.shared = root, host, shared
        self.wheels = root / "wheels"
        quietly(
            sys.executable,
            "-m",
            "pip",
            "download",
            "-d",
            self.wheels,
            *shared,
            "pip",
            "wheel",
            "setuptools",
            "asv_runner",
            "build",
            "pympler",
        )
        for version in SMALL:
            quietly(sys.executable, "-m", "pip", "download", "-d", self.wheels, f"six=={version}")
        self.project = Repository(root / "project")
        self.project.commit({"README": ""})
        os.environ.update(UV_CACHE_DIR=str(root / "uv"), PIP_NO_INDEX="1", PIP_FIND_LINKS=str(self.wheels))

    def requirements(self, version):
        file = self.root / f"{version}.txt"
        file.write_text("\n".join(["--no-index", f"-f {self.wheels}", *self.shared, f"six=={version}"]))
        return file

    def sweepd(self, version, script="true", path=None):
        sweep = self.host.sweep(script, {"config": self.requirements(version).read_text()}, env={"python": PYTHON})
        path = path or f"{Path(shutil.which('uv')).parent}:{SYSTEM_PATH}"
        took = seconds(lambda: self.host.run(sweep, env={"PATH": path}))
        return took - self.host.json("status", "last")["tasks"][0]["wall_time"]

    def uv(self, version, *options):
        venv = self.root / "venv"
        install = ["uv", "pip", "install", "--python", venv, "-r", self.requirements(version), *options]
        took = seconds(lambda: (quietly("uv", "venv", "--python", PYTHON, venv), quietly(*install)))
        shutil.rmtree(venv)
        return took

    def uv_with_bytecode(self, version):
        return self.uv(version, "--compile-bytecode")

    def asv(self, version):
        pins = dict(pin.split("==") for pin in [*self.shared, f"six=={version}"])
        settings = {
            "version": 1,
            "project": "p",
            "repo": ".",
            "branches": ["main"],
            "environment_type": "virtualenv",
            "matrix": {"req": {name: [pin] for name, pin in pins.items()}},
        }
        (self.project.path / "asv.conf.json").write_text(json.dumps(settings))
        # On success, `asv setup` exits 1 with the list of its environments.
        return seconds(lambda: quietly("bash", "-c", "asv setup 2>&1 | grep '^\\[<asv'", cwd=self.project.path))

    def conda_loop(self, version):
        loop = """conda create -qy -p "$0" --override-channels -c conda-forge python=$2 pip
                  "$0/bin/pip" install -q -r "$1"; conda env remove -qy -p "$0\""""
        python = "{}.{}".format(*sys.version_info)
        return seconds(lambda: quietly("bash", "-ec", loop, self.root / "conda", self.requirements(version), python))

    def state_mb(self):
        return int(subprocess.check_output(["du", "-sB1", self.host.state]).split()[0]) / 1e6


def after_sync(contender, versions):
    def measure():
        os.sync()  # Or one contender would pay for another's writes.
        return contender(next(versions))

    return measure


def compete(contenders, repeats):
    """Returns the medians for new configs and for an unchanged one."""
    for contender in contenders.values():
        contender(SMALL[0])
    return [
        medians({name: after_sync(contender, iter(versions)) for name, contender in contenders.items()}, repeats)
        for versions in (SMALL[1:], [SMALL[0]] * repeats)
    ]


def once(contest):
    loop = contest.conda_loop(SMALL[0])  # It starts from nothing either way.
    return [{"asv": contest.asv(SMALL[0]), "conda loop": loop} for _ in ("new", "unchanged")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", default="numpy==2.2.6", help="the large shared package, pinned")
    parser.add_argument(
        "--brief", action="store_true", help="for a huge package: 3 repeats; asv and conda once; no pip"
    )
    options = parser.parse_args()
    repeats = 3 if options.brief else 7
    targets = Targets()
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder, contextlib.closing(Host(Path(folder))) as host:
        contest = Contest(Path(folder), host.start(), [options.large, "pytest==8.3.4", "pytest-benchmark==5.1.0"])
        module = options.large.split("==")[0]
        contest.sweepd(
            SMALL[0], f"python -v -c 'import {module}' 2>&1 | grep '/{module}/__pycache__/__init__.*pyc matches'"
        )
        before = contest.state_mb()
        new, unchanged = compete(
            {"sweepd": contest.sweepd, "uv with bytecode": contest.uv_with_bytecode, "uv without": contest.uv}, repeats
        )
        disk = (contest.state_mb() - before) / repeats
        slow = {
            "sweepd with pip": lambda version: contest.sweepd(version, path=SYSTEM_PATH),
            "asv": contest.asv,
            "conda loop": contest.conda_loop,
        }
        for figures, more in zip((new, unchanged), once(contest) if options.brief else compete(slow, 3), strict=True):
            figures.update(more)
    for name in new:
        print(f"{name:18} new {new[name]:7.3f} s   unchanged {unchanged[name]:7.3f} s")
    targets.at_most("unchanged, over uv without bytecode", unchanged["sweepd"] / unchanged["uv without"], 1)
    targets.at_most("unchanged, over the conda loop", unchanged["sweepd"] / unchanged["conda loop"], 0.01)
    targets.at_most("new, over uv with bytecode", new["sweepd"] / new["uv with bytecode"], 0.4)
    targets.at_most("new disk for a new config, MB", disk, 10)
    return 1 if targets.missed else 0


if __name__ == "__main__":
    sys.exit(main())
