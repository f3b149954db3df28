"""What a run is using, or is waiting to use, is not taken from it."""

import os

import pytest

from support.host import BLOCK, RESULT, job, states, wait_until, write_files
from support.packages import Repository


@pytest.fixture
def project(folder):
    repository = Repository(folder / "project")
    repository.commit({"a.txt": "committed"})
    return repository


def preparing_sweep(host, project, bench="cat data/set"):
    prepare = job(
        f'{RESULT}; mkdir data; echo x > data/set; chmod a-w data; echo x > "$TMPDIR/../kept"; {BLOCK}', "prepare"
    )
    source = {"repo": str(project.path)}
    return host.sweep(jobs=[prepare, job(bench)], source=source)


def snapshots_of(host):
    return list(host.state.glob("users/*/cache/snapshots/*"))


def test_gc_leaves_the_environment_of_a_run_and_its_prepared_files(host, project):
    sweep = preparing_sweep(host, project, 'cat data/set; [ "$(stat -c %i.%Z a.txt)" = "$(<"$SWEEP_DIR/stamp")" ]')
    run = host.submit(sweep)
    sweep.await_block()
    file = next(host.state.glob("users/*/cache/items/*/source/a.txt")).stat()
    sweep.write({"stamp": f"{file.st_ino}.{int(file.st_ctime)}"})
    assert host.json("gc", "--cache")["deferred"]
    sweep.release()
    assert states(host.wait(run)) == ["succeeded"] * 2
    host.ctl("gc", "--cache")
    assert host.json("env", "list") == []


@pytest.mark.parametrize("urgent", ["test ! -e data; mkdir data; touch data/other", "echo edited > a.txt", "elsewhere"])
def test_a_higher_priority_leaves_what_earlier_jobs_prepared(new_host, project, urgent):
    host = new_host(limits={"env_cache": "1KiB"}).start()
    sweep = preparing_sweep(host, project, "cat data/set; test ! -e data/other; grep committed a.txt")
    run = host.submit(sweep)
    sweep.await_block()
    if urgent == "elsewhere":
        urgent = "test ! -e data"
        project.commit({"b.txt": ""})
    other = host.submit(host.sweep(urgent, source={"repo": str(project.path)}), "--priority", "high")
    sweep.release()
    assert host.wait(other)["ended_at"] <= host.wait(run)["ended_at"]
    assert list(host.state.glob("users/*/tmp/*")) == []


def test_a_retry_still_has_what_the_run_prepared(host, project):
    sweep = preparing_sweep(host, project, 'cat data/set "$SWEEP_DIR/mended"')
    sweep.release()
    host.run(sweep, expect=1)
    sweep.write({"mended": ""})
    host.ctl("retry", 1)
    host.wait(1)


def test_a_run_that_is_cancelled_while_set_aside_publishes_and_leaves_no_temporary_files(host, project):
    sweep, urgent = preparing_sweep(host, project), host.sweep(BLOCK)
    run = host.submit(sweep)
    sweep.await_block()
    host.submit(urgent, "--priority", "high")
    sweep.release()
    urgent.await_block()
    assert list(host.state.glob(f"users/*/tmp/{run}/kept"))
    assert host.json("cancel", run)["state"] == "cancelled"
    assert list(host.state.glob(f"users/*/tmp/{run}")) == []
    assert len(list((sweep / "results").rglob("r.json"))) == 1


def test_a_cancelled_build_leaves_no_half_environment(host, project):
    sweep = host.sweep(source={"repo": str(project.path), "build": BLOCK})
    run = host.submit(sweep)
    sweep.await_block()
    host.ctl("cancel", run)
    host.wait(run, expect=None)
    assert [*host.state.glob("users/*/cache/items/*"), *host.state.glob("users/*/tmp/*")] == []


def test_snapshots_count_in_the_cache_and_stay_while_a_run_waits_for_them(new_host, project):
    host = new_host(limits={"env_cache": "1MiB"}).start()
    sweep = host.sweep("test -s weights", source={"repo": str(project.path), "ref": "WORKTREE"})
    host.ctl("pause")
    for _ in range(3):
        write_files(project.path, {"weights": os.urandom(1 << 20)})
        last = host.submit(sweep)
    host.ctl("gc", "--cache", "--older-than", "0s")
    assert len(snapshots_of(host)) == 3
    host.ctl("resume")
    assert [host.wait(run)["state"] for run in range(1, last + 1)] == ["succeeded"] * 3
    assert len(snapshots_of(host)) == 1
    host.configure().ctl("gc")
    assert len(snapshots_of(host)) == 1
    host.ctl("gc", "--older-than", "0s")
    assert snapshots_of(host) == []


@pytest.mark.parametrize("damage", ["emptied", "garbled", "gone"])
def test_a_damaged_snapshot_is_mended_by_the_next_submission(host, project, damage):
    write_files(project.path, {"a.txt": "edited"})
    sweep = host.sweep("grep edited a.txt", source={"repo": str(project.path), "ref": "WORKTREE"})
    host.ctl("pause")
    first = host.submit(sweep)
    for file in (snapshots_of(host)[0] / "pack").iterdir():
        size = file.stat().st_size
        file.unlink()
        if damage != "gone":
            file.write_bytes(b"" if damage == "emptied" else b"x" * size)
    second = host.submit(sweep)
    host.ctl("resume")
    assert [host.wait(run)["state"] for run in (first, second)] == ["succeeded"] * 2


@pytest.mark.parametrize(
    ("make", "reason"), [("truncate -s 500G", "larger than the limit"), ("mkfifo", "not a regular file")]
)
def test_a_rule_reads_only_regular_files_within_the_limit(host, make, reason):
    rule = {"file": "*.log", "regex": r"(\d+) ms"}
    sweep = host.sweep(jobs=[job(f'{make} "$SWEEP_OUTPUT/a.log"', extract=[rule])], publish="none")
    assert reason in host.run(sweep, expect=1)["tasks"][0]["reason"]


@pytest.mark.parametrize("ending", ["cancelled", "timeout"])
def test_reading_results_obeys_a_cancel_and_the_timeout(host, ending):
    """Together, the files would take an hour to read."""
    script = 'cd "$SWEEP_OUTPUT"; echo "$MY_TOKEN" > a.log; truncate -s 250M {1..9000}.log'
    reading = job(script, extract=[{"file": "*.log", "regex": r"(\d+) ms"}])
    sweep = host.sweep(jobs=[reading], pass_env=["MY_TOKEN"], timeout="10s" if ending == "timeout" else "1h")
    run = host.submit(sweep, env={"MY_TOKEN": "hunter2hunter2"})
    if ending == "cancelled":
        wait_until(lambda: list(host.state.glob("runs/*/steps/*/exit.json")), "the job's end")
        host.ctl("cancel", run)
    reason = host.wait(run, expect=None)["tasks"][0]["reason"]
    assert "not read in time" in reason and ending in reason
    assert list((sweep / "results").rglob("*.log")) == []


def test_the_host_limits_a_runs_timeout(new_host):
    host = new_host(limits={"timeout": "1s"}).start()
    done = host.run(host.sweep(BLOCK, timeout="30d"), expect=1)
    assert states(done) == ["timed-out"] and "limits.timeout" in done["warnings"][0]


def test_a_snapshot_is_taken_up_by_a_mirror_that_a_power_cut_has_emptied(host, project):
    sweep = host.sweep("grep edited a.txt", source={"repo": str(project.path), "ref": "WORKTREE"})
    Repository(host.root / "around").path.joinpath(".git").rename(host.root / ".git")
    for text in ("edited", "edited again"):
        write_files(project.path, {"a.txt": text})
        host.run(sweep)
        next(host.state.glob("users/*/cache/downloads/git-*/HEAD")).write_text("")
    assert list((host.root / ".git/objects").glob("*/*")) == []
