"""The daemon outlives a failing database, dying workers and a shortage of descriptors."""

import collections
import contextlib
import json
import os
import random
import resource
import signal
import sqlite3

import pytest

from support.host import BLOCK, BUILD, RESULT, TRACE, states, wait_until
from support.services import AWS_KEYS, GITHUB_JOB, Bucket

SHIM = BUILD / "tests/libfault_shim.so"
SHARES = 4


def persist(host, *command, **options):
    """The fault may strike the request itself, which a user would then send again."""
    return json.loads(wait_until(lambda: host.ctl(*command, "--json", expect=None, **options).stdout, command[0]))


def run_with_fault(new_host, minio, call="", turn=0):
    bucket = Bucket(minio)
    host = new_host(uploads={"v3": bucket.target()})
    sweep = host.sweep(
        f"echo $SWEEP_CONFIG {TRACE}; {RESULT}",
        "ab",
        hooks={"setup": f"echo up {TRACE}", "teardown": f"echo down {TRACE}"},
    )
    hooks = {"setup": f"echo host-up >> {sweep.path}/trace", "teardown": f"echo host-down >> {sweep.path}/trace"}
    host.configure(uploads={"v3": bucket.target()}, hooks=hooks)
    log = host.root / "calls"
    host.start(env={"LD_PRELOAD": str(SHIM), "FAULT_LOG": str(log), "FAULT_CALL": call, "FAULT_TURN": str(turn)})
    log.touch()
    wait_until(lambda: "id" in persist(host, "submit", sweep, "--upload", "--key", "one", env=AWS_KEYS | GITHUB_JOB))
    wait_until(lambda: host.sql("SELECT 1 FROM runs WHERE ended_at IS NOT NULL"), f"the run, after {call}")
    wait_until(lambda: host.sql("SELECT state FROM uploads") == [("delivered",)], f"the upload, after {call}")
    calls = log.read_text().splitlines()
    log.unlink()

    (listed,) = host.json("list")
    run = host.json("status", listed["id"])
    assert (run["state"], states(run), run["warnings"]) == ("succeeded", ["succeeded"] * 2, []), (call, turn)
    assert sweep.lines() == ["host-up", "up", "a", "b", "down", "host-down"], (call, turn)
    assert [row["config"] for row in host.json("results", run["id"]) if row["benchmark"] == "x"] == ["a", "b"]
    assert [path.name for path in (sweep / "results").iterdir()] == [run["label"]], (call, turn)
    assert len(set(bucket.writes())) == len(bucket.writes()) == 2, (call, turn)
    assert host.kill(signal.SIGTERM) == 0
    return calls


@pytest.mark.parametrize("share", range(SHARES))
def test_each_database_call_and_each_worker_fails_in_turn(new_host, minio, pytestconfig, share):
    """Every write and every worker fails once. Of the reads that repeat one statement, a seeded one does."""
    dice = random.Random(pytestconfig.getoption("seed"))
    counts = collections.Counter(run_with_fault(new_host, minio))
    assert counts["COMMIT"] and counts["worker dies at once: publish"]
    faults = [
        (call, turn)
        for call, count in sorted(counts.items())
        for turn in ([dice.randint(1, count)] if call.startswith("SELECT") else range(1, count + 1))
    ][share::SHARES]
    struck = ["FAILED" in run_with_fault(new_host, minio, *fault) for fault in faults]
    # How often the daemon looks at its queue depends on timing, so a few turns never come.
    assert sum(struck) > 0.9 * len(faults)


def test_a_locked_database_delays_an_upload_and_a_run_but_loses_neither(host, bucket):
    host.configure(uploads={"v3": bucket.target()})
    sweep = host.sweep(f"{BLOCK}; {RESULT}")
    run = host.submit(sweep, "--upload", env=AWS_KEYS | GITHUB_JOB)
    sweep.await_block()
    with contextlib.closing(sqlite3.connect(host.state / "sweepd.db")) as outsider:
        outsider.execute("BEGIN IMMEDIATE")
        sweep.release()
        host.await_hold("locked")
        assert (host.state / f"private/{run}").exists()
    assert host.wait(run)["uploads"][0]["state"] == "delivered" and not (host.state / f"private/{run}").exists()


def test_idle_clients_cannot_use_up_the_descriptors(new_host):
    host = new_host().start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))
    with contextlib.ExitStack() as idle:
        for _ in range(300):
            idle.enter_context(host.connect())
        assert states(host.run(host.sweep(RESULT, "ab"))) == ["succeeded"] * 2


def test_a_deleted_database_is_noticed_and_rescued(host):
    host.run(host.sweep(RESULT))
    (host.state / "sweepd.db").unlink()
    assert "sweepd.db.rescued" in host.ctl("submit", host.sweep(), expect=1).stderr
    assert "was deleted" in host.ctl("doctor", expect=1).stdout
    host.kill(signal.SIGTERM)
    (host.state / "sweepd.db-wal").unlink(missing_ok=True)
    (host.state / "sweepd.db.rescued").rename(host.state / "sweepd.db")
    assert "x" in [row["benchmark"] for row in host.start().json("results", 1)]


def test_doctor_finds_a_corrupt_database(host):
    host.run(host.sweep(RESULT))
    ((page,),), ((size,),) = (
        host.sql("SELECT rootpage FROM sqlite_schema WHERE name = 'series'"),
        host.sql("PRAGMA page_size"),
    )
    host.kill(signal.SIGTERM)
    with contextlib.closing(sqlite3.connect(host.state / "sweepd.db")) as outsider:
        outsider.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    with (host.state / "sweepd.db").open("r+b") as file:
        os.pwrite(file.fileno(), b"\xff" * size, (page - 1) * size)
    assert "restore a backup" in host.start().ctl("doctor", expect=1).stdout


def test_a_large_run_is_queued_shown_and_cancelled_whole(host):
    host.ctl("pause")
    sweep = host.sweep(jobs=[{"name": "bench", "run": "true", "matrix": {"n": list(range(100))}}], repeat=45)
    assert len(host.json("check", sweep)["tasks"]) == 4500
    run = host.json("submit", sweep)
    assert len({json.dumps(task) for task in run["tasks"]}) == 4500
    assert states(host.json("cancel", run["id"])) == ["cancelled"] * 4500
