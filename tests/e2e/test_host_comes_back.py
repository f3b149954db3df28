"""No sweep can keep the host from the next run."""

import fcntl
import glob
import os
import signal
import time

import pytest

from support.host import BLOCK, RESULT, TRACE, job, states, wait_until

DEAF = f"trap '' TERM; {BLOCK}"


def test_a_forced_cancel_leaves_no_grace_and_runs_only_the_hosts_clean_up(host):
    sweep = host.sweep(jobs=[job(DEAF, grace="5m")], hooks={"after_job": "sleep 600", "teardown": "sleep 600"})
    host.configure(hooks={"teardown": f"echo down >> {sweep.path}/trace"})
    run = host.submit(sweep)
    sweep.await_block()
    host.ctl("cancel", run)
    host.ctl("cancel", run, "--force")
    assert states(host.wait(run, expect=130)) == ["cancelled"] and sweep.lines() == ["down"]


def test_the_host_cuts_a_long_grace(host):
    host.configure(limits={"grace": "100ms"})
    run = host.run(host.sweep(jobs=[job(DEAF, timeout="200ms", grace="24h")]), expect=1)
    assert states(run) == ["timed-out"] and "limits.grace" in run["warnings"][0]


@pytest.mark.parametrize("hook", ["setup", "before_job", "after_job", "teardown"])
def test_the_host_limits_each_hook(host, hook):
    host.configure(limits={"hook": "200ms"})
    assert "limits.hook" in host.ctl("run", host.sweep(hooks={hook: "sleep 600"}), "--json", expect=None).stdout


def test_a_stopped_supervisor_still_keeps_its_timeout(host):
    run = host.run(host.sweep(jobs=[job("kill -STOP $PPID; sleep 600", timeout="300ms")]), expect=1)
    assert states(run) == ["timed-out"]


def test_a_worker_that_hangs_is_timed_out(host):
    host.configure(limits={"worker": "500ms"})
    sweep = host.sweep(f"{BLOCK}; {RESULT}")
    run = host.submit(sweep)
    sweep.await_block()
    # Opening a file that is leased blocks for 45 s, as on a dead mount.
    (output,) = host.state.glob("users/*/outputs/*/*")
    (output / "leased.json").write_text("{}")
    handler = signal.signal(signal.SIGIO, signal.SIG_IGN)
    with (output / "leased.json").open("r+") as leased:
        fcntl.fcntl(leased, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        sweep.release()
        ended = host.wait(run, expect=1)
    signal.signal(signal.SIGIO, handler)
    assert any("took longer than" in text for text in [ended["tasks"][0]["reason"], *ended["warnings"]])


def test_a_runs_timeout_ignores_a_jump_of_the_clock(new_host, folder):
    libraries = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
    if not libraries:
        pytest.skip("faketime is not installed")
    offset = folder / "offset"
    offset.write_text("+0")
    faking = {"LD_PRELOAD": libraries[0], "FAKETIME_TIMESTAMP_FILE": str(offset), "FAKETIME_NO_CACHE": "1"}
    host = new_host().start(env={**faking, "FAKETIME_DONT_FAKE_MONOTONIC": "1"})
    sweep = host.sweep(BLOCK, "ab", timeout="1h")
    run = host.submit(sweep)
    sweep.await_block()
    offset.write_text("+3d")
    sweep.release()
    assert states(host.wait(run)) == ["succeeded"] * 2
    assert host.sql("SELECT ended_at FROM runs")[0][0] > time.time() + 86400


def test_a_runs_teardown_comes_from_the_host_file_of_its_setup(host):
    sweep = host.sweep(BLOCK)

    def hooks(version):
        return {name: f"echo {name} {version} >> {sweep.path}/trace" for name in ("setup", "teardown")}

    host.configure(hooks=hooks("old"))
    runs = [host.submit(sweep), host.submit(sweep)]
    sweep.await_block()
    host.configure(hooks=hooks("new")).restart()
    sweep.release()
    host.wait(runs[1])
    assert sweep.lines() == ["setup old", "teardown old", "setup new", "teardown new"]


def test_tmpdir_leaves_room_for_rays_sockets_and_is_cleared_away(host):
    sweep = host.sweep(f'touch "$TMPDIR/x"; echo "$TMPDIR" {TRACE}')
    host.run(sweep)
    (name,) = sweep.lines()
    assert len(name + "/ray/session_2026-01-01_00-00-00_000000_4194304/sockets/plasma_store") <= 107
    wait_until(lambda: not os.path.lexists(name))
