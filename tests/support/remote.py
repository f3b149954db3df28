"""A real sshd on loopback, whose user sees neither the laptop's files nor this checkout, and a wire to it."""

import contextlib
import os
import shutil
import socket
import subprocess
import threading

import pytest

from support.host import BIN, LENT_TOOLS, REPOSITORY, SYSTEM_PATH, Host, copy_programs, wait_until, write_files
from support.services import free_port

SSHD = REPOSITORY / "build/tools/openssh-server/usr/sbin/sshd"
USER, UID = "bench", 61234
# In its own namespaces, so that all that it starts ends with it.
ENTER = """cp "$1" "$2/sshd"; mount --bind "$2/passwd" /etc/passwd; mount -t tmpfs tmpfs /run; mkdir /run/sshd
for hidden in "$3" "$4"; do mount -t tmpfs tmpfs "$hidden"; done
cd /; exec "$2/sshd" -D -e -f "$2/sshd_config\""""


class Wire:
    """Passes connections on, counts their bytes, and cuts them."""

    def __init__(self, port):
        self.target = port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.open = []
        self.reset()
        threading.Thread(target=self.accept, daemon=True).start()

    def reset(self, **limits):
        """It cuts at `up` bytes from the laptop, or at `down` to it."""
        self.counts = {"up": 0, "down": 0}
        self.limits = limits

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self.listener.accept()
                far = socket.create_connection(("127.0.0.1", self.target))
                self.open += [near, far]
                for source, sink, way in ((near, far, "up"), (far, near, "down")):
                    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self.carry, args=(source, sink, way), daemon=True).start()

    def carry(self, source, sink, way):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                self.counts[way] += len(data)
                if self.counts[way] > self.limits.get(way, float("inf")):
                    return self.cut()
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def cut(self):
        for end in self.open:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.cut()
        for end in [self.listener, *self.open]:
            end.close()


class Laptop(Host):
    """Its commands go to `box`. It has no daemon."""

    def __init__(self, root, far, binaries=BIN):
        super().__init__(root, binaries)
        self.far = far
        self.home = far / "home"
        self.tools = far / "tools"

    def spawn(self, *arguments, **options):
        return super().spawn("--on", "box", *arguments, **options)

    def install(self):
        (self.tools / "sweepctl").symlink_to(copy_programs(self.far) / "sweepctl")

    def add_tool(self, name, script):
        write_files(self.tools, {name: f"#!/bin/sh\n{script}\n"})
        (self.tools / name).chmod(0o755)

    def copy_of(self, path):
        (root,) = (one for one in (self.home / ".cache/sweepd/laptops").iterdir() if one.is_dir())
        return root / os.path.relpath(path, "/")


def is_listening(port):
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@contextlib.contextmanager
def laptop_and_box(folder):
    if os.geteuid() != 0 or not SSHD.exists() or LENT_TOOLS.exists():
        pytest.skip("needs root, Debian's own tools, and the sshd that scripts/test unpacks")
    near, far, port = folder / "laptop", folder / "box", free_port()
    for path in (near / "bin", far / "tools", far / "home"):
        path.mkdir(parents=True)
    for key in (far / "host_key", near / "key"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    laptop = Laptop(near, far)
    laptop.wire = Wire(port)
    server = {
        "ListenAddress": f"127.0.0.1:{port}",
        "HostKey": far / "host_key",
        "AuthorizedKeysFile": far / "authorized",
        "StrictModes": "no",
        "PidFile": "none",
        "SetEnv": f"PATH={laptop.tools}:{SYSTEM_PATH} THE_HOSTS=own",
    }
    client = {"HostName": "127.0.0.1", "Port": laptop.wire.port, "User": USER, "IdentityFile": near / "key"}
    client |= {"BatchMode": "yes", "StrictHostKeyChecking": "no", "UserKnownHostsFile": os.devnull, "LogLevel": "ERROR"}
    users = ["root:x:0:0::/:/bin/sh", "sshd:x:61233:65534::/run/sshd:/bin/false"]
    files = {
        "sshd_config": "".join(f"{key} {value}\n" for key, value in server.items()),
        "authorized": (near / "key.pub").read_text(),
        "passwd": "\n".join([*users, f"{USER}:x:{UID}:{UID}::{laptop.home}:/bin/bash\n"]),
        "home/.bashrc": "echo Welcome to the box",
        "home/.config/sweepd/sweepd.yaml": laptop.file.read_text().replace(str(near), str(laptop.home)),
    }
    write_files(far, files)
    for path in [laptop.home, *laptop.home.rglob("*")]:
        os.chown(path, UID, UID)
    # ssh finds a user's config by their account, and not by HOME.
    config = "Host box\n" + "".join(f"  {key} {value}\n" for key, value in client.items())
    write_files(near, {"ssh_config": config, "bin/ssh": f'#!/bin/sh\nexec /usr/bin/ssh -F {near}/ssh_config "$@"\n'})
    (near / "bin/ssh").chmod(0o755)
    laptop.environment["PATH"] = f"{near}/bin:{SYSTEM_PATH}"
    namespaces = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    with (folder / "sshd.log").open("w") as log:
        sshd = subprocess.Popen([*namespaces, "sh", "-ec", ENTER, "sh", SSHD, far, near, REPOSITORY], stderr=log)
    try:
        wait_until(lambda: is_listening(port), "sshd")
        yield laptop
    finally:
        laptop.wire.close()
        sshd.kill()
        sshd.wait()
        # The namespace's processes die a moment later, and may still be writing.
        wait_until(lambda: shutil.rmtree(far, ignore_errors=True) or not far.exists(), "the box to go")
