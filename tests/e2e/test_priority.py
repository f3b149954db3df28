import os
import shutil
import time

import pytest

from support.host import BLOCK, job, states, wait_until

TRACE = '>> "$SWEEP_DIR/../trace"'


def trace(host):
    return (host.root / "trace").read_text().split()


def nightly(host, configs="ab", **settings):
    script = f"echo $SWEEP_CONFIG$SWEEP_JOB$SWEEP_ROUND {TRACE}; {BLOCK}"
    return host.sweep(configs=configs, jobs=[job(script, name) for name in "xy"], **settings)


def interrupt(host, sweep, urgent=f"echo URGENT {TRACE}", **settings):
    low = host.submit(sweep)
    sweep.await_block()
    other = host.sweep(urgent, **settings)
    high = host.submit(other, "--priority", "high")
    sweep.release()
    return low, high, other


def test_waiting_runs_go_by_priority_and_then_in_order(host):
    host.ctl("pause")
    for name in ("low", "normal", "high", "normal"):
        last = host.submit(host.sweep(f"echo $SWEEP_RUN_ID {TRACE}"), "--priority", name)
    assert [run["id"] for run in host.json("status")["queue"]] == [3, 2, last, 1]
    host.ctl("resume")
    host.wait(1)
    assert trace(host) == ["3", "2", "4", "1"]
    assert "high, normal or low" in host.refusal("submit", host.sweep(), "--priority", "top")


@pytest.mark.parametrize(
    ("settings", "before", "tasks"),
    [
        ({"repeat": 2}, {"ax1", "bx1"}, 8),
        ({"configs": "a"}, {"ax1"}, 2),
        ({"hooks": {"setup": "true"}}, {"ax1", "ay1", "bx1", "by1"}, 4),
    ],
)
def test_a_higher_priority_takes_the_host_between_groups(host, settings, before, tasks):
    low, high, _ = interrupt(host, nightly(host, **settings))
    run, _ = host.wait(low), host.wait(high)
    order = trace(host)
    assert set(order[: order.index("URGENT")]) == before and len(set(order)) == len(order) == tasks + 1
    assert states(run) == ["succeeded"] * tasks and run["warnings"] == []


def test_tuning_is_handed_over_and_the_time_aside_is_free_even_across_a_restart(rig, machine):
    before = machine.settings()
    show = f"cat {machine.sysfs}/devices/system/cpu/intel_pstate/no_turbo {TRACE}"
    jobs = [job(f"{show}; {BLOCK}", name) for name in "xy"]
    low, high, urgent = interrupt(rig, rig.sweep(jobs=jobs, machine={"turbo": False}, timeout="5s"), f"{show}; {BLOCK}")
    urgent.await_block()
    aside = rig.json("status", low)
    assert aside["state"] == "queued" and "set aside" in rig.ctl("status").stdout
    past_its_timeout = time.monotonic() + 5 - aside["elapsed"]
    rig.restart()
    wait_until(lambda: time.monotonic() > past_its_timeout)
    urgent.release()
    assert states(rig.wait(low)) == ["succeeded"] * 2 and rig.json("status", high)["state"] == "succeeded"
    assert trace(rig) == ["1", "0", "1"] and machine.settings() == before


@pytest.mark.parametrize("has_begun", [False, True])
def test_a_run_that_waits_for_a_gpu_gives_way(rig, machine, has_begun):
    strangers = [{"pid": "1", "process_name": "stranger"}]
    sweep = rig.sweep(jobs=[job("true", name) for name in "xy"], machine={"gpus": [0]}, hooks={"after_job": BLOCK})
    machine.set(0, processes=[] if has_begun else strangers)
    low = rig.submit(sweep)
    if has_begun:
        sweep.await_block()
        machine.set(0, processes=strangers)
    sweep.release()
    rig.await_hold("stranger")
    assert rig.run(rig.sweep(), "--priority", "high")["state"] == "succeeded"
    machine.set(0, processes=[])
    assert states(rig.wait(low)) == ["succeeded"] * 2


@pytest.mark.parametrize("hooks", [{}, {"teardown": f"echo teardown {TRACE}"}])
def test_a_run_can_be_cancelled_while_it_is_set_aside(host, hooks):
    low, _, urgent = interrupt(host, nightly(host, "a", hooks=hooks), BLOCK)
    urgent.await_block()
    assert host.json("cancel", low)["state"] == ("queued" if hooks else "cancelled")
    urgent.release()
    assert states(host.wait(low, expect=130)) == ["succeeded", "cancelled"]
    assert trace(host) == ["ax1", *hooks]


def test_status_estimates_starts_from_earlier_runs(host):
    sweep = host.sweep(f"[ $SWEEP_RUN_ID = 1 ] || {{ {BLOCK}; }}", repeat=10)
    host.run(sweep)
    for priority in ("normal", "normal", "high"):
        host.submit(sweep, "--priority", priority)
        sweep.await_block()
    running, high, normal = host.json("status")["queue"]
    assert (running["id"], high["id"], "starts_in" in running) == (2, 4, False)
    assert normal["starts_in"] == pytest.approx(20 * high["starts_in"])


def test_the_host_file_limits_who_may_use_high(new_host, root_only):
    host = new_host(limits={"high_priority": ["someone"]}).start()
    os.chmod(host.socket, 0o666)
    host.binaries = shutil.copytree(host.binaries, host.root / "bin")
    sweep = host.sweep(publish="none")
    assert "limits.high_priority" in host.ctl("submit", sweep, "--priority", "high", user=65534, expect=4).stderr
    host.run(sweep, user=65534)
    host.run(sweep, "--priority", "high")


def test_a_long_matrix_gives_way_between_its_cells(host):
    script = f"echo $SWEEP_CONFIG$SWEEP_MATRIX_N {TRACE}; {BLOCK}"
    low, _, _ = interrupt(host, host.sweep(configs="ab", repeat=2, jobs=[job(script, matrix={"n": [1, 2, 3]})]))
    host.wait(low)
    assert sorted(trace(host)[:2]) == ["a1", "b1"] and trace(host)[2] == "URGENT"
