import contextlib
import fcntl
import os
import subprocess
from pathlib import Path

import pytest

from support.host import BLOCK, is_alive, job, states, wait_until

DETACH = "(setsid sh -c 'sleep 600 & echo $! > worker' &); until [ -s worker ]; do sleep 0.01; done"
IS_GONE = job('[ ! -e "/proc/$(cat worker)" ]', "next")
# Each link detaches and exits at once. All hold a lock, so a free lock proves that none is left.
FORK_CHAIN = """
import fcntl, os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
fcntl.flock(lock := open("chain", "w"), fcntl.LOCK_EX)
end = time.time() + 60
while time.time() < end and os.fork() == 0:
    os.setsid()
os._exit(0)
"""


@pytest.fixture(params=["cgroup", "subreaper"])
def contained(request, new_host):
    host = new_host(containment=request.param.replace("cgroup", "auto")).start()
    wait_until(lambda: "contained by" in host.log.read_text())
    if f"contained by {request.param}" not in host.log.read_text():
        pytest.skip("no cgroup v2 is writable")
    in_own_cgroup = (
        host.run(host.sweep("grep -q '^0::.*/sweepd-' /proc/self/cgroup"), expect=None)["state"] == "succeeded"
    )
    assert in_own_cgroup == (request.param == "cgroup")
    return host


@contextlib.contextmanager
def v1_cgroup(controller):
    """A cgroup of the test's own, below the one that it runs in."""
    places = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    own = [f"/sys/fs/cgroup/{controller}{path}" for _, name, path in places if name == controller]
    if not own or not os.access(own[0], os.W_OK):
        pytest.skip(f"needs a writable cgroup v1 {controller} controller")
    cgroup = Path(own[0]) / f"sweepd-test-{os.getpid()}"
    cgroup.mkdir()
    try:
        yield cgroup
    finally:
        wait_until(lambda: not (cgroup / "cgroup.procs").read_text())
        cgroup.rmdir()


@pytest.mark.parametrize(
    "ending, state", [("kill -KILL $$", "failed"), ("exit 0", "succeeded"), ("sleep 600", "timed-out")]
)
def test_a_detached_worker_is_gone_before_the_next_job_and_is_reported(contained, ending, state):
    sweep = contained.sweep(jobs=[job(f"{DETACH}; {ending}", timeout="2s"), IS_GONE])
    run = contained.run(sweep, expect=None)
    assert states(run) == [state, "succeeded"]
    assert f"leftover process: sleep (pid {sweep.await_number('worker')})" in run["tasks"][0]["warnings"][0]


def test_a_grandchild_that_ignores_sigterm_and_holds_stdout_is_killed_after_the_grace(contained):
    stubborn = """echo kept; sh -c 'trap "" TERM; echo $$ > worker; exec sleep 600' & wait"""
    run = contained.run(contained.sweep(jobs=[job(stubborn, timeout="2s", grace="200ms"), IS_GONE]), expect=1)
    assert states(run) == ["timed-out", "succeeded"]
    assert "kept" in contained.ctl("logs", run["id"]).stdout


def test_a_job_gets_its_grace_to_finish(contained):
    graceful = """trap 'sleep 0.3; echo saved > trace; exit 0' TERM; sleep 600 & wait"""
    sweep = contained.sweep(jobs=[job(graceful, timeout="1s", grace="1m")])
    assert states(contained.run(sweep, expect=1)) == ["timed-out"]
    assert sweep.lines() == ["saved"]


def test_a_chain_that_forks_as_fast_as_it_can_is_caught(contained):
    sweep = contained.sweep(files={"chain.py": FORK_CHAIN}, jobs=[job("python3 -S chain.py", grace="100ms")])
    run = contained.run(sweep)
    with (sweep / "chain").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert "leftover" in run["warnings"][0] and contained.json("status")["held"] is None


def test_a_stranger_with_the_same_name_and_variables_is_left_alone(contained):
    sweep = contained.sweep(
        jobs=[job(f"env -0 > variables; {DETACH}; {BLOCK}; [ -e again ] || {{ touch again; kill -KILL $PPID; }}")]
    )
    run = contained.submit(sweep)
    sweep.await_block()
    variables = dict(entry.split("=", 1) for entry in (sweep / "variables").read_text().split("\0") if entry)
    with subprocess.Popen(["sleep", "600"], env=variables, cwd=sweep) as stranger:
        sweep.release()
        contained.wait(run)
        assert stranger.poll() is None
        stranger.kill()


def test_a_job_killed_for_memory_says_so(host):
    with v1_cgroup("memory") as cgroup:
        for limit in cgroup.glob("memory.limit_in_bytes"), cgroup.glob("memory.memsw.limit_in_bytes"):
            for file in limit:
                file.write_text("32M")
        hog = f"echo $$ > {cgroup}/cgroup.procs; python3 -c 'x = b\"x\" * 10**9'"
        run = host.run(host.sweep(jobs=[job(hog, "hog"), job("kill -KILL $$", "shot"), job("true")]), expect=1)
    assert [task["reason"] for task in run["tasks"]] == [
        "out of memory: killed by the kernel (OOM)",
        "killed by SIGKILL",
        None,
    ]


def test_a_process_that_survives_sigkill_pauses_the_queue(host):
    with v1_cgroup("freezer") as cgroup:
        freeze = f"{DETACH}; cat worker > {cgroup}/cgroup.procs; echo FROZEN > {cgroup}/freezer.state"
        sweep = host.sweep(jobs=[job(freeze, grace="0s"), job("true", "next")])
        try:
            run = host.submit(sweep)
            assert f"(pid {sweep.await_number('worker')}) survived SIGKILL" in host.await_hold("paused")
            assert states(host.json("status", run))[1] == "queued"
        finally:
            (cgroup / "freezer.state").write_text("THAWED")
    wait_until(lambda: not is_alive(sweep.await_number("worker")))
    host.ctl("resume")
    host.wait(run)
    locks = "".join(lock.read_text() for lock in host.state.glob("runs/*/steps/*/lock"))
    # Unlike glob, walk passes over the cgroups that other tests remove meanwhile.
    assert not [path for path, _, _ in os.walk("/sys/fs/cgroup") if "/sweepd-" in path and path in locks]
