"""A small tmpfs stands in for a disk that fills."""

import contextlib
import os
import random
import subprocess

import pytest

from support.host import BLOCK, RESULT, job, states, wait_until
from support.packages import Repository, make_wheel


@pytest.fixture
def small_disk(folder, root_only):
    disk = folder / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=96m,mode=755", "tmpfs", disk]).returncode != 0:
        pytest.skip("cannot mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.fixture
def cramped(small_disk, new_host):
    host = new_host()
    host.state = small_disk / "state"
    return host.start()


def fill(disk, leave=0):
    status = os.statvfs(disk)
    with (disk / "ballast").open("ab") as ballast, contextlib.suppress(OSError):
        os.posix_fallocate(ballast.fileno(), ballast.tell(), status.f_bavail * status.f_frsize - leave)
    return disk / "ballast"


def test_low_space_frees_the_cache_before_it_holds_the_queue(cramped, small_disk):
    cramped.run(
        cramped.sweep(
            env={
                "backend": "none",
                "install": f"cd {cramped.state}/users/*/cache/items/*; head -c 40M /dev/zero > big",
            }
        )
    )
    cramped.configure(limits={"min_free_disk": "70MiB"})
    cramped.run(cramped.sweep())
    assert cramped.json("env", "list") == []
    ballast = fill(small_disk, leave=20 << 20)
    run = cramped.submit(cramped.sweep())
    assert "limits.min_free_disk is 70 MiB" in cramped.await_hold("low disk space")
    ballast.unlink()
    cramped.wait(run)


def test_environments_are_built_ahead_only_as_far_as_the_disk_allows(cramped, folder):
    repository = Repository(folder / "project")
    repository.commit({"README": ""})
    cramped.configure(limits={"min_free_disk": "30MiB"})
    sweep = cramped.sweep(
        "[ -s big ]", "abcdefgh", source={"repo": str(repository.path), "build": "head -c 15M /dev/zero > big"}
    )
    assert states(cramped.run(sweep)) == ["succeeded"] * 8


def test_the_sweeps_own_disk_is_checked_too(small_disk, new_host):
    host = new_host(limits={"min_free_disk": "50MiB"}).start()
    sweep = host.sweep(name=small_disk / "sweep")
    ballast = fill(small_disk, leave=1 << 20)
    run = host.submit(sweep)
    assert str(sweep.path) in host.await_hold("low disk space")
    ballast.unlink()
    host.wait(run)


@pytest.mark.parametrize(
    "script, attempts", [(f"{BLOCK}; {RESULT}", 2), (f"{RESULT}; {BLOCK}", 1)], ids=["result", "commit"]
)
def test_a_disk_that_fills_during_a_write_loses_nothing(cramped, small_disk, script, attempts):
    sweep = cramped.sweep(script, "ab")
    run = cramped.submit(sweep)
    sweep.await_block()
    ballast = fill(small_disk)
    sweep.release()
    cramped.await_hold("low disk space")
    assert "full" in cramped.ctl("submit", sweep, expect=1).stderr.replace("No space", "full")
    ballast.unlink()
    assert [task["attempts"] for task in cramped.wait(run)["tasks"]] == [attempts, 1]
    assert [row["config"] for row in cramped.json("results", run) if row["benchmark"] == "x"] == ["a", "b"]
    assert cramped.sql("PRAGMA integrity_check") == [("ok",)]


def test_a_disk_that_fills_during_an_install_holds_the_queue_and_fails_no_config(
    cramped, small_disk, folder, path_with
):
    wheel = make_wheel(folder, "big", "1", files={"big/data": random.Random(0).randbytes(30 << 20)})
    ballast = fill(small_disk, leave=40 << 20)
    run = cramped.submit(cramped.sweep("python -c 'import big'", {"a": str(wheel)}, env={}), env=path_with("uv"))
    cramped.await_hold("an install needed more")
    ballast.unlink()
    assert states(cramped.wait(run)) == ["succeeded"]


def test_a_log_keeps_its_head_and_tail_within_the_limit(new_host):
    host = new_host(limits={"log": "64KiB"}).start()
    host.run(host.sweep(jobs=[job("seq 1000000", "long"), job("seq 12000", "fits")]))
    long, fits = (entry["text"] for entry in host.json("logs", 1))
    assert long.startswith("1\n2\n") and long.endswith("999999\n1000000\n") and "bytes left out" in long
    assert sum(file.stat().st_size for file in host.state.glob("runs/1/steps/1/log*")) <= 64 << 10
    assert fits.split() == [str(number) for number in range(1, 12001)]


def test_gc_removes_old_files_and_keeps_measurements_unless_asked(host):
    sweep = host.sweep(f"echo logged; {RESULT}")
    outputs = [host.root / host.run(sweep)["tasks"][0]["output"] for _ in range(3)]
    rule = ["--older-than", "0s", "--keep-last", "1"]
    assert host.json("gc")["runs"] == []
    assert host.json("gc", *rule, "--dry-run")["runs"] == [2, 1] and outputs[0].exists()
    host.ctl("gc", *rule)
    assert [output.exists() for output in outputs] == [False, False, True]
    assert "gc has removed" in host.ctl("logs", 1, expect=1).stderr
    assert len(host.json("results", 1)) == 3 and (sweep / "results/run1/default/bench/1/r.json").exists()
    host.ctl("gc", *rule, "--measurements")
    assert [len(host.json("results", run)) for run in (1, 2, 3)] == [0, 0, 3]


def test_gc_waits_for_the_task_that_is_being_measured(new_host):
    host = new_host(retention={"older_than": "0s", "keep_last": 0}).start()
    output = host.root / host.run(host.sweep(RESULT))["tasks"][0]["output"]
    sweep = host.sweep(f"{BLOCK}; [ -e {output} ]")
    run = host.submit(sweep)
    sweep.await_block()
    assert host.json("gc")["deferred"]
    sweep.release()
    host.wait(run)
    wait_until(lambda: not output.exists())


@pytest.mark.parametrize("is_under_way", [False, True])
def test_a_run_whose_own_disk_is_full_gives_way_to_others(small_disk, new_host, is_under_way):
    host = new_host(limits={"min_free_disk": "50MiB"}).start()
    sweep = host.sweep(f"echo $SWEEP_CONFIG >> {host.root}/order; {BLOCK}", "ab", name=small_disk / "sweep")
    host.ctl("resume" if is_under_way else "pause")
    run = host.submit(sweep)
    if is_under_way:
        sweep.await_block()
    ballast = fill(small_disk, leave=1 << 20)
    sweep.release()
    host.ctl("resume")
    host.run(host.sweep(f"echo other >> {host.root}/order"))
    ballast.unlink()
    assert "gives way" in host.wait(run)["warnings"][0]
    assert (host.root / "order").read_text().split() == (["a", "other", "b"] if is_under_way else ["other", "a", "b"])


def test_publishing_keeps_holes_and_the_reserve(small_disk, new_host):
    host = new_host(limits={"min_free_disk": "50MiB"}).start()
    holed = 'truncate -s 10G "$SWEEP_OUTPUT/big"; echo end >> "$SWEEP_OUTPUT/big"'
    sweep = host.sweep(holed, name=small_disk / "sparse")
    assert host.run(sweep)["warnings"] == []
    (copy,) = sweep.path.rglob("big")
    assert copy.stat().st_size == (10 << 30) + 4 and copy.stat().st_blocks < 100
    dense = host.sweep('head -c 60M /dev/urandom > "$SWEEP_OUTPUT/big"', name=small_disk / "dense")
    assert "limits.min_free_disk" in host.run(dense, expect=None)["warnings"][0] and not [*dense.path.rglob("big")]
