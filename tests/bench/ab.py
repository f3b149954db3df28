"""What a second `ab` costs beyond its launches, when nothing has changed, in a repository of 20,000 files."""

import json
import sys
import tempfile
from pathlib import Path

from support.host import Host, write_files
from support.measuring import Targets, medians, quietly, seconds
from support.packages import Repository

FILES = 20_000


def main():
    targets = Targets()
    with tempfile.TemporaryDirectory() as root:
        host = Host(Path(root)).start()
        repo = Repository(host.root / "repo")
        repo.git("config", "gc.auto", "0")
        repo.commit({f"part{n // 400}/unit{n // 20}/file{n}.c": f"int f{n};\n" for n in range(FILES)})
        write_files(repo.path, {"part0/unit0/file0.c": "int edited;\n", "untracked.c": ""})

        def beyond_launches():
            command, printed = ["ab", "main", "--build", "true", "--rounds", 4, "--json", "--", "true"], []
            took = seconds(lambda: printed.append(host.ctl(*command, cwd=repo.path).stdout))
            return took - sum(task["wall_time"] for task in json.loads(printed[0])["tasks"])

        def git_status():
            return seconds(lambda: quietly("git", "status", cwd=repo.path))

        print(f"the first ab: {beyond_launches():.2f} s")
        times = medians({"ab": beyond_launches, "git status": git_status}, 7)
        peer = times["git status"]
        print(f"git status: {peer:.3f} s; a second ab is {times['ab'] / peer:.0f} times that")
        targets.at_most("seconds of a second ab beyond its 8 launches", times["ab"], 1)
        host.close()
    return targets.missed > 0


sys.exit(main())
