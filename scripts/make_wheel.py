"""Makes a wheel of the portable tree: make_wheel.py TREE VERSION ARCH README FOLDER.

It holds no Python. Its files are the wheel's "data", which an installer puts below its prefix as they lie in the tree.
"""

import base64
import hashlib
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

PARTS = ("bin", "libexec", "lib/sweepd", "share/man", "share/bash-completion", "share/doc/sweepd")
SYSTEMS_RUNTIME = "libstdc++.so.6"
OWN_RUNTIME = "libstdc++-sweepd.so.6"


def with_own_runtime(path: Path) -> bytes:
    """Gives the bundled C++ runtime a name and symbol versions of its own, in a file that is it or needs it.

    manylinux takes any GLIBCXX version for one that the host must supply. The loader compares versions by their text.
    """
    content = path.read_bytes()
    if not content.startswith(b"\x7fELF") or SYSTEMS_RUNTIME.encode() not in content:
        return content
    with tempfile.NamedTemporaryFile() as copy:
        Path(copy.name).write_bytes(content)
        is_runtime = path.name == SYSTEMS_RUNTIME
        change = ["--set-soname", OWN_RUNTIME] if is_runtime else ["--replace-needed", SYSTEMS_RUNTIME, OWN_RUNTIME]
        subprocess.run(["patchelf", *change, copy.name], check=True)
        content = Path(copy.name).read_bytes()
    content = re.sub(rb"\0GLIBCXX_(?=\d)", b"\0SWEEPXX_", content)
    return re.sub(rb"\0CXXABI_(?=\d)", b"\0SWPABI_", content)


def metadata(version: str, readme: Path) -> str:
    fields = {
        "Metadata-Version": "2.1",
        "Name": "sweepd",
        "Version": version,
        "Summary": "Runs benchmarks on a host that it owns, and says what really changed",
        "Classifier": "Operating System :: POSIX :: Linux",
        "Description-Content-Type": "text/markdown",
    }
    return "".join(f"{name}: {value}\n" for name, value in fields.items()) + "\n" + readme.read_text(encoding="utf-8")


def make_wheel(tree: Path, version: str, arch: str, readme: Path, folder: Path) -> None:
    name = f"sweepd-{version}"
    tag = f"py3-none-manylinux_2_28_{arch}"
    record: list[str] = []
    with zipfile.ZipFile(folder / f"{name}-{tag}.whl", "w") as wheel:

        def add(member: str, content: bytes, mode: int = 0o100644) -> None:
            entry = zipfile.ZipInfo(member)
            entry.external_attr = mode << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
            record.append(f'"{member}",sha256={digest},{len(content)}\n')

        for path in sorted(file for part in PARTS for file in (tree / part).rglob("*") if file.is_file()):
            place = path.relative_to(tree).as_posix().replace(SYSTEMS_RUNTIME, OWN_RUNTIME)
            add(f"{name}.data/data/{place}", with_own_runtime(path), path.stat().st_mode)
        add(f"{name}.dist-info/METADATA", metadata(version, readme).encode())
        about = f"Wheel-Version: 1.0\nGenerator: sweepd\nRoot-Is-Purelib: false\nTag: {tag}\n"
        add(f"{name}.dist-info/WHEEL", about.encode())
        add(f"{name}.dist-info/RECORD", "".join([*record, f"{name}.dist-info/RECORD,,\n"]).encode())


if __name__ == "__main__":
    make_wheel(Path(sys.argv[1]), sys.argv[2], sys.argv[3], Path(sys.argv[4]), Path(sys.argv[5]))
