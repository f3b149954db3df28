"""Wheels, conda packages, indexes and repositories that tests make for themselves, so that they need no network."""

import base64
import contextlib
import functools
import hashlib
import http.server
import io
import json
import os
import subprocess
import tarfile
import threading
import urllib.parse
import zipfile

from support.host import write_files


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def wheel_files(name, version, value=None, requires=(), files=None):
    """The module `name` has VALUE, by default the version, and a script of that name prints its interpreter."""
    info = f"{name}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nProvides-Extra: dev\n"
    content = {
        f"{name}/__init__.py": f"import sys\nVALUE = {value or version!r}\ndef main():\n    print(sys.executable)\n",
        **(files or {}),
        f"{info}/METADATA": metadata + "".join(f"Requires-Dist: {requirement}\n" for requirement in requires),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nGenerator: tests\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
    }
    content = {path: data if isinstance(data, bytes) else data.encode() for path, data in content.items()}
    digests = {path: base64.urlsafe_b64encode(hashlib.sha256(data).digest()) for path, data in content.items()}
    record = "".join(f"{path},sha256={digests[path].decode().rstrip('=')},{len(content[path])}\n" for path in content)
    return {**content, f"{info}/RECORD": f"{record}{info}/RECORD,,\n".encode()}


def make_wheel(folder, name, version, **options):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for member, data in wheel_files(name, version, **options).items():
            wheel.writestr(member, data)
    return path


# What pip needs to reach the real index.
NETWORK = {
    name: value for name, value in os.environ.items() if name.startswith(("PIP_", "SSL_")) or "proxy" in name.lower()
}
# An in-tree build back end, so that building a project needs no setuptools from an index.
BACKEND = """
import os, pathlib, zipfile
def build(folder, files):
    files.update({{
        "{name}-1.0.dist-info/METADATA": "Metadata-Version: 2.1\\nName: {name}\\nVersion: 1.0\\n{extra}",
        "{name}-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n"}})
    files["{name}-1.0.dist-info/RECORD"] = "".join(f"{{n}},,\\n" for n in [*files, "{name}-1.0.dist-info/RECORD"])
    with zipfile.ZipFile(os.path.join(folder, "{name}-1.0-py3-none-any.whl"), "w") as wheel:
        for member, text in files.items():
            wheel.writestr(member, text)
    return "{name}-1.0-py3-none-any.whl"
def build_wheel(folder, config_settings=None, metadata_directory=None):
    return build(folder, {{"{name}.py": pathlib.Path("{name}.py").read_text()}})
def build_editable(folder, config_settings=None, metadata_directory=None):
    return build(folder, {{"{name}.pth": os.getcwd()}})
"""


def project_files(name, value, dev_extra=None):
    extra = f"Provides-Extra: dev\\nRequires-Dist: {dev_extra}; extra == 'dev'\\n" if dev_extra else ""
    return {
        "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
        "backend.py": BACKEND.format(name=name, extra=extra),
        f"{name}.py": f"VALUE = {value!r}\n",
    }


def make_conda_package(channel, name, version, more_files=None):
    """A noarch package with a program that prints its version and prefix, and a script for activation."""
    placeholder = "/opt/anaconda1anaconda2anaconda3"
    files = {
        f"bin/{name}": f"#!/bin/sh\necho {version} {placeholder}\n",
        f"share/{name}.txt": "as packed\n",
        f"etc/conda/activate.d/{name}.sh": f"export ACTIVATED={name}\n",
        **(more_files or {}),
    }
    paths = [
        {
            "_path": path,
            "path_type": "hardlink",
            "sha256": hashlib.sha256(text.encode()).hexdigest(),
            "size_in_bytes": len(text),
            **({"prefix_placeholder": placeholder, "file_mode": "text"} if placeholder in text else {}),
        }
        for path, text in files.items()
    ]
    index = {
        "name": name,
        "version": version,
        "build": "0",
        "build_number": 0,
        "depends": [],
        "subdir": "noarch",
        "noarch": "generic",
    }
    info = {
        "info/index.json": json.dumps(index),
        "info/paths.json": json.dumps({"paths": paths, "paths_version": 1}),
        "info/files": "\n".join(files),
    }
    archive = channel / "noarch" / f"{name}-{version}-0.tar.bz2"
    archive.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(archive, "w:bz2") as tar:
        for path, text in {**info, **files}.items():
            member = tarfile.TarInfo(path)
            member.size, member.mode = len(text), 0o755
            tar.addfile(member, io.BytesIO(text.encode()))
    listing = channel / "noarch/repodata.json"
    packages = json.loads(listing.read_text())["packages"] if listing.exists() else {}
    packages[archive.name] = {
        **index,
        "md5": hashlib.md5(archive.read_bytes()).hexdigest(),
        "sha256": sha256(archive),
        "size": archive.stat().st_size,
    }
    listing.write_text(json.dumps({"info": {"subdir": "noarch"}, "packages": packages}))
    write_files(channel, {f"{subdir}/repodata.json": '{"packages": {}}' for subdir in ("linux-64", "linux-aarch64")})


class Index(http.server.ThreadingHTTPServer):
    """A PEP 503 index on loopback. It asks to be cached for an hour, so a stale answer would show."""

    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        super().__init__(("127.0.0.1", 0), functools.partial(IndexHandler, directory=folder))
        self.folder = folder
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}/simple"
        self.requests = []
        self.credentials = None
        self.is_down = lambda: False

    def add(self, name, version, **options):
        return make_wheel(self.folder, name, version, **options)


class IndexHandler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.path = urllib.parse.urlsplit(self.path).path  # It can be its own proxy.
        credentials = self.server.credentials
        if self.server.is_down():
            return self.send_error(503)
        if credentials and self.headers["Authorization"] != "Basic " + base64.b64encode(credentials.encode()).decode():
            return self.send_error(401)
        if not self.path.startswith("/simple/"):
            return super().do_GET()
        wheels = sorted(self.server.folder.glob(self.path.split("/")[2] + "-*"))
        page = "".join(
            f'<a href="/{w.name.replace("+", "%2B")}#sha256={sha256(w)}">{w.name}</a>' for w in wheels
        ).encode()
        self.send_response(200 if wheels else 404)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(page)))
        self.end_headers()
        return self.wfile.write(page)

    def end_headers(self):
        self.send_header("Cache-Control", "max-age=3600")
        super().end_headers()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serve_index(folder):
    with Index(folder) as index:
        threading.Thread(target=index.serve_forever, args=(0.01,), daemon=True).start()
        yield index
        index.shutdown()


class Repository:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments, date="2024-01-01T00:00:00Z"):
        variables = {"PATH": "/usr/bin:/bin", "GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        settings = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "protocol.file.allow=always"]
        return subprocess.check_output(["git", *settings, *arguments], cwd=self.path, env=variables, text=True).strip()

    def commit(self, files, **options):
        write_files(self.path, files)
        self.git("add", "-A")
        self.git("commit", "-q", "-m", "Change", **options)
        return self.git("rev-parse", "HEAD")


def stamps_below(folder):
    """Changes if anything there is written, even with the same content."""
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_ctime_ns) for path in [folder, *folder.rglob("*")]}
