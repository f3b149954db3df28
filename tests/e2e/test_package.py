"""What scripts/package makes. tests/systemd/container.sh tries both under real systemd."""

import contextlib
import fcntl
import functools
import hashlib
import http.server
import json
import os
import re
import shutil
import signal
import ssl
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from support.host import BIN, REPOSITORY, RESULT, SYSTEM_PATH, copy_programs, write_files
from support.packages import Repository, make_wheel

pytestmark = pytest.mark.skipif("SWEEPD_PACKAGES" not in os.environ, reason="run 'scripts/test portable'")
TREE = BIN.parent
GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "libresolv.so.2", "libutil.so.1"}
GLIBC.add("ld-linux-x86-64.so.2")


def packaged(pattern):
    (path,) = Path(os.environ["SWEEPD_PACKAGES"]).resolve().glob(pattern)
    return path


def output_of(*command, **options):
    result = subprocess.run(command, text=True, capture_output=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_programs_need_only_glibc_2_28_and_what_is_bundled():
    libraries = {path.name: path for path in (TREE / "lib/sweepd").iterdir()}
    programs = [*BIN.iterdir(), *(TREE / "libexec/sweepd").iterdir()]
    assert len(programs) == 7 and not libraries.keys() & GLIBC
    for path in [*programs, *libraries.values()]:
        headers = output_of("readelf", "--dynamic", "--version-info", "--wide", path)
        needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", headers))
        assert needed <= GLIBC | libraries.keys(), path
        assert max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", headers)), default=0) <= 28, path
        search = re.findall(r"\(RPATH\).*\[(.*)\]", headers)
        folders = {
            Path(one.replace("$ORIGIN", str(path.parent))).resolve() for one in ":".join(search).split(":") if one
        }
        assert folders <= {TREE / "lib/sweepd"} and (folders or needed <= GLIBC), path
        assert str(REPOSITORY / "build/tools").encode() not in path.read_bytes(), path
    # A static glibc would know users only from /etc/passwd.
    assert re.search(r"UND getpwuid\w*@GLIBC", output_of("readelf", "--dyn-syms", "--wide", BIN / "sweepd"))


def test_what_is_bundled_has_its_licence():
    licences = TREE / "share/doc/sweepd/licences"
    for name in ("libcurl", "openssl", "libarchive", "re2", "yaml-cpp", "libstdcxx", "libboost-headers", "cli11"):
        assert any(path.stat().st_size > 500 for path in (licences / name).rglob("*") if path.is_file()), name


def test_a_burst_of_clients_waits_for_a_busy_daemon(host):
    if int(Path("/proc/sys/net/core/somaxconn").read_text()) < 300:
        pytest.skip("this kernel queues too few connections")
    with contextlib.ExitStack() as burst:
        host.daemon.send_signal(signal.SIGSTOP)
        try:
            clients = [burst.enter_context(host.connect()) for _ in range(300)]
        finally:
            host.daemon.send_signal(signal.SIGCONT)
        clients[-1].sendall(b'{"version": 1, "command": "list"}\n')
        assert "result" in json.loads(clients[-1].recv(4096))


def minimal_root(release):
    """Kept, as it takes a minute to make. The starter sweep needs Python, and ab git."""
    root = REPOSITORY / "build/roots" / release
    root.parent.mkdir(exist_ok=True)
    with root.with_suffix(".lock").open("w") as lock:
        # Tests that run side by side share a root.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (root / ".complete").exists() or not (root / "usr/bin/git").exists():
            shutil.rmtree(root, ignore_errors=True)
            mirrors = output_of("apt-get", "indextargets", "--format", "$(REPO_URI)").split()
            mirror = next(one for one in mirrors if "security" not in one)
            options = ["--variant=minbase", "--include=python3-venv,git"]
            output_of("unshare", "--mount", "debootstrap", *options, release, root, mirror)
            (root / ".complete").touch()
    return root


@pytest.fixture
def home(root_only, folder):
    """Of the user in a minimal root, with the tarball in it."""
    if not shutil.which("debootstrap"):
        pytest.skip("debootstrap is not installed")
    (folder / "home/any folder").mkdir(parents=True)
    shutil.copy(packaged("*.tar.gz"), folder / "home/any folder/t.tar.gz")
    return folder / "home"


def run_in_root(root, home, steps):
    for path in [home, *home.rglob("*")]:
        shutil.chown(path, "nobody")
    unpack = 'cd "any folder"; tar xzf t.tar.gz; PATH=$(echo "$PWD"/sweepd-*/bin):$PATH; cd; '
    unpack = "" if list(home.glob("*.whl")) else unpack
    enter = """mount -t proc proc "$0/proc"; mount --bind "$1" "$0/home"; mount -t tmpfs tmpfs "$0/tmp"
        exec chroot --userspec=nobody:nogroup "$0" env -i HOME=/home PATH=/usr/bin:/bin bash -ec "cd; $2\""""
    return output_of("unshare", "--mount", "--pid", "--fork", "sh", "-ec", enter, root, home, unpack + steps)


@pytest.mark.parametrize("release", ["bullseye", "trixie"])
@pytest.mark.registry
def test_the_tarball_runs_the_starter_sweep_in_a_minimal_root(home, release):
    root = minimal_root(release)
    assert not [path for name in ("yaml-cpp", "curl", "re2", "archive") for path in root.glob(f"usr/**/lib{name}.so*")]
    steps = "sweepctl init s >&2; sweepctl run s --set repeat=4 >&2; sweepctl status 1 --json"
    run = json.loads(run_in_root(root, home, steps))
    assert (run["state"], run["user"], run["tasks_done"]) == ("succeeded", "nobody", 8)


def test_auditwheel_gives_the_wheel_the_tag_that_it_has():
    wheel = packaged("*.whl")
    verdict = " ".join(output_of(sys.executable, "-m", "auditwheel", "show", wheel).split())
    oldest = re.search(r'consistent with the following platform tag: "manylinux_2_(\d+)_', verdict)
    assert oldest and int(oldest[1]) <= 28 and "-manylinux_2_28_" in wheel.name, verdict


@pytest.mark.parametrize(
    ("release", "install"),
    [
        ("bullseye", "python3 -m venv v; v/bin/pip install -q --no-index *.whl; PATH=$PWD/v/bin:$PATH"),
        ("trixie", "./uv tool install -q --offline ./*.whl; PATH=$HOME/.local/bin:$PATH"),
    ],
)
@pytest.mark.registry
def test_the_wheel_runs_ab_in_a_minimal_root(home, release, install):
    for path in (packaged("*.whl"), shutil.which("uv")):
        shutil.copy(path, home)
    project = Repository(home / "project")
    project.commit({"bench": RESULT.replace("1}", "1.0012}")})
    write_files(project.path, {"bench": RESULT.replace("1}", "2.0012}")})
    steps = f"{install}; cd project; sweepctl ab main --json -- sh bench; cd; sweepctl export 1 --bundle b >&2"
    run = json.loads(run_in_root(minimal_root(release), home, steps))
    assert (run["user"], run["gate"]["state"]) == ("nobody", "failed") and (home / "b").exists()


@pytest.mark.registry
def test_a_python_whose_pip_is_too_old_gets_a_newer_one_to_resolve_with(home, index):
    for wheels in ("with-pip", "without-pip"):
        make_wheel(home / "s" / wheels, "widget", "1.0")
    for place in (home / "s/with-pip", index.folder):
        shutil.copy(max(Path("/usr/share/python-wheels").glob("pip-*.whl")), place)
    script = "python -c 'import pip, widget; print(pip.__version__[:3], widget.VALUE)' > $SWEEP_CONFIG.seen"
    files = {
        "sweep.yaml": json.dumps({"jobs": [{"name": "bench", "run": script}]}),
        "configs/offline.txt": "--no-index\n--find-links with-pip\nwidget",
        "configs/own-index.txt": "--index-url file:///tmp\n--find-links without-pip\nwidget",
        "configs/stranded.txt": "--no-index\n--find-links without-pip\nwidget",
    }
    write_files(home / "s", files)
    steps = f"PIP_INDEX_URL={index.url} sweepctl run s --json || true"
    run = json.loads(run_in_root(minimal_root("bullseye"), home, steps))
    assert {path.stem: path.read_text() for path in home.glob("s/*.seen")} == {
        "offline": "20. 1.0\n",
        "own-index": "20. 1.0\n",
    }
    assert "put a wheel of pip 22.2" in run["tasks"][-1]["reason"]


class Accepting(http.server.BaseHTTPRequestHandler):
    def do_PUT(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()


def serve(server):
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    return server


@pytest.mark.parametrize("bundle", ["ssl/certs/ca-certificates.crt", "pki/tls/certs/ca-bundle.crt", None])
def test_tls_finds_the_certificates_of_debian_and_of_red_hat(root_only, new_host, folder, bundle):
    pem, etc = folder / "server.pem", folder / "etc"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    output_of(
        "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", folder / "key", "-out", pem, *subject
    )
    (etc / (bundle or "x")).parent.mkdir(parents=True)
    shutil.copy(pem, etc / (bundle or "x"))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, folder / "key")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Accepting) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        target = {"type": "v3", "bucket": "b", "endpoint": f"https://127.0.0.1:{serve(server).server_port}"}
        host = new_host(binaries=copy_programs(folder), uploads={"there": target})
        plain = host.daemon_command()
        host.daemon_command = lambda: ["unshare", "-m", "sh", "-c", 'mount --bind "$0" /etc; exec "$@"', etc, *plain]
        host.start().run(host.sweep(RESULT))
        keys = {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b"}
        reply = host.ctl("upload", 1, env=keys, expect=0 if bundle else 1)
        assert ("delivered" if bundle else "cert") in reply.stdout + reply.stderr
        server.shutdown()


def test_the_debian_package_has_its_parts_and_needs_no_library():
    package = packaged("*.deb")
    listing = output_of("dpkg-deb", "--contents", package)
    for part in (
        "usr/bin/sweepctl",
        "usr/libexec/sweepd/sweepd-worker",
        "usr/lib/sweepd/libcurl",
        "etc/sweepd/sweepd.yaml",
    ):
        assert f" ./{part}" in listing
    assert "system/sweepd.service" in listing and all(" root/root " in line for line in listing.splitlines())
    assert re.findall(r"\blib\S+", output_of("dpkg-deb", "--field", package, "Depends")) == ["libc6"]


def test_the_script_installs_a_working_copy_and_keeps_the_host_file(folder, new_host):
    install = functools.partial(output_of, TREE / "install-service.sh", env={"DESTDIR": folder, "PATH": SYSTEM_PATH})
    install()
    host = new_host(binaries=folder / "usr/local/bin").start()
    (folder / "etc/sweepd/sweepd.yaml").write_text("# mine")
    install()
    assert host.run(host.sweep())["state"] == "succeeded"
    assert (folder / "etc/sweepd/sweepd.yaml").read_text() == "# mine"
    assert "ExecStart=/usr/local/bin/sweepd" in (folder / "usr/local/lib/systemd/system/sweepd.service").read_text()


def test_the_action_takes_the_tarball_of_its_release_and_checks_it(folder):
    tarball = packaged("*.tar.gz")
    version = tarball.name.split("-")[1]
    release = folder / f"acme/sweepd/releases/download/v{version}"
    release.mkdir(parents=True)
    (release / tarball.name).symlink_to(tarball)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    script = REPOSITORY / ".github/actions/sweep/install.sh"
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        variables = {"PATH": SYSTEM_PATH, "RUNNER_TEMP": folder, "GITHUB_PATH": folder / "path"}
        variables |= {"GITHUB_SERVER_URL": f"http://127.0.0.1:{serve(server).server_port}"}
        checksum = hashlib.sha256(tarball.read_bytes()).hexdigest()
        output_of(script, env={**variables, "ACTION_REPOSITORY": "acme/sweepd", "INPUT_SHA256": checksum})
        server.shutdown()
    assert output_of(Path((folder / "path").read_text().strip(), "sweepctl"), "--version") == f"sweepctl {version}\n"
    wrong = subprocess.run(
        script, env={**variables, "INPUT_TARBALL": tarball, "INPUT_SHA256": "0"}, capture_output=True
    )
    assert wrong.returncode == 1 and b"checksum" in wrong.stderr
