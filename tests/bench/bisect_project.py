"""Bisecting a plain step in a pure-Python project, beside `git bisect run` with hyperfine and a given threshold."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from support.host import SYSTEM_PATH, SYSTEM_PYTHON, Host, write_files
from support.measuring import Targets, medians, quietly, seconds
from support.packages import NETWORK, Repository

COMMITS = 64
CULPRIT = 41
MANIFEST = """[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "work"
version = "1"
dependencies = ["attrs"]
"""
STEP = """hyperfine -N --export-json {0} 'python bench.py' >/dev/null
python -c "import json, sys; sys.exit(json.load(open('{0}'))['results'][0]['median'] > {1})"
"""


def make_history(folder):
    repo = Repository(folder)
    repo.commit({"pyproject.toml": MANIFEST, "bench.py": "import work\nwork.run()\n", ".gitignore": "__pycache__\n"})
    code = "def run():\n    sum(n * n for n in range({}))\n".format
    sizes = [5_000_000 if n < CULPRIT else 7_500_000 for n in range(COMMITS + 1)]
    return repo, [repo.commit({"src/work/__init__.py": code(size), "NEWS": str(n)}) for n, size in enumerate(sizes)]


def main():
    targets = Targets()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        repo, commits = make_history(root / "repo")
        quietly(SYSTEM_PYTHON, "-m", "venv", root / "venv")
        quietly(root / "venv/bin/pip", "install", "-e", repo.path)
        shell = {**NETWORK, "PATH": f"{root}/venv/bin:{SYSTEM_PATH}", "VIRTUAL_ENV": f"{root}/venv"}
        slow = seconds(lambda: subprocess.run(["python", "bench.py"], cwd=repo.path, env=shell, check=True))
        write_files(root, {"step.sh": STEP.format(root / "times.json", slow / 1.25)})

        def with_git():
            def search():
                repo.git("bisect", "start", commits[-1], commits[0])
                subprocess.run(
                    ["git", "bisect", "run", "sh", root / "step.sh"],
                    cwd=repo.path,
                    env=shell,
                    check=True,
                    capture_output=True,
                )

            took = seconds(search)
            print(f"git bisect: {took:.1f} s; right: {repo.git('rev-parse', 'refs/bisect/bad') == commits[CULPRIT]}")
            repo.git("bisect", "reset")
            return took

        def with_sweepd():
            host = Host(Path(tempfile.mkdtemp(dir=root))).start()
            host.ctl("ab", commits[0], commits[-1], "--", "python", "bench.py", cwd=repo.path, env=shell)
            printed = []
            took = seconds(
                lambda: printed.append(host.ctl("bisect", "--commits", 1, "base", "head", "--json", env=shell))
            )
            found = json.loads(printed[0].stdout)
            print(f"sweepd: {took:.1f} s, {found['runs']} launches of {found['builds']} commits")
            targets.at_most("wrong culprits", int([one["commit2"] for one in found["result"]] != [commits[CULPRIT]]), 0)
            host.close()
            return took

        times = medians({"sweepd": with_sweepd, "git": with_git}, 3)
        targets.at_most("time, over that of git bisect with hyperfine", times["sweepd"] / times["git"], 1.5)
    return targets.missed > 0


sys.exit(main())
