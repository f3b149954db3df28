"""Makes a stand-in for the Python that runs this, which loads sweepd's guard even under -I or another PYTHONPATH.

The user's own environment must not be changed, so the stand-in is a venv that takes that one's packages and
scripts. The arguments are the guard's folder, a folder for the stand-in, and this Python's place on PATH.
It prints the folder to put on PATH.
"""

from __future__ import annotations

import glob
import hashlib
import os
import shlex
import shutil
import site
import sys
import sysconfig
import tempfile


def is_own_script(path: str) -> bool:
    """Whether PATH leads to it, and it would start this Python."""
    if shutil.which(os.path.basename(path)) != path or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        start = file.read(1000)
    return start.startswith(b"#!") and os.fsencode(os.path.dirname(sys.executable) + "/python") in start


def write(path: str, text: str, mode: int = 0o644) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)
    os.chmod(path, mode)


def fill(draft: str, home: str, guard: str, launcher: str, script_folders: list[str]) -> None:
    real = os.path.realpath(sys.executable)
    is_venv = sys.prefix != sys.base_prefix
    sees_system = not is_venv or sys.base_prefix in site.PREFIXES
    write(f"{draft}/pyvenv.cfg", f"home = {os.path.dirname(real)}\ninclude-system-site-packages = {sees_system}\n")

    packages = sysconfig.get_path("purelib")
    lines = [f"import sys; sys.path.insert(0, {guard!r}); sys.prefix = sys.exec_prefix = {sys.prefix!r}"]
    if is_venv:
        lines.append(f"import site; site.addsitedir({packages!r})")
    release = os.path.basename(sysconfig.get_path("stdlib"))
    write(f"{draft}/lib/{release}/site-packages/sweepd.pth", "\n".join(lines) + "\n")

    write(f"{draft}/bin/activate", f"PATH={shlex.quote(home)}/bin:$PATH\n")
    names = [name for name in ("python", "python3", release) if shutil.which(name) == f"{launcher}/{name}"]
    for name in {*names, "python3"} if names else ():
        os.symlink(real, f"{draft}/bin/{name}")
    for path in (path for folder in script_folders for path in glob.glob(f"{glob.escape(folder)}/*")):
        if os.path.isfile(path) and is_own_script(path):
            command = " ".join(map(shlex.quote, [f"{home}/bin/python3", path]))
            write(f"{draft}/bin/{os.path.basename(path)}", f'#!/bin/sh\nexec {command} "$@"\n', 0o755)


def main(guard: str, support: str, launcher: str) -> None:
    folders = sorted(filter(os.path.isdir, {sysconfig.get_path("scripts"), f"{site.getuserbase()}/bin"}))
    identity = [guard, launcher, sys.executable, sys.version, os.environ["PATH"], *map(os.path.getmtime, folders)]
    home = f"{support}/guarded-{hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]}"
    if not os.path.isdir(home):
        with tempfile.TemporaryDirectory(dir=support) as scratch:
            fill(f"{scratch}/draft", home, guard, launcher, folders)
            if not os.path.isdir(home):
                os.rename(f"{scratch}/draft", home)
    print(f"{home}/bin")


main(*sys.argv[1:])
