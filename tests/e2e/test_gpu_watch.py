import os
import subprocess

import pytest

from support.host import BLOCK, RESULT, SHARED_DATA, TRACE, is_alive, states, wait_until, write_files
from support.machine import HW_SLOWDOWN, IDLE, POWER_CAP, REASONS, THERMAL, divided, script_only, t4

WATCHED = {"gpus": [0], "monitor": "100ms"}
LOCKED = {**WATCHED, "gpu_clocks": {"graphics": 900}}


@pytest.fixture
def stranger():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield {"pid": str(process.pid), "process_name": "/opt/gpu_burn, v2"}
        assert process.poll() is None


def test_a_foreign_process_is_waited_for_and_an_overlap_is_run_again(rig, machine, stranger):
    machine.set(0, processes=[stranger])
    sweep = rig.sweep(f"echo ran {TRACE}; {BLOCK}; {RESULT}", machine=WATCHED)
    run = rig.submit(sweep)
    assert f"/opt/gpu_burn? v2 (pid {stranger['pid']}) on GPU 0" in rig.await_hold("foreign process")
    assert sweep.lines() == []
    machine.set(0, processes=[])
    sweep.await_block()
    machine.set(0, processes=[stranger])
    machine.await_samples("compute-apps")
    machine.set(0, processes=[])
    sweep.release()
    task = rig.wait(run)["tasks"][0]
    assert (task["attempts"], task["disturbed_attempts"]) == (2, 1)
    first, second = rig.json("monitor", run)
    assert (first["state"], second["state"]) == ("disturbed", "succeeded") and "gpu_burn" in first["reason"]
    assert os.listdir(first["output"]) == ["r.json"]
    kept = [row["disturbed"] for row in rig.json("results", run, "--all-attempts") if row["benchmark"] == "x"]
    assert kept == [True, False]
    assert not any(row["disturbed"] for row in rig.json("results", run))


def test_the_runs_own_processes_and_other_cards_disturb_nothing(rig, machine, stranger):
    machine.set(1, processes=[stranger], **{REASONS: THERMAL})
    job = f"setsid sh -c 'echo $$ > pid; exec sleep 600' & {BLOCK}; kill $(cat pid)"
    sweep = rig.sweep(job, machine=WATCHED, hooks={"setup": "sleep 600 & echo $! > server"})
    run = rig.submit(sweep)
    own = [{"pid": str(sweep.await_number(name)), "process_name": name} for name in ("pid", "server")]
    machine.set(0, processes=own)
    machine.await_samples("compute-apps")
    sweep.release()
    assert rig.wait(run)["tasks"][0]["attempts"] == 1


def test_a_busy_card_is_waited_for_and_a_cancel_ends_the_wait(rig, machine):
    machine.set(0, **{"utilization.gpu": "97 %"})
    run = rig.submit(rig.sweep(machine=WATCHED))
    assert "97% busy" in rig.await_hold("idle")
    rig.ctl("cancel", run)
    assert states(rig.wait(run, expect=130)) == ["cancelled"]


@pytest.mark.parametrize("between_tasks", [False, True])
def test_a_hung_then_failing_nvidia_smi_holds_the_queue(rig, machine, between_tasks):
    rig.configure(paths=machine.paths, limits={"nvidia_smi": "2s"})
    sweep = rig.sweep(configs="ab", machine=WATCHED, hooks={"after_job" if between_tasks else "setup": BLOCK})
    run = rig.submit(sweep)
    sweep.await_block()
    machine.set(hang=True)
    sweep.release()
    assert "no answer within 2s" in rig.await_hold("host fault")
    machine.set(0, lost=True)
    machine.set(hang=False)
    rig.await_hold("Unknown Error")
    machine.set(0, lost=False)
    assert [task["attempts"] for task in rig.wait(run)["tasks"]] == [1, 1]
    wait_until(lambda: not any(is_alive(call.split()[0]) for call in machine.calls()), "each nvidia-smi to end")


def test_a_cancel_does_not_wait_for_a_hung_nvidia_smi(rig, machine):
    rig.configure(paths=machine.paths, limits={"nvidia_smi": "1h"})
    machine.set(hang=True)
    run = rig.submit(rig.sweep(machine=WATCHED))
    pid = wait_until(machine.calls)[0].split()[0]
    rig.ctl("cancel", run)
    rig.wait(run, expect=130)
    wait_until(lambda: not is_alive(pid), "nvidia-smi to end")


@script_only
@pytest.mark.parametrize("query", ["query-gpu", "query-compute-apps"])
def test_a_job_that_could_not_be_watched_is_not_valid(rig, machine, query):
    sweep = rig.sweep(BLOCK, machine={**WATCHED, "reruns": 0})
    run = rig.submit(sweep)
    sweep.await_block()
    loop = machine.loop_pid(query)
    machine.set(error="Failed to query the device: GPU is lost", failing_query=query)
    wait_until(lambda: not is_alive(loop), "the loop's end")
    sweep.release()
    assert "GPU is lost" in rig.wait(run, expect=1)["tasks"][0]["reason"]


@pytest.mark.parametrize(
    ("cells", "settings", "cause"),
    [
        ({REASONS: THERMAL}, WATCHED, "hw_thermal_slowdown"),
        ({REASONS: HW_SLOWDOWN}, {**WATCHED, "monitor": False}, "hw_slowdown"),
        ({REASONS: POWER_CAP}, LOCKED, "sw_power_cap"),
        ({"clocks.current.graphics": "810 MHz"}, LOCKED, "ran at 810 MHz, though locked at 900"),
        ({REASONS: POWER_CAP, "clocks.current.graphics": "810 MHz"}, LOCKED, "lower clock in gpu_clocks, such as 810"),
        ({REASONS: POWER_CAP, "clocks.current.graphics": "810 MHz"}, WATCHED, None),
        ({REASONS: IDLE, "clocks.current.graphics": "300 MHz"}, LOCKED, None),
    ],
)
def test_throttling_is_retried_a_bounded_number_of_times_and_idling_is_not(rig, machine, cells, settings, cause):
    machine.set(0, under_load=t4()["under_load"] | cells)
    run = rig.run(
        rig.sweep(f"{machine.load}; {RESULT}", machine=settings, hooks=machine.hooks), expect=int(bool(cause))
    )
    task = run["tasks"][0]
    if cause:
        assert (task["state"], task["attempts"]) == ("disturbed", 3)
        assert task["reason"].startswith("no valid samples") and cause in task["reason"]
        assert all(row["disturbed"] and row["partial"] for row in rig.json("results", 1))
        assert settings["monitor"] or not machine.calls("-lms")
    else:
        assert task["attempts"] == 1
        assert rig.json("monitor", 1)[0]["samples"]["gpus"]["0"][-1]["reasons"] in (["gpu_idle"], ["sw_power_cap"])


@script_only
@pytest.mark.parametrize("unknown", ["clocks_throttle_reasons.active", REASONS, "mig.mode.current"])
def test_one_loop_gives_a_time_series_under_old_and_new_names(rig, machine, unknown):
    machine.set(unknown_fields=[unknown])
    write_files(machine.procfs, {"meminfo": "MemTotal: 8388608 kB\nMemAvailable: 7340032 kB\n"})
    sweep = rig.sweep(BLOCK, machine=WATCHED)
    run = rig.submit(sweep)
    sweep.await_block()
    machine.await_samples("query-gpu")
    launches = len(machine.calls())
    machine.await_samples("query-gpu")
    assert len(machine.calls()) <= launches + 1  # The loop for processes may be slow to start.
    sweep.release()
    rig.wait(run)
    samples = rig.json("monitor", run)[0]["samples"]
    series = samples["gpus"]["0"]
    assert len(series) > 4 and series[0]["time"] < series[-1]["time"] and samples["host"][0]["memory"] == 1024
    assert {key: series[0][key] for key in ("power", "temperature", "graphics_clock", "reasons")} == {
        "power": 26.78,
        "temperature": 40,
        "graphics_clock": 585,
        "reasons": ["gpu_idle"],
    }
    assert "585" in rig.ctl("monitor", run).stdout


def test_a_mig_device_is_chosen_by_uuid_and_no_value_is_not_zero(rig, machine):
    machine.set(1, **divided(t4(1), "MIG-11", "MIG-12"))
    sweep = rig.sweep(f"echo $CUDA_VISIBLE_DEVICES {TRACE}", machine={"gpus": ["MIG-12"]})
    assert rig.run(sweep)["host"]["gpu.1.mig"] == "Enabled" and sweep.lines() == ["MIG-12"]
    assert rig.json("monitor", 1)[0]["samples"]["gpus"]["1"][0]["utilization"] is None


@script_only
@pytest.mark.skipif(not SHARED_DATA.exists(), reason="the captures of real drivers are absent")
def test_the_cells_of_a_real_h100(rig, machine):
    header, values = (SHARED_DATA / "results/nvidia-smi/h100-query-gpu.csv").read_text().splitlines()
    loaded = dict(zip((name.split(" [")[0] for name in header.split(", ")), values.split(", "), strict=True))
    machine.set(gpus=[{**loaded, "utilization.gpu": "0 %", "processes": [], "under_load": loaded}])
    settings = {"gpus": [0], "gpu_clocks": {"graphics": 1980, "memory": 2619}}
    run = rig.run(rig.sweep(machine.load, machine=settings, hooks=machine.hooks))
    assert (run["host"]["gpu.0.name"], run["host"]["gpu.driver"]) == ("NVIDIA H100 80GB HBM3", "590.48.01")
    last = rig.json("monitor", 1)[0]["samples"]["gpus"]["0"][-1]
    assert (last["utilization"], last["memory_used"], last["power"]) == (100, 19818, 631.95)


def test_a_host_without_cards_says_so_and_an_optional_gpu_goes_without(rig, machine):
    machine.set(gpus=[])
    assert "has no GPU" in rig.run(rig.sweep(machine=WATCHED), expect=1)["reason"]
    assert "has no GPU" in rig.run(rig.sweep(machine={**LOCKED, "optional": ["gpus"]}))["warnings"][0]


@pytest.mark.parametrize(("busy_cpu", "state"), [(0, "disturbed"), (1, "succeeded")])
def test_foreign_load_counts_only_on_the_pinned_cpus(rig, machine, busy_cpu, state):
    cpu = min(os.sched_getaffinity(0))
    quiet = f"cpu 0 0 0 0\ncpu{cpu} 0 0 0 0\ncpu{cpu + 1} 0 0 0 0\n"
    write_files(machine.procfs, {"stat": quiet})
    job = f"sed -i 's/^cpu{cpu + busy_cpu} 0/cpu{cpu + busy_cpu} 9000/' {machine.procfs}/stat"
    run = rig.run(rig.sweep(job, machine={"cpus": cpu, "reruns": 0}), expect=None)
    assert states(run) == [state]
    assert state == "succeeded" or "foreign load took 1m30s" in run["tasks"][0]["reason"]


def test_the_jobs_own_load_is_not_foreign(rig, machine):
    cpu = min(os.sched_getaffinity(0))
    write_files(machine.procfs, {"stat": f"cpu{cpu} 0 0 0 0\n"})
    spin = "python3 -c 'import time\nwhile time.process_time() < 0.6: pass'"
    rig.run(rig.sweep(f"{spin}; echo cpu{cpu} 60 0 0 0 > {machine.procfs}/stat", machine={"cpus": cpu, "reruns": 0}))
    assert rig.json("monitor", 1)[0]["disturbances"] == []


def test_the_host_is_sampled_by_default_and_not_when_switched_off(host):
    sweep = host.sweep("python3 -c 'import time\nwhile time.process_time() < 0.3: pass'")
    host.run(sweep)
    host.run(sweep, "--set", "machine.monitor=false")
    sample = host.json("monitor", 1)[0]["samples"]["host"][0]
    assert 0 < sample["cpu"] <= 100 and sample["memory"] > 0
    assert host.json("monitor", 2)[0]["samples"] == {"host": [], "gpus": {}}


def test_nothing_is_tuned_under_a_foreign_process(rig, machine, stranger):
    machine.set(0, processes=[stranger])
    before = machine.settings()
    run = rig.submit(rig.sweep(machine={**LOCKED, "smt": False}))
    rig.await_hold("foreign process")
    assert machine.settings() == before
    machine.set(0, processes=[])
    rig.wait(run)


@pytest.mark.parametrize(("gpus", "seen"), [([0], "0"), ([7], "")])
def test_nothing_moves_a_job_to_an_unwatched_card(rig, gpus, seen):
    hooks = {"before_job": "export CUDA_VISIBLE_DEVICES=1"}
    sweep = rig.sweep(
        f'echo "${{CUDA_VISIBLE_DEVICES-all}}" {TRACE}', machine={"gpus": gpus, "optional": True}, hooks=hooks
    )
    rig.run(sweep)
    assert sweep.lines() == [seen]


def test_the_tools_without_a_card_fail_the_run_at_once(rig, machine):
    machine.set(has_driver=False)
    write_files(machine.sysfs, {"bus/pci/devices/0000:00:00.0/vendor": "0x8086\n"})
    assert "has no GPU" in rig.run(rig.sweep(machine=WATCHED), expect=1)["reason"]
