"""`configs:` in sweep.yaml, and `ref: WORKTREE`."""

import os
import sys

import pytest

from support.host import BLOCK, SYSTEM_PYTHON, TRACE, job, states, write_files
from support.packages import Repository, make_wheel, stamps_below

SHOW = f'echo "$SWEEP_CONFIG" "$(cat value)" {TRACE}'
MEASURE = """echo "{\\"benchmark\\": \\"x\\", \\"value\\": $(cat value)}" > "$SWEEP_OUTPUT/r.json\""""


@pytest.fixture
def repo(folder):
    made = Repository(folder / "repo")
    made.commit({"value": "1", ".gitignore": "ignored\n"})
    return made


def test_entries_follow_the_files_and_add_to_those_of_their_name(host):
    sweep = host.sweep(
        f'echo "$SWEEP_CONFIG $A $B" {TRACE}',
        configs=["10", "9"],
        vars={"A": "a", "B": "b"},
    )
    sweep.write(
        {
            "sweep.yaml": (sweep / "sweep.yaml").read_text()
            + "configs:\n  z: {vars: {A: z}}\n  y:\n  10: {vars: {B: ten}}\n"
        }
    )
    table = host.ctl("run", sweep).stdout
    assert sweep.lines() == ["9 a b", "10 a ten", "z z b", "y a b"]
    assert "B=ten" in table and "A=z" in table
    changes = {one["config"]: one["settings"] for one in host.json("compare", 1)["differences"]["configs"]}
    assert changes["z"] == [{"name": "A", "before": "a", "after": "z"}] and changes["y"] == []


def test_packages_win_over_the_file_and_configs_that_differ_in_vars_share_an_environment(warm_host, folder):
    for version in ("1.0", "2.0"):
        make_wheel(folder / "wheels", "Some_Lib", version)
    sweep = warm_host.sweep(
        f"echo $SWEEP_CONFIG $(python -c 'import Some_Lib; print(Some_Lib.VALUE)') $VIRTUAL_ENV {TRACE}",
        files={"reqs.txt": "some-lib==1.0\n"},
        env={"pip_args": ["--no-index", "--find-links", str(folder / "wheels")]},
        entries={
            "a": {"file": "reqs.txt"},
            "b": {"file": "reqs.txt", "vars": {"MODE": "b"}},
            "c": {"file": "reqs.txt", "packages": ["Some.Lib==2.0"]},
        },
    )
    run = warm_host.run(sweep)
    a, b, c = (line.split()[1:] for line in sweep.lines())
    assert a == b and (a[0], c[0]) == ("1.0", "2.0")
    assert warm_host.ctl("env", "shell", run["id"], "b", "--", "printenv", "MODE").stdout == "b\n"
    assert "some-lib==2.0" in (sweep / f"results/{run['label']}/c/c.lock.txt").read_text()


def test_a_config_has_its_own_python(warm_host):
    sweep = warm_host.sweep(env={}, entries={"system": None, "other": {"python": sys.executable}})
    pythons = {one["config"]: one["python"] for one in warm_host.run(sweep)["environments"]}
    assert pythons == {"system": SYSTEM_PYTHON, "other": os.path.realpath(sys.executable)}
    assert "no working Python '2.1'" in warm_host.refusal("run", sweep, "--set", "configs.other.python=2.1")


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"a": {"reff": "main"}}, "did you mean 'ref'"),
        ({"a": {"ref": "main"}}, "add 'source"),
        ({"a": {"file": "absent.txt"}}, "there is no file 'absent.txt'"),
        ({"a": {"packages": ["numpy"]}}, "remove 'backend: none'"),
        ({"a/b": None}, "cannot name a folder"),
        (["a", "b"], "maps names to settings"),
    ],
)
def test_a_bad_entry_is_refused_with_its_line(host, entries, message):
    refusal = host.refusal("run", host.sweep(entries=entries))
    assert message in refusal and "sweep.yaml:" in refusal


def test_the_worktree_is_taken_at_submission_and_nothing_is_written_into_it(host, repo):
    repo.commit({"gone": "x", "unstaged": "old", "folder/in": "x", "kept": "x", "hidden": "old", "uncached": "x"})
    repo.git("update-index", "--assume-unchanged", "hidden")
    repo.git("rm", "-q", "--cached", "uncached")
    repo.git("rm", "-rq", "folder")
    write_files(repo.path, {"value": "2", "folder": "now a file", "hidden": "new", ".gitignore": "ignored\nuncached\n"})
    repo.git("add", "value")
    write_files(repo.path, {"unstaged": "new\r\n", 'new/a "b"\nc': "odd", "ignored": "x", "tool": "#!/bin/sh\n"})
    (repo.path / "tool").chmod(0o755)
    (repo.path / "link").symlink_to("kept")
    (repo.path / "gone").unlink()
    os.utime(repo.path / "kept")
    before = stamps_below(repo.path)
    sweep = host.sweep('cp -a . "$SWEEP_DIR/seen"', source={"repo": str(repo.path), "ref": "WORKTREE"})
    host.ctl("pause")
    run = host.submit(sweep)
    assert stamps_below(repo.path) == before
    write_files(repo.path, {"value": "3"})
    host.ctl("gc", "--cache")
    host.ctl("resume")
    assert host.wait(run)["warnings"] == []
    seen = sweep / "seen"
    files = {str(p.relative_to(seen)): p.read_bytes() for p in seen.rglob("*") if p.is_file() and ".git" not in p.parts}
    assert files == {
        ".gitignore": b"ignored\nuncached\n",
        "value": b"2",
        "unstaged": b"new\r\n",
        "folder": b"now a file",
        "hidden": b"new",
        "kept": b"x",
        "link": b"x",
        "tool": b"#!/bin/sh\n",
        'new/a "b"\nc': b"odd",
    }
    assert (seen / "link").is_symlink() and os.access(seen / "tool", os.X_OK)


def test_work_in_a_submodule_is_part_of_the_worktree(host, repo, folder):
    inner = Repository(folder / "inner")
    inner.commit({"value": "old"})
    repo.git("submodule", "add", str(inner.path), "inner")
    repo.commit({})
    sweep = host.sweep(f"cd inner; {SHOW}", source={"repo": str(repo.path), "ref": "WORKTREE", "submodules": True})
    write_files(repo.path, {"inner/value": "edited"})
    host.run(sweep)
    write_files(repo.path, {"inner/value": "committed"})
    repo.git("-C", "inner", "commit", "-qam", "Change")
    host.run(sweep)
    assert sweep.lines() == ["default edited", "default committed"]


def test_a_sweep_inside_the_repository_does_not_change_its_own_worktree(host, repo):
    sweep = host.sweep(name="../repo/perf", source={"repo": "..", "ref": "WORKTREE", "build": f"echo built {TRACE}"})
    write_files(repo.path, {".git/info/exclude": "trace\n"})
    host.run(sweep)
    host.run(sweep)
    assert sweep.lines() == ["built"]
    assert host.run(sweep, "--set", "source.ref=HEAD")["warnings"] == []


def test_head_of_a_dirty_repository_gets_a_warning(host, repo):
    sweep = host.sweep(SHOW, source={"repo": str(repo.path)})
    write_files(repo.path, {"value": "2"})
    (warning,) = host.run(sweep)["warnings"]
    assert "uncommitted changes (value)" in warning and "WORKTREE" in warning and sweep.lines() == ["default 1"]
    assert host.run(sweep, "--set", "source.ref=main")["warnings"] == []


def test_a_large_worktree_is_refused_by_its_largest_files(host, repo):
    for name, size in {"weights.bin": 50 << 30, "data/set.bin": 1 << 30, "ignored": 99 << 30}.items():
        write_files(repo.path, {name: ""})
        os.truncate(repo.path / name, size)
    message = host.refusal("run", host.sweep(source={"repo": str(repo.path), "ref": "WORKTREE"}))
    assert "weights.bin (50" in message and "data/set.bin" in message and "ignored (" not in message
    assert "256 MiB" in message and ".gitignore" in message


def test_a_restart_keeps_each_config_at_its_commit(host, repo):
    write_files(repo.path, {"value": "2"})
    entries = {"main": {"ref": "main"}, "mine": {"ref": "WORKTREE"}}
    sweep = host.sweep(f"{BLOCK}; {SHOW}", source={"repo": str(repo.path)}, entries=entries)
    run = host.submit(sweep)
    sweep.await_block()
    repo.commit({"value": "3"})
    host.restart()
    sweep.release()
    assert states(host.wait(run)) == ["succeeded"] * 2 and sweep.lines() == ["main 1", "mine 2"]


@pytest.mark.parametrize("culprit", ["a commit", "uncommitted work"])
def test_the_commits_between_two_configs_are_bisected_from_their_merge_base(host, repo, culprit):
    repo.git("checkout", "-qb", "topic")
    slow = "2" if culprit == "a commit" else "1"
    commits = [repo.commit({"value": value, "n": str(n)}) for n, value in enumerate(["1", "1", slow, slow])]
    repo.git("checkout", "-q", "main")
    repo.commit({"elsewhere": ""})
    repo.git("checkout", "-q", "topic")
    write_files(repo.path, {"value": "2", "n": "edited"})
    entries = {"main": {"ref": "main"}, "mine": {"ref": "WORKTREE"}}
    run = host.run(host.sweep(source={"repo": str(repo.path)}, entries=entries, repeat=6, jobs=[job(MEASURE)]))
    snapshot = next(one["commit"] for one in run["environments"] if one["config"] == "mine")
    assert f"commit {snapshot[:12]}" in host.ctl("status", 1).stdout
    (found,) = host.json("bisect", "--commits", 1, "main", "mine")["result"]
    assert found["commit2"] == (commits[2] if culprit == "a commit" else snapshot)
    assert "merge base" in host.json("status", 2)["warnings"][0]
    assert "name two" in host.refusal("bisect", "--commits", 1, "main", "main")
