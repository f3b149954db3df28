"""Small OCI images, made of this host's bash and Python, and a real registry for them."""

import base64
import contextlib
import functools
import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import tarfile
import urllib.request
from pathlib import Path

import pytest
import yaml

from support.host import REPOSITORY, SYSTEM_PATH, SYSTEM_PYTHON
from support.packages import wheel_files
from support.services import DIRECT, free_port, running

APPTAINER = REPOSITORY / "build/tools/apptainer/bin/apptainer"
USER = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}
MANIFEST = "application/vnd.oci.image.manifest.v1+json"
LOGIN = "ada:hunter2-secret"
HTPASSWD = "ada:$2b$04$ooZ3EE3C5Im1rMI.y3f6weV5R4PLihupP2uNEQzTH2ZmKVNu.C.Qu\n"
SITE = "usr/lib/python3/dist-packages"


def hand_over(folder):
    for path in [Path(folder), *Path(folder).rglob("*")] if USER else []:
        shutil.chown(path, "nobody", "nogroup")
    return folder


def apptainer_variables(tools, home):
    """Those of USER, with Apptainer on PATH. Makes both folders, or skips the test."""
    trial = ["unshare", "--user", APPTAINER, "--version"]
    if not APPTAINER.exists() or subprocess.run(trial, capture_output=True, **USER).returncode:
        pytest.skip("Apptainer is not installed, or an ordinary user cannot run it")
    if not Path("/usr/lib", Path(SYSTEM_PYTHON).name, "os.py").exists():
        pytest.skip("the images are made of Debian's own Python 3.11 or 3.12")
    for folder in (tools, home):
        folder.mkdir(parents=True)
    (tools / "apptainer").symlink_to(APPTAINER)
    return {"HOME": str(hand_over(home)), "PATH": f"{tools}:{SYSTEM_PATH}"}


def digest_of(blob):
    return "sha256:" + hashlib.sha256(blob).hexdigest()


def tar_of(files):
    """Each is its content, or a Path to copy."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for parent in sorted({parent for name in files for parent in Path(name.lstrip("/")).parents[:-1]}):
            entry = tarfile.TarInfo(str(parent))
            entry.type, entry.mode = tarfile.DIRTYPE, 0o755
            archive.addfile(entry)
        for name, source in files.items():
            content = source.read_bytes() if isinstance(source, Path) else source
            content = content.encode() if isinstance(content, str) else content
            entry = tarfile.TarInfo(name.lstrip("/"))
            entry.size, entry.mode = len(content), 0o755
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def with_libraries(programs):
    listing = subprocess.run(["ldd", *programs.values()], capture_output=True, text=True).stdout
    return programs | {name: Path(name) for name in re.findall(r"(/\S+) \(0x", listing)}


@functools.cache
def base_layer(has_bash=True):
    tools = {f"/bin/{name}": Path(shutil.which(name)) for name in ("sh", "mkdir", "sleep", "cat", "cp", "uname")}
    files = {"/etc/passwd": "root:x:0:0::/root:/bin/sh\n", "/etc/group": "root:x:0:\n"}
    if not has_bash:
        return tar_of(files | with_libraries(tools))
    python = Path(SYSTEM_PYTHON)
    library = [path for path in Path("/usr/lib", python.name).rglob("*") if path.suffix in (".py", ".so")]
    library = {str(path): path for path in library if not {"test", "config"} & set(re.split("[-/]", str(path)))}
    tools |= {"/bin/bash": Path("/bin/bash"), "/usr/bin/env": Path("/usr/bin/env"), "/usr/bin/python3": python}
    return tar_of(files | library | with_libraries(tools | {k: v for k, v in library.items() if k.endswith(".so")}))


class Image:
    def __init__(self, has_bash=True, files=None, in_home=None, **packages):
        site = {f"{SITE}/{path}": content for path, content in (files or {}).items()}
        for name, version in packages.items():
            site |= {f"{SITE}/{path}": text for path, text in wheel_files(name, version).items()}
        home = {f"/root/{path}": content for path, content in (in_home or {}).items()}
        layers = [base_layer(has_bash), tar_of({"/etc/marker": "", **site, **home})]
        settings = {
            "architecture": "amd64",
            "os": "linux",
            "config": {"Env": ["PATH=/usr/bin:/bin:/image/bin", "FROM_IMAGE=yes", "OVERRIDDEN=no"]},
            "rootfs": {"type": "layers", "diff_ids": [digest_of(layer) for layer in layers]},
        }
        self.blobs = [json.dumps(settings).encode(), *layers]
        config = self.descriptor(self.blobs[0], "application/vnd.oci.image.config.v1+json")
        layers = [self.descriptor(layer, "application/vnd.oci.image.layer.v1.tar") for layer in layers]
        self.manifest = json.dumps(
            {"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": layers}
        ).encode()
        self.digest = digest_of(self.manifest)

    @staticmethod
    def descriptor(blob, kind):
        return {"mediaType": kind, "digest": digest_of(blob), "size": len(blob)}

    def archive(self):
        index = {"schemaVersion": 2, "manifests": [self.descriptor(self.manifest, MANIFEST)]}
        blobs = {"blobs/" + digest_of(blob).replace(":", "/"): blob for blob in [*self.blobs, self.manifest]}
        return tar_of({"oci-layout": '{"imageLayoutVersion": "1.0.0"}', "index.json": json.dumps(index), **blobs})


class Registry:
    def __init__(self, address, log):
        self.address = address
        self.log = log

    def send(self, method, url, body=b"", kind="application/octet-stream"):
        headers = {"Content-Type": kind, "Authorization": "Basic " + base64.b64encode(LOGIN.encode()).decode()}
        return DIRECT.open(urllib.request.Request(url, body, headers, method=method))

    def push(self, image, name, tag):
        base = f"http://{self.address}/v2/{name}"
        for blob in image.blobs:
            upload = self.send("POST", f"{base}/blobs/uploads/").headers["Location"]
            self.send("PUT", f"{upload}&digest={digest_of(blob)}", blob)
        self.send("PUT", f"{base}/manifests/{tag}", image.manifest, MANIFEST)
        return f"docker://{self.address}/{name}:{tag}"


@contextlib.contextmanager
def run_registry(folder, auth=None):
    folder.mkdir()
    (folder / "htpasswd").write_text(HTPASSWD)
    address = f"127.0.0.1:{free_port()}"
    settings = {"version": 0.1, "storage": {"filesystem": {"rootdirectory": str(folder)}}, "http": {"addr": address}}
    auth = {"htpasswd": {"realm": "test", "path": str(folder / "htpasswd")}} if auth == "password" else auth
    (folder / "config.yml").write_text(yaml.safe_dump(settings | ({"auth": auth} if auth else {})))
    with running(
        [shutil.which("docker-registry"), "serve", folder / "config.yml"], f"http://{address}/", folder / "log"
    ):
        yield Registry(address, folder / "log")
