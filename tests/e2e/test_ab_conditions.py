"""`ab` measures what the command would in the user's shell, and hands over to `bisect`. The figures are stand-ins."""

import json
import os
import shutil
import subprocess

import pytest

from support.host import SYSTEM_PATH, SYSTEM_PYTHON, write_files
from support.packages import Repository


def giving(name, value):
    figure = f'{{\\"benchmark\\": \\"{name}\\", \\"value\\": $(({value} * 10000 + SWEEP_ROUND % 7))}}'
    return f'echo "{figure}" >> "$SWEEP_OUTPUT/r.jsonl"\n'


@pytest.fixture
def repo(folder):
    made = Repository(folder / "repo")
    made.commit({"cost": "1", "bench.sh": giving("x", "$(cat cost)")})
    write_files(made.path, {"cost": "2"})
    return made


def ab(host, repo, *words, **options):
    return host.ctl("ab", *words, cwd=repo.path, **options).stdout


def values(host):
    return {row["config"]: row["value"] // 10000 for row in host.json("results", "last") if row["benchmark"] == "x"}


def test_the_shells_variables_reach_ab_and_bisect_and_stay_private(host, repo, folder):
    repo.commit({"bench.sh": giving("x", "$(cat cost) * ${SIZE:?}") + f'echo "$NOTE$MY_TOKEN" >> {folder}/seen'})
    repo.commit({"cost": "4"})
    shell = {"SIZE": "3", "NOTE": "only-for-me", "MY_TOKEN": "made-up-token"}
    ab(host, repo, "HEAD~", "--", "bash", "bench.sh", env=shell)
    assert values(host) == {"base": 6, "head": 12}
    assert host.json("bisect", "--commits", 1, "base", "head")["outcome"] == "found"
    assert set((folder / "seen").read_text().split()) == {"only-for-me"}
    holders = [file for file in host.root.rglob("*") if file.is_file() and b"only-for-me" in file.read_bytes()]
    assert holders and all("runs" in file.parts for file in holders)
    assert "only-for-me" not in json.dumps(host.json("status", 1))


def test_a_variable_builds_again_only_if_a_build_may_read_it(host, repo, folder):
    repo.commit({"build.sh": f'echo "$MODE" >> {folder}/built', "bench.sh": "echo $SIZE"})
    for shell in ({"MODE": "a"}, {"MODE": "a", "SIZE": "2"}, {"MODE": "b"}, {"MODE": "b", "CFLAGS": "-O3"}):
        ab(host, repo, "HEAD~0", "--rounds", 1, "--build", "sh build.sh", "--", "sh", "bench.sh", env=shell)
    assert (folder / "built").read_text().split() == list("aabbbb")


def test_a_build_folder_of_the_shell_is_each_sides_own(host, repo, folder):
    shell = {"CARGO_TARGET_DIR": str(folder / "target"), "SRC": str(repo.path)}
    build = 'mkdir -p "$CARGO_TARGET_DIR"; cp "$SRC/cost" "$CARGO_TARGET_DIR"'
    ab(
        host,
        repo,
        "main",
        "--rounds",
        1,
        "--build",
        build,
        "--",
        giving("x", "$(cat $CARGO_TARGET_DIR/cost)"),
        env=shell,
    )
    assert values(host) == {"base": 1, "head": 2} and not (folder / "target").exists()


def test_the_working_tree_is_copied_whatever_has_replaced_what(host, repo, folder):
    repo.commit({"was-file": "", "was-folder/a": "", "now-link/a": "old", "other/a": "new"})
    (repo.path / "was-file").unlink()
    for name in ("was-folder", "now-link"):
        shutil.rmtree(repo.path / name)
    write_files(repo.path, {"was-file/a": "", "was-folder": ""})
    (repo.path / "now-link").symlink_to("other")
    listing = "find . -name .git -prune -o -printf '%p %y\\n' | sort"
    ab(host, repo, "main", "--rounds", 1, "--", f"{listing} > {folder}/$SWEEP_CONFIG")
    assert (folder / "head").read_text() == subprocess.check_output(listing, shell=True, cwd=repo.path, text=True)


def test_a_link_into_the_tree_leads_to_the_sides_own_and_a_script_that_names_it_is_refused(host, repo):
    (repo.path / "link").symlink_to(repo.path / "cost")
    repo.commit({"cost": "1", "abs.sh": "sh inner.sh", "inner.sh": f"cat {repo.path}/cost"})
    write_files(repo.path, {"cost": "2"})
    ab(host, repo, "main", "--rounds", 1, "--", giving("x", "$(cat link)"))
    assert values(host) == {"base": 1, "head": 2}
    assert "make that path relative" in host.refusal("ab", "main", "--", "sh", "abs.sh", cwd=repo.path)


IMPORTING = """import json, os, lib
json.dump({"benchmark": "x", "value": lib.VALUE * 10000}, open(OUTPUT + "/r.json", "w"))
"""
CHILD = """import os, subprocess, sys
subprocess.run([sys.executable, "b.py", os.environ["SWEEP_OUTPUT"]], env={}, check=True)
"""


@pytest.mark.parametrize(
    "command",
    [
        "python -I b.py $SWEEP_OUTPUT",
        "sh run.sh",
        "env -i PATH=$PATH python b.py $SWEEP_OUTPUT",
        "python child.py",
        "nice .venv/bin/python -I b.py $SWEEP_OUTPUT",
        ". .venv/bin/activate && python -I b.py $SWEEP_OUTPUT",
        "make # with .venv",
    ],
)
def test_each_side_imports_its_own_code_however_python_starts(host, repo, command):
    prefix = repo.path / ".venv"
    subprocess.run([SYSTEM_PYTHON, "-m", "venv", "--without-pip", prefix], check=True)
    write_files(next(prefix.glob("lib/*/site-packages")), {"lib.pth": f"{repo.path}/src\n"})
    files = {"b.py": "import sys; OUTPUT = sys.argv[1]\n" + IMPORTING, "child.py": CHILD, ".gitignore": ".venv"}
    files["Makefile"] = "all:\n\t.venv/bin/python -I b.py $(SWEEP_OUTPUT)\n"
    repo.commit({**files, "src/lib.py": "VALUE = 1", "run.sh": "PYTHONPATH=x python b.py $SWEEP_OUTPUT"})
    write_files(repo.path, {"src/lib.py": "VALUE = 2.0"})
    active = {"VIRTUAL_ENV": str(prefix), "PATH": f"{prefix}/bin:{SYSTEM_PATH}"}
    ab(host, repo, "main", "--rounds", 1, "--", command, env={} if ".venv" in command else active)
    assert values(host) == {"base": 1, "head": 2}


def test_a_submodule_that_is_not_checked_out_is_left_out(host, repo, folder):
    used = Repository(folder / "used")
    first = used.commit({"cost": "7"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(used.path), "used")
    with (repo.path / ".gitmodules").open("a") as file:
        file.write(f'[submodule "corpus"]\npath = corpus\nurl = {folder}/gone\n')
    (repo.path / "corpus").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{first},corpus")
    repo.git("commit", "-qam", "Add two submodules")
    ab(host, repo, "main", "--rounds", 1, "--", giving("x", "$(cat used/cost)"))
    assert values(host) == {"base": 7, "head": 7}


def test_a_local_clone_of_a_partial_clone_works(host, folder):
    origin = Repository(folder / "origin")
    for cost in "123":
        origin.commit({"cost": cost, "bench.sh": giving("x", "$(cat cost)")})
    origin.git("config", "uploadpack.allowFilter", "true")
    origin.git("clone", "-q", "--filter=blob:none", f"file://{origin.path}", str(folder / "partial"))
    origin.git("clone", "-q", str(folder / "partial"), str(folder / "copy"))
    write_files(folder / "copy", {"cost": "4"})
    host.ctl("ab", "HEAD", "--rounds", 1, "--", "bash", "bench.sh", cwd=folder / "copy")
    assert values(host) == {"base": 3, "head": 4}


def test_an_edited_benchmark_is_said_first_and_same_makes_it_alike(host, repo):
    write_files(repo.path, {"bench.sh": giving("x", "$(cat cost) * 10")})
    first = ab(host, repo, "main", "--", "bash", "bench.sh").splitlines()[0]
    assert first.startswith("Failed: bench.sh differs between the sides") and "'--same bench.sh'" in first
    assert "differs" not in ab(host, repo, "main", "--same", "bench.sh", "--", "bash", "bench.sh").splitlines()[0]
    assert values(host) == {"base": 10, "head": 20}
    ab(host, repo, "main", "--same", "bench.sh@base", "--", "bash", "bench.sh")
    assert values(host) == {"base": 1, "head": 2}
    assert "has no 'typo'" in host.refusal("ab", "main", "--same", "typo", "--", "true", cwd=repo.path)


def test_more_refs_are_named_after_themselves(host, repo):
    repo.git("checkout", "-qb", "try/fast")
    repo.commit({"cost": "3"})
    write_files(repo.path, {"cost": "1"})
    text = ab(host, repo, "main", "WORKTREE", "try/fast", "--", "bash", "bench.sh")
    assert values(host) == {"base": 1, "WORKTREE": 1, "try-fast": 3}
    assert "'sweepctl bisect --commits 1 base try-fast'" in text


def test_bisect_follows_each_change_either_way_and_builds_no_end_again(host, folder):
    repo = Repository(folder / "repo")
    script = giving("up", "$(cat up)") + giving("down", "$(cat down)") + giving("up_too", 5)
    commits = [
        repo.commit({"bench.sh": script, "n": f"{n}\n", "up": "10" if n < 2 else "11", "down": "90" if n < 5 else "30"})
        for n in range(8)
    ]
    ab(host, repo, commits[0], "--build", f"cat n >> {folder}/built", "--", "bash", "bench.sh")
    found = host.json("bisect", "--commits", 1, "base", "head")
    changes = [
        (one["commit2"], c["test"], c["verdict"], round(c["ratio"], 2))
        for one in found["result"]
        for c in one["changes"]
    ]
    assert changes == [(commits[2], "up", "regressed", 1.1), (commits[5], "down", "improved", 0.33)]
    built = (folder / "built").read_text().split()
    assert found["id"] == 2 and len(built) == len(set(built))


def test_a_harness_without_figures_stops_the_run_at_its_first_launch(host, repo):
    text = ab(host, repo, "main", "--", "echo '5000 loops, best of 5: 41 usec per loop'", expect=1)
    assert "does not read timeit's times" in text
    assert sum(task["attempts"] for task in host.json("status", 1)["tasks"]) == 1


def test_a_failure_under_make_is_told_by_the_line_with_the_error(host, repo):
    repo.commit({"Makefile": "bench:\n\t@python3 -c '{}[\"size\"]'\n"})
    assert "fails: exit 2: KeyError: 'size'" in ab(host, repo, "main", "--", "make", "bench", expect=1)


def test_a_file_that_git_cannot_name_is_no_matter(host, repo):
    ab(host, repo, "main", "--rounds", 1, "--", "echo", ":(glob)*", "a" * 5000, os.devnull, "../..", "")
    assert host.json("status", 1)["state"] == "succeeded"


def test_a_build_into_a_folder_that_the_sides_would_share_fails(host, repo, folder):
    named = ["--build", f"cp cost {folder}/cost", "--", "cat", folder / "cost"]
    assert "which the sides would share" in ab(host, repo, "main", *named, expect=1)
    in_variable = ["--build", 'mkdir -p "$OUT"; cp cost "$OUT"', "--", 'cat "$OUT/cost"']
    assert "which the sides would share" in ab(host, repo, "main", *in_variable, env={"OUT": f"{folder}/out"}, expect=1)
    repo.commit({"Makefile": f"OUT = {folder}/out\nall:\n\tcp cost $(OUT)\nrun:\n\tcat $(OUT)/cost\n"})
    assert "which the sides would share" in ab(host, repo, "HEAD", "--build", "make", "--", "make", "run", expect=1)
    ab(host, repo, "main", "--rounds", 1, "--build", f"cat {folder}/cost", "--", "cat", folder / "cost")


def test_a_harness_is_known_by_its_command_where_its_output_is_hidden(host, repo):
    assert "timeit's times" in ab(host, repo, "main", "--", "python3 -m timeit -n 1 pass > /dev/null", expect=1)
    assert "wall time" in ab(host, repo, "main", "--rounds", 1, "--", "echo Fastest run time: 3 ns/op")


def test_a_run_in_which_nothing_worked_is_not_bisected(host, repo):
    ab(host, repo, "main", "--rounds", 1, "--set", "keep_going=true", "--", "false", expect=1)
    assert "mend that first" in host.refusal("bisect", "--commits", 1, "base", "head")
