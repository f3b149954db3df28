"""The state directory and the sweep are ext4 on a loop device. The cut is ext4's own shutdown without a flush of its
journal, as the kernel's file system tests use: what had not reached the device is gone."""

import contextlib
import fcntl
import json
import os
import random
import shutil
import struct
import subprocess
import threading
import time
from pathlib import Path

import pytest

from support import services
from support.host import RESULT, Host, is_alive, states, wait_until, write_files
from support.packages import Repository
from support.services import AWS_KEYS

SHUT_DOWN, WITHOUT_FLUSH = 0x8004587D, 2


class Cut(Exception):
    pass


class Bucket(services.Server):
    def __init__(self):
        super().__init__()
        self.objects = {}

    def accept(self, request):
        if request.command == "HEAD":
            return 200, b"", {"x-amz-meta-sweepd-part": self.objects[request.route]}
        if request.route in self.objects:
            return (412,)
        self.objects[request.route] = request.headers["x-amz-meta-sweepd-part"]
        return (200,)


class HostOnImage(Host):
    """Its daemon is the first process of a namespace, so that all it has started ends with it."""

    def __init__(self, root, bucket):
        super().__init__(root, uploads={"results": {"type": "v3", "bucket": "results", "endpoint": bucket.url}})
        self.image, self.disk, self.state = root / "image", root / "disk", root / "disk/state"
        self.disk.mkdir()
        with self.image.open("wb") as image:
            image.truncate(256 << 20)
        subprocess.run([shutil.which("mkfs.ext4", path="/usr/sbin:/sbin") or "mkfs.ext4", "-q", self.image], check=True)
        self.has_power = False

    def daemon_command(self):
        return ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", *super().daemon_command()]

    def power_on(self):
        subprocess.run(["mount", "-o", "loop", self.image, self.disk], check=True)
        self.has_power = True
        self.start(env=AWS_KEYS)

    def cut_power(self):
        self.has_power = False
        disk = os.open(self.disk, os.O_RDONLY)
        fcntl.ioctl(disk, SHUT_DOWN, struct.pack("I", WITHOUT_FLUSH))
        os.close(disk)
        inside = Path(f"/proc/{self.daemon.pid}/task/{self.daemon.pid}/children").read_text().split()
        self.kill()
        wait_until(lambda: not any(map(is_alive, inside)), "the daemon's end")
        wait_until(lambda: subprocess.run(["umount", self.disk], capture_output=True).returncode == 0, "the image")
        wait_until(
            lambda: not subprocess.check_output(["losetup", "-j", self.image], env={"PATH": "/usr/sbin:/sbin"}),
            "the device",
        )

    def answer(self, *arguments, **options):
        """What a user has seen before the cut."""
        client = self.spawn(*arguments[:1], "--json", *arguments[1:], **options)
        try:
            while self.has_power:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    out, err = client.communicate(timeout=0.02)
                    if self.has_power:
                        assert client.returncode == 0, err
                        return json.loads(out)
            raise Cut
        finally:
            client.kill()
            client.communicate()


def contents_of(host, run):
    """All that a finished run has to show."""
    view = host.answer("status", run)
    folders = [Path(folder) for folder in [view["published"], *(task["output"] for task in view["tasks"])] if folder]
    try:
        files = {path: path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()}
    except OSError:
        files = None
    logs = [] if view["sweep"] == "imported" else host.answer("logs", run)
    return {"states": states(view), "files": files, "results": host.answer("results", run), "logs": logs}


class User:
    """Keeps what sweepd has acknowledged."""

    def __init__(self, host):
        self.host = host
        self.repository = Repository(host.root / "project")
        self.repository.commit({"edit": "0"})
        self.sweep = host.sweep(f"echo measuring; {RESULT}", name="disk/nightly", repeat=2)
        subprocess.run(["sync", "--file-system", host.disk], check=True)
        self.queued, self.finished, self.edits = [], {}, 0

    def finish(self, run):
        self.queued.append(run)
        self.host.answer("wait", run)
        self.finished[run] = contents_of(self.host, run)

    def ab(self):
        self.edits += 1
        write_files(self.repository.path, {"edit": str(self.edits), "new/file": "untracked"})
        self.same_ab()

    def same_ab(self):
        # `ab` stays until its run ends, so the queue shows when that was accepted.
        known = {run["id"] for run in self.host.answer("list")}
        words = ["ab", "main", "--rounds", 1, "--env", "none", "--key", time.time(), "--", "cat", "edit"]
        client = self.host.spawn(*words, cwd=self.repository.path)
        try:
            new = wait_until(lambda: {run["id"] for run in self.host.answer("list")} - known, "the run of ab")
        finally:
            client.kill()
            client.communicate()
        self.finish(new.pop())
        assert any(entry["text"] == str(self.edits) for entry in self.finished[self.queued[-1]]["logs"])

    def upload(self):
        self.finish(self.host.answer("submit", self.sweep, "--upload")["id"])

    def bring_in(self):
        write_files(self.host.root, {"files/a.json": '{"benchmark": "x", "value": 3}'})
        self.finish(self.host.answer("import", "files")["id"])


@pytest.fixture
def on_image(root_only, folder):
    with Bucket() as bucket:
        host = HostOnImage(folder, bucket)
        try:
            host.power_on()
        except subprocess.CalledProcessError:
            pytest.skip("cannot mount an image")
        try:
            yield host, bucket
        finally:
            if host.daemon:
                host.cut_power()


def test_what_was_acknowledged_survives_a_power_cut(on_image, pytestconfig):
    host, bucket = on_image
    user = User(host)
    chance = random.Random(pytestconfig.getoption("seed"))
    actions = [user.ab, user.upload, user.bring_in]
    durations = {}
    for action in actions:
        started = time.monotonic()
        action()
        durations[action] = time.monotonic() - started
    for number in range(pytestconfig.getoption("cuts")):
        action = actions[number % len(actions)]
        cut = threading.Timer(chance.uniform(0, 1.2) * durations[action], host.cut_power)
        cut.start()
        with contextlib.suppress(Cut):
            action()
        cut.join()
        host.power_on()
        wait_until(
            lambda: not (queue := host.json("status"))["queue"] and not queue["outbox"], "the work that was cut off"
        )
        runs = {run["id"]: run for run in host.json("list", "--limit", 1000)}
        assert set(user.queued) <= set(runs), number
        for run in runs.values():
            assert run["state"] == "succeeded", f"cut {number}: {host.ctl('logs', run['id']).stdout}"
        for run in list(user.finished)[-4:]:
            assert contents_of(host, run) == user.finished[run], number
        # Each of the sweep's two tasks is sent once.
        assert len(bucket.objects) == 2 * sum(run["sweep"] == "nightly" for run in runs.values()), number
        user.same_ab() if action == user.ab else action()
    for run, contents in user.finished.items():
        assert contents["files"] and contents_of(host, run) == contents
    assert host.sql("PRAGMA integrity_check") == [("ok",)]
