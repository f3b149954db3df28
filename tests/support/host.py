"""A real sweepd in a temporary folder, for the end-to-end tests and the benchmarks."""

import contextlib
import itertools
import json
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import yaml

REPOSITORY = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("SWEEPD_BIN", REPOSITORY / "build/release/bin")).resolve()
# Where the stand-ins and the simulators were built. An unpacked tarball has none.
BUILD = BIN.parent if (BIN.parent / "CMakeCache.txt").exists() else REPOSITORY / "build/release"
SHARED_DATA = REPOSITORY.parent / "shared/data"
# scripts/test puts there what this host lacks.
LENT_TOOLS = REPOSITORY / "build/tools/lent"
SYSTEM_PATH = f"{LENT_TOOLS}:/usr/bin:/bin" if LENT_TOOLS.exists() else "/usr/bin:/bin"
SYSTEM_PYTHON = os.path.realpath(shutil.which("python3", path=SYSTEM_PATH) or sys.executable)
PATIENCE = 60
# Shell that blocks until the test calls Sweep.release().
BLOCK = 'touch "$SWEEP_DIR/blocked"; until [ -e "$SWEEP_DIR/go" ]; do sleep 0.02; done'
TRACE = '>> "$SWEEP_DIR/trace"'
RESULT = """echo '{"benchmark": "x", "value": 1}' > "$SWEEP_OUTPUT/r.json\""""


def copy_programs(folder):
    """For other users, who may not be able to reach the checkout. Returns the copy's bin folder."""
    for part in ["bin"] if BIN.parent == BUILD else ["bin", "lib", "libexec"]:
        shutil.copytree(BIN.parent / part, folder / "programs" / part, ignore=shutil.ignore_patterns("fuzz_*"))
    return folder / "programs/bin"


def wait_until(condition, what="a condition"):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def unwrapped(output):
    """Joins each line that was too long for the screen, as where it breaks depends on paths and figures."""
    return re.sub(r"\n +", " ", output)


def states(run):
    return [task["state"] for task in run["tasks"]]


def job(run, name="bench", **keys):
    return {"name": name, "run": run, **keys}


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


class Sweep:
    def __init__(self, path):
        self.path = path

    def __fspath__(self):
        return str(self.path)

    def __truediv__(self, name):
        return self.path / name

    def write(self, files):
        write_files(self.path, files)

    def lines(self, name="trace"):
        return (self / name).read_text().splitlines() if (self / name).exists() else []

    def await_block(self):
        wait_until((self / "blocked").exists, "the job to block")

    def await_number(self, name):
        return int(wait_until(lambda: self.lines(name), name)[0])

    def release(self):
        (self / "go").touch()


class Host:
    def __init__(self, root, binaries=BIN, **settings):
        self.root = root
        self.binaries = binaries
        self.state = root / "state"
        self.socket = root / "socket"
        self.file = root / "host.yaml"
        self.log = root / "daemon.log"
        self.environment = {"PATH": SYSTEM_PATH, "HOME": str(root), "LANG": "C.UTF-8", "PIP_CONFIG_FILE": os.devnull}
        self.daemon = None
        self._numbers = itertools.count(1)
        self.configure(**settings)

    def configure(self, limits=None, paths=None, **settings):
        settings["limits"] = {"min_free_disk": "1MiB", **(limits or {})}
        # Unless a test brings its own, there is nothing to tune and no GPU.
        nothing = {"sysfs": str(self.root / "no-sysfs"), "nvidia_smi": str(self.root / "no-nvidia-smi")}
        settings["paths"] = {"lock": str(self.root / "host.lock"), **nothing, **(paths or {})}
        self.file.write_text(yaml.safe_dump(settings))
        if self.daemon:
            self.reload()
        return self

    def reload(self, expecting="reloaded the host file"):
        seen = self.log.read_text().count(expecting)
        self.daemon.send_signal(signal.SIGHUP)
        wait_until(lambda: self.log.read_text().count(expecting) > seen, expecting)

    def daemon_command(self):
        return [self.binaries / "sweepd", "--config", self.file, "--state-dir", self.state, "--socket", self.socket]

    def start(self, env=None, **options):
        with self.log.open("ab") as log:
            self.daemon = subprocess.Popen(
                self.daemon_command(), stderr=log, env={"PATH": SYSTEM_PATH, **(env or {})}, **options
            )
        wait_until(self._is_up, "the daemon")
        return self

    def _is_up(self):
        assert self.daemon.poll() is None, self.log.read_text()
        with contextlib.suppress(OSError), self.connect() as connection:
            connection.sendall(b"\n")
            return bool(connection.recv(4096))
        return False

    def kill(self, how=signal.SIGKILL):
        self.daemon.send_signal(how)
        status = self.daemon.wait()
        self.daemon = None
        return status

    def restart(self, how=signal.SIGKILL):
        self.kill(how)
        self.start()

    def close(self):
        """Ends whatever a failed test left running, and fails on any report of a sanitizer."""
        if not self.daemon and self.state.exists() and self.open_supervisors():
            self.start()
        if self.daemon:
            for run in self.json("status")["queue"]:
                self.ctl("cancel", run["id"])
                self.ctl("wait", run["id"], expect=None)
            assert self.kill(signal.SIGTERM) == 0, self.log.read_text()
        for log in [self.log, *self.state.glob("runs/*/steps/*/log")]:
            text = log.read_text(errors="replace") if log.exists() else ""
            assert "Sanitizer" not in text and "runtime error:" not in text, text

    def connect(self):
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(PATIENCE)
        try:
            connection.connect(str(self.socket))
        except OSError:
            connection.close()
            raise
        return connection

    def spawn(self, *arguments, env=None, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": self.root, "text": True, **options}
        words = [os.fspath(word) if isinstance(word, os.PathLike) else str(word) for word in arguments]
        variables = {"SWEEPD_SOCKET": str(self.socket), **self.environment, **(env or {})}
        return subprocess.Popen([self.binaries / "sweepctl", *words], env=variables, **options)

    def ctl(self, *arguments, expect=0, **options):
        client = self.spawn(*arguments, **options)
        try:
            out, err = client.communicate(timeout=4 * PATIENCE)
        finally:
            client.kill()
        assert expect in (None, client.returncode), f"exit {client.returncode}\n{out}\n{err}"
        return subprocess.CompletedProcess(arguments, client.returncode, out, err)

    def json(self, *arguments, **options):
        return json.loads(self.ctl(*arguments, "--json", **options).stdout)

    def run(self, sweep, *arguments, **options):
        return self.json("run", sweep, *arguments, **options)

    def submit(self, sweep, *arguments, **options):
        return self.json("submit", sweep, *arguments, **options)["id"]

    def wait(self, run, **options):
        return self.json("wait", run, **options)

    def refusal(self, *arguments, **options):
        """The message for bad input, which must have queued nothing."""
        before = self.json("list")
        message = self.ctl(*arguments, expect=2, **options).stderr
        assert self.json("list") == before
        return message

    def await_hold(self, part):
        return wait_until(lambda: part in (held := self.json("status")["held"] or "") and held, f"a hold for {part}")

    def sweep(self, run="true", configs=None, files=None, name=None, entries=None, **settings):
        """Without `env`, jobs run on the bare host. `configs` maps names to requirements, or is a list of names.

        `entries` are those under `configs:` in sweep.yaml.
        """
        if entries is not None:
            settings["configs"] = entries
        sweep = Sweep(self.root / (name or f"sweep{next(self._numbers)}"))
        settings = {"env": {"backend": "none"}, "jobs": [job(run)], **settings}
        texts = configs if isinstance(configs, dict) else dict.fromkeys(configs or [], "")
        sweep.write({"sweep.yaml": yaml.safe_dump(settings, sort_keys=False), **(files or {})})
        sweep.write({f"configs/{key}" + ("" if key.endswith(".yml") else ".txt"): text for key, text in texts.items()})
        return sweep

    def sql(self, query):
        with contextlib.closing(sqlite3.connect(f"file:{self.state}/sweepd.db?mode=ro", uri=True)) as database:
            return database.execute(query).fetchall()

    def open_supervisors(self):
        """The pids of this daemon's living supervisors, oldest first."""
        pids = []
        for lock in sorted(self.state.glob("runs/*/steps/*/lock"), key=lambda path: int(path.parent.name)):
            with contextlib.suppress(ValueError, OSError):
                pid = json.loads(lock.read_text())["supervisor"]["pid"]
                if str(lock.parent).encode() in Path(f"/proc/{pid}/cmdline").read_bytes():
                    pids.append(pid)
        return pids

    def files_holding(self, secret, *folders):
        paths = [self.log, *(path for folder in (self.state, *folders) for path in folder.rglob("*"))]
        return [p for p in paths if p.is_file() and not p.is_symlink() and secret.encode() in p.read_bytes()]
