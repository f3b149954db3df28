"""Killing the daemon, the supervisor, or both. Another boot id in a stand-in for /proc plays a reboot."""

import json
import os
import random
import signal
import subprocess
import time

import pytest

from support.host import BLOCK, RESULT, is_alive, job, states, wait_until, write_files

COUNTED = f"echo $SWEEP_CONFIG >> trace; [ $SWEEP_CONFIG != b ] || {{ {BLOCK}; }}"


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("ends_while_down", [False, True])
def test_a_job_runs_once_and_keeps_its_status_across_a_restart(host, how, ends_while_down):
    sweep = host.sweep(
        f"""{COUNTED}; {RESULT}; [ $SWEEP_CONFIG != b ] || exit 7""",
        "abc",
    )
    client = host.spawn("run", sweep)
    sweep.await_block()
    host.kill(how)
    if ends_while_down:
        sweep.release()
        wait_until(lambda: not host.open_supervisors())
    host.start()
    sweep.release()
    client.communicate()
    assert client.returncode == 1
    assert [(task["exit_code"], task["attempts"]) for task in host.json("status", 1)["tasks"]] == [
        (0, 1),
        (7, 1),
        (0, 1),
    ]
    assert sweep.lines() == ["a", "b", "c"]
    assert [row["config"] for row in host.json("results", 1) if row["benchmark"] == "x"] == ["a", "b", "c"]


def test_a_timeout_needs_no_daemon(host):
    sweep = host.sweep(jobs=[job(f"echo $$ > pid; {BLOCK}", timeout="2s")])
    run = host.submit(sweep)
    pid = sweep.await_number("pid")
    host.kill()
    wait_until(lambda: not is_alive(pid))
    assert states(host.start().wait(run, expect=1)) == ["timed-out"]


def test_an_adopted_job_can_be_cancelled(host):
    sweep = host.sweep(BLOCK)
    run = host.submit(sweep)
    sweep.await_block()
    host.restart()
    host.ctl("cancel", run)
    assert states(host.wait(run, expect=130)) == ["cancelled"]


@pytest.mark.parametrize("containment", ["auto", "subreaper"])
@pytest.mark.parametrize("daemon_dies", [False, True])
def test_a_lost_attempt_is_ended_and_runs_again_next(new_host, containment, daemon_dies):
    host = new_host(containment=containment).start()
    escape = """if [ ! -e worker ]; then env -i setsid sh -c 'sleep 600 & echo $! > worker'
        else ! grep -qs '^State:.[RSD]' /proc/$(cat worker)/status || exit 9; fi"""
    sweep = host.sweep(
        f"[ $SWEEP_CONFIG != b ] || {escape}; {COUNTED}", "abc", hooks={"teardown": "echo down >> trace"}
    )
    run = host.submit(sweep)
    sweep.await_block()
    if daemon_dies:
        host.kill()
    os.kill(host.open_supervisors()[-1], signal.SIGKILL)
    if daemon_dies:
        host.start()
    wait_until(lambda: sweep.lines().count("b") == 2)
    sweep.release()
    assert [task["attempts"] for task in host.wait(run)["tasks"]] == [1, 2, 1]
    assert sweep.lines() == ["a", "b", "b", "c", "down"]
    assert host.sql("SELECT state FROM attempts") == [("succeeded",), ("lost",), ("succeeded",), ("succeeded",)]


def test_a_task_that_is_lost_every_time_is_given_up(host):
    run = host.run(host.sweep("[ $SWEEP_CONFIG = b ] || { kill -KILL $PPID; sleep 600; }", "ab"), expect=1)
    assert [(task["state"], task["attempts"]) for task in run["tasks"]] == [("lost", 4), ("succeeded", 1)]


def test_after_a_reboot_setup_runs_again_and_finished_tasks_do_not(new_host, folder):
    write_files(folder, {"proc/sys/kernel/random/boot_id": "first"})
    host = new_host(paths={"procfs": str(folder / "proc")}).start()
    sweep = host.sweep(COUNTED, "abc", hooks={"setup": "echo up >> trace", "teardown": "echo down >> trace"})
    run = host.submit(sweep)
    sweep.await_block()
    host.kill()
    os.kill(host.open_supervisors()[-1], signal.SIGTERM)  # As a shutdown does.
    wait_until(lambda: not host.open_supervisors())
    write_files(folder, {"proc/sys/kernel/random/boot_id": "second"})
    sweep.release()
    host.start().wait(run)
    assert sweep.lines() == ["up", "a", "b", "up", "b", "c", "down"]


@pytest.mark.parametrize("stage", ["setup", "install", "teardown"])
def test_hooks_and_builds_run_once_across_a_restart(host, stage):
    scripts = {
        name: f"echo {name} >> trace; export V=kept" + (f"; {BLOCK}" if name == stage else "")
        for name in ("setup", "install", "teardown")
    }
    sweep = host.sweep("echo $V >> trace", env={"backend": "none", "install": scripts.pop("install")}, hooks=scripts)
    run = host.submit(sweep)
    sweep.await_block()
    host.restart()
    sweep.release()
    host.wait(run)
    assert sweep.lines() == ["setup", "install", "kept", "teardown"]


def test_random_kills_lose_no_run_and_repeat_no_task(host, request):
    dice = random.Random(request.config.getoption("--seed"))
    note = 'echo "$SWEEP_RUN_ID {}" >> trace'
    sweep = host.sweep(
        f"{note.format('$SWEEP_CONFIG')}; {RESULT}",
        "abc",
        env={"backend": "none", "install": "true"},
        hooks={"setup": note.format("up"), "teardown": note.format("down")},
    )
    submitters = []
    for _ in range(request.config.getoption("--kills")):
        if len(host.json("status")["queue"]) < 2:
            submitters.append(host.spawn("submit", sweep))
        time.sleep(dice.uniform(0, 0.08))  # Not a wait: it picks the moment.
        host.restart()
    answers = [(client.communicate()[0], client.returncode) for client in submitters]
    assert {status for _, status in answers} <= {0, 4}  # 4: it came while no daemon listened.
    acknowledged = sorted(int(text.split()[1]) for text, status in answers if status == 0)

    assert acknowledged and acknowledged == sorted(run["id"] for run in host.json("list"))
    for run in acknowledged:
        assert [task["attempts"] for task in host.wait(run)["tasks"]] == [1, 1, 1]
    assert sweep.lines() == [f"{run} {what}" for run in acknowledged for what in ("up", "a", "b", "c", "down")]
    assert host.sql("SELECT count(*) FROM measurements") == [(len(acknowledged) * 3 * 3,)]
    assert sorted(path.name for path in (sweep / "results").iterdir()) == sorted(f"run{run}" for run in acknowledged)
    assert host.sql("PRAGMA integrity_check") == [("ok",)]
    print(f"{len(acknowledged)} runs")


def test_a_worker_whose_daemon_died_as_it_started_does_nothing(host, folder):
    """It would race with the next daemon's worker, and two that tune at once lose the host's old settings."""

    def is_removed_for(parent):
        (folder / "victim").mkdir(exist_ok=True)
        user = {"uid": os.getuid(), "gid": os.getgid(), "groups": os.getgroups()}
        greeting = json.dumps({"version": 3, "user": user, "parent": parent})
        request = json.dumps({"paths": [str(folder / "victim")]})
        subprocess.run([host.binaries / "sweepd-worker", "remove", greeting], input=request, text=True, check=False)
        return not (folder / "victim").exists()

    assert not is_removed_for(host.daemon.pid)
    assert is_removed_for(os.getpid())
