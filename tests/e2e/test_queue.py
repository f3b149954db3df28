import fcntl

from support.host import BLOCK, states, wait_until


def test_runs_take_turns_and_a_repeated_dispatch_gives_the_same_run(host):
    first = host.sweep(f"echo a >> ../trace; {BLOCK}")
    second = host.sweep("echo b >> ../trace")
    client = host.spawn("run", first, "--key", "dispatch-1")
    first.await_block()
    waiting = host.submit(second)
    assert host.submit(first, "--key", "dispatch-1") == 1
    assert "already belongs to run 1" in host.ctl("submit", second, "--key", "dispatch-1").stderr
    client.kill()
    client.communicate()
    host.restart()
    assert [run["state"] for run in host.json("status")["queue"]] == ["running", "queued"]
    first.release()
    host.wait(waiting)
    assert (host.root / "trace").read_text() == "a\nb\n"
    assert [(run["id"], run["state"]) for run in host.json("list")] == [(2, "succeeded"), (1, "succeeded")]


def test_pause_holds_the_queue_after_the_current_task_and_survives_a_restart(host):
    sweep = host.sweep(BLOCK, "ab")
    run = host.submit(sweep)
    sweep.await_block()
    host.ctl("pause")
    sweep.release()
    wait_until(lambda: states(host.json("status", run))[0] == "succeeded")
    host.restart()
    host.await_hold("paused")
    assert states(host.json("status", run)) == ["succeeded", "queued"]
    host.ctl("resume")
    host.wait(run)


def test_a_queued_run_is_cancelled_at_once_without_hooks(host):
    running = host.sweep(BLOCK)
    host.submit(running)
    sweep = host.sweep(hooks={"setup": "touch ran", "teardown": "touch ran"})
    run = host.submit(sweep)
    assert host.json("cancel", run)["state"] == "cancelled"
    running.release()
    host.wait(1)
    assert states(host.wait(run, expect=130)) == ["cancelled"] and not (sweep / "ran").exists()


def test_retry_runs_only_what_did_not_succeed(host):
    sweep = host.sweep(
        "echo $SWEEP_CONFIG >> trace; [ $SWEEP_CONFIG = a ] || [ -e fixed ]", "ab", hooks={"setup": "echo up >> trace"}
    )
    host.run(sweep, expect=1)
    (sweep / "fixed").touch()
    host.ctl("retry", "last")
    assert [task["attempts"] for task in host.wait(1)["tasks"]] == [1, 2]
    assert sweep.lines() == ["up", "a", "b", "up", "b"]
    assert "nothing to retry" in host.ctl("retry", 1).stdout


def test_two_daemons_never_measure_at_once_even_when_one_dies(new_host, folder):
    first, second = (new_host(paths={"lock": str(folder / "shared.lock")}).start() for _ in range(2))
    blocking = first.sweep(BLOCK)
    first.submit(blocking)
    blocking.await_block()
    first.kill()
    sweep = second.sweep(f"[ -e {blocking / 'go'} ]")
    run = second.submit(sweep)
    second.await_hold("another sweepd holds")
    first.start()
    blocking.release()
    first.wait(1)
    second.wait(run)


def test_flock_on_the_host_lock_keeps_sweepd_off(host):
    with (host.root / "host.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run = host.submit(host.sweep())
        host.await_hold("host lock")
    host.wait(run)
