import os
import shutil
import signal
from pathlib import Path

import pytest

from support.host import BLOCK, TRACE, is_alive, states, wait_until, write_files
from support.machine import CPU, t4, without_application_clocks

EVERYTHING = {
    "governor": "performance",
    "cpu_frequency": "2.5GHz",
    "turbo": False,
    "smt": False,
    "gpus": [1],
    "gpu_clocks": {"graphics": 900, "memory": 5001},
}
CPUS = sorted(os.sched_getaffinity(0))


@pytest.mark.parametrize("ending", ["succeeded", "failed", "cancelled"])
def test_settings_hold_during_the_job_and_come_back_exactly(rig, machine, ending):
    before = machine.settings()
    sweep = rig.sweep(f"echo $CUDA_VISIBLE_DEVICES {TRACE}; {BLOCK}; [ {ending} != failed ]", machine=EVERYTHING)
    run = rig.submit(sweep)
    sweep.await_block()
    assert machine.cpu("cpu3/cpufreq/scaling_governor") == "performance"
    assert machine.cpu("cpu0/cpufreq/scaling_min_freq") == machine.cpu("cpu0/cpufreq/scaling_max_freq") == "2500000"
    assert (machine.cpu("intel_pstate/no_turbo"), machine.cpu("smt/control")) == ("1", "off")
    other, chosen = machine.state()["gpus"]
    assert other == t4(0)
    assert (chosen["clocks.applications.graphics"], chosen["persistence_mode"]) == ("900 MHz", "Enabled")
    rig.ctl("cancel", run) if ending == "cancelled" else sweep.release()
    assert rig.wait(run, expect=None)["state"] == ending
    assert sweep.lines() == ["1"]
    assert machine.settings() == before


def test_schedutil_returns_after_a_hook_fails_halfway(rig, machine):
    governor = machine.sysfs / CPU / "cpu0/cpufreq/scaling_governor"
    hooks = {"before_job": f"cat {governor} {TRACE}; false", "teardown": f"cat {governor} {TRACE}"}
    sweep = rig.sweep(machine={"governor": "performance"}, hooks=hooks)
    rig.run(sweep, expect=1)
    assert sweep.lines() == ["performance", "schedutil"]


def test_settings_return_after_daemon_and_job_are_killed(rig, machine):
    before = machine.settings()
    job = f'echo $$ > "$SWEEP_DIR/pid"; {BLOCK}'
    sweep = rig.sweep(job, machine=EVERYTHING, hooks={"teardown": f"echo teardown {TRACE}"})
    run = rig.submit(sweep)
    sweep.await_block()
    rig.kill()
    for pid in (*rig.open_supervisors(), sweep.await_number("pid")):
        os.kill(pid, signal.SIGKILL)
    assert machine.settings() != before
    sweep.release()
    assert rig.start().wait(run)["tasks"][0]["attempts"] == 2
    assert (machine.settings(), sweep.lines()) == (before, ["teardown"])


def test_a_reboot_makes_the_saved_values_stale(rig, machine):
    sweep = rig.sweep(BLOCK, machine={"governor": "performance"})
    run = rig.submit(sweep)
    sweep.await_block()
    rig.kill()
    write_files(machine.procfs, {"sys/kernel/random/boot_id": "second"})
    write_files(machine.sysfs, {f"{CPU}/cpu0/cpufreq/scaling_governor": "powersave\n"})
    sweep.release()
    rig.start().wait(run)
    assert machine.cpu("cpu0/cpufreq/scaling_governor") == "powersave"


def test_a_pause_gives_the_host_back_until_it_ends(rig, machine):
    before = machine.settings()
    job = f"cat {machine.sysfs / CPU}/cpu0/cpufreq/scaling_governor {TRACE}; {BLOCK}"
    sweep = rig.sweep(job, "ab", machine=EVERYTHING)
    run = rig.submit(sweep)
    sweep.await_block()
    rig.ctl("pause")
    sweep.release()
    wait_until(lambda: machine.settings() == before, "the old settings")
    rig.ctl("resume")
    assert rig.wait(run)["warnings"] == []
    assert (sweep.lines(), machine.settings()) == (["performance"] * 2, before)


def test_a_change_that_outlives_its_daemon_is_still_undone(rig, machine):
    before = machine.settings()
    machine.set(change_time=2)
    run = rig.submit(rig.sweep(machine={"gpus": [0], "gpu_persistence": False, "gpu_power_limit": 65}))
    wait_until(lambda: machine.calls("pausing"), "the change")
    orphan = int(machine.calls("pausing")[0].split()[0])
    rig.kill()
    machine.set(change_time=0)
    rig.start().wait(run)
    wait_until(lambda: not is_alive(orphan), "the change to end")
    assert machine.settings() == before


def test_a_gpu_that_hangs_at_the_end_is_restored_once_it_answers(rig, machine):
    before = machine.settings()
    rig.configure(paths=machine.paths, limits={"nvidia_smi": "2s"})
    hooks = {"after_job": BLOCK, "teardown": f"echo teardown {TRACE}"}
    sweep = rig.sweep(machine=EVERYTHING, hooks=hooks)
    run = rig.submit(sweep)
    sweep.await_block()
    machine.set(hang=True)
    sweep.release()
    assert "cannot restore" in rig.wait(run)["warnings"][0]
    assert (machine.settings()[0], sweep.lines()) == (before[0], ["teardown"])
    rig.await_hold("cannot restore")
    machine.set(hang=False)
    wait_until(lambda: machine.settings() == before and not rig.json("status")["held"], "the old clocks")


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("governor", "ondemand", "no governor 'ondemand'"),
        ("cpu_frequency", 9000, "outside this CPU's 1200 to 3500 MHz"),
        ("gpu_clocks", {"graphics": 7777}, "is not supported"),
        ("cpus", 8000, "CPUs 8000"),
        ("numa", 7, "no NUMA node 7"),
        ("gpus", [5], "no GPU 5; its cards are 0, 1"),
    ],
)
def test_a_setting_that_cannot_be_applied_fails_the_run_unless_optional(rig, machine, key, value, cause):
    before = machine.settings()
    sweep = rig.sweep(f"echo ran {TRACE}", machine={**EVERYTHING, key: value})
    run = rig.run(sweep, expect=1)
    assert f"machine.{key}" in run["reason"] and cause in run["reason"]
    assert (states(run), sweep.lines(), machine.settings()) == (["skipped"], [], before)
    assert cause in rig.run(sweep, "--set", f"machine.optional=[{key}]")["warnings"][0]
    assert machine.settings() == before


def test_settings_are_read_back(rig, machine):
    machine.set(ignores_changes=True)
    sweep = rig.sweep(machine={"gpus": [0], "gpu_clocks": {"graphics": 900}})
    assert "read 5001,585 after 5001,900 was set" in rig.run(sweep, expect=1)["reason"]
    turbo = machine.sysfs / CPU / "intel_pstate/no_turbo"
    turbo.unlink()
    turbo.symlink_to(os.devnull)
    assert "after 1 was written" in rig.run(rig.sweep(machine={"turbo": False}), expect=1)["reason"]


def test_other_kernels_have_boost_and_no_smt_switch(rig, machine):
    for folder in ("intel_pstate", "smt"):
        shutil.rmtree(machine.sysfs / CPU / folder)
    write_files(machine.sysfs, {f"{CPU}/cpufreq/boost": "1\n"})
    before = machine.settings()
    job = f"cd {machine.sysfs / CPU}; cat cpufreq/boost cpu?/online {TRACE}"
    sweep = rig.sweep(job, machine={"turbo": False, "smt": False})
    rig.run(sweep)
    assert (sweep.lines(), machine.settings()) == (list("01100"), before)


def test_an_administrators_own_application_clock_returns(rig, machine):
    machine.set(0, **{"clocks.applications.graphics": "1005 MHz", "clocks.current.graphics": "1005 MHz"})
    before = machine.settings()
    rig.run(rig.sweep(machine={"gpus": [0], "gpu_clocks": {"graphics": 900}}))
    assert machine.calls("-ac 5001,900") and machine.settings() == before


def test_a_driver_without_application_clocks_gets_a_lock(rig, machine):
    machine.set(gpus=[without_application_clocks(t4())])
    before = machine.settings()
    rig.run(rig.sweep(machine={"gpus": "all", "gpu_clocks": {"graphics": 900, "memory": 5001}}))
    assert machine.calls("-lgc 900,900") and machine.settings() == before
    slower = rig.sweep(machine={"gpus": "all", "gpu_clocks": {"graphics": 900, "memory": 405}})
    assert "not supported" in rig.run(slower, expect=1)["reason"]
    assert machine.settings() == before


def test_the_host_file_restricts_sweeps_but_not_its_own_defaults(rig, machine):
    tuning = {"allow": ["cpus", "gpus"], "cpus": CPUS[0], "gpus": [1]}
    rig.configure(paths=machine.paths, tuning=tuning, defaults={"machine": {"turbo": False}})
    assert "tuning.allow" in rig.refusal("run", rig.sweep(machine={"governor": "performance"}))
    assert "machine.turbo is not allowed" in rig.refusal("run", rig.sweep(machine={"turbo": True}))
    assert "choose among" in rig.refusal("run", rig.sweep(machine={"cpus": CPUS[0] + 1}))
    assert "not allowed" in rig.run(rig.sweep(machine={"gpus": [t4(0)["uuid"]]}), expect=1)["reason"]
    assert rig.run(rig.sweep(machine={"gpus": "all"}))["host"]["job.gpus"] == t4(1)["uuid"]


@pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")
def test_the_job_is_pinned_and_sweepd_keeps_away(rig):
    job = (
        f'echo ${{GOMP_CPU_AFFINITY-unset}} $(cat /proc/self/personality) {TRACE}; echo $$ > "$SWEEP_DIR/pid"; {BLOCK}'
    )
    sweep = rig.sweep(job, machine={"cpus": [CPUS[-1]], "aslr": False})
    run = rig.submit(sweep)
    sweep.await_block()
    assert os.sched_getaffinity(sweep.await_number("pid")) == {CPUS[-1]}
    for pid in (rig.daemon.pid, *rig.open_supervisors()):
        assert os.sched_getaffinity(pid) == set(CPUS[:-1])
    sweep.release()
    rig.wait(run)
    assert sweep.lines() == ["unset 00040000"]
    assert os.sched_getaffinity(rig.daemon.pid) == set(CPUS)


@pytest.mark.skipif(not Path("/proc/self/numa_maps").exists(), reason="this kernel has no NUMA")
def test_numa_binds_memory_and_cpus(rig, machine):
    write_files(machine.sysfs, {"devices/system/node/node0/cpulist": f"{CPUS[0]}\n"})
    sweep = rig.sweep(f"(head -1 /proc/self/numa_maps; nproc) {TRACE}", machine={"numa": 0})
    rig.run(sweep)
    assert "bind:0" in sweep.lines()[0] and sweep.lines()[1] == "1"


def test_two_fingerprints_can_be_compared(rig, machine):
    first = rig.run(rig.sweep(machine={"gpus": [0]}))["host"]
    assert (first["gpu.0.name"], first["boot_id"], first["kernel"]) == ("Tesla T4", "first", os.uname().release)
    rig.run(rig.sweep(machine={"gpus": [0]}))
    assert rig.json("host", 1, 2) == [] and rig.json("host", 2) == first
    machine.set(0, driver_version="590.48.01")
    rig.run(rig.sweep(machine={"gpus": [0], "turbo": False}))
    assert rig.json("host", 1, "last") == [
        {"name": "cpu.turbo", "before": "on", "after": "off"},
        {"name": "gpu.driver", "before": "550.54.15", "after": "590.48.01"},
    ]


def test_doctor_gives_each_finding_a_remedy_and_changes_nothing(rig, machine):
    def findings(**options):
        return {finding["check"]: finding for finding in rig.json("doctor", **options)["findings"]}

    machine.set(0, processes=[{"pid": "4242", "process_name": "./gpu_burn"}])
    before = machine.settings()
    found = findings(env={"MKLDNN_VERBOSE": "1"})
    assert all(bool(finding["remedy"]) == (finding["status"] != "ok") for finding in found.values())
    tunable = ("turbo", "smt", "governor", "cpu-frequency", "c-states", "isolation", "pinning")
    assert all(found[check]["status"] != "ok" for check in (*tunable, "gpu0-clocks", "variables"))
    assert "gpu_burn" in found["gpu0-processes"]["detail"] and "timings" in found["noise"]["detail"]
    assert {"bash", "git", "disk", "cgroups", "permissions"} < set(found) and machine.settings() == before

    write_files(machine.procfs, {"cmdline": f"isolcpus=domain,managed_irq,{CPUS[0]},72-95 intel_idle.max_cstate=1"})
    rig.configure(paths=machine.paths, defaults={"machine": {**EVERYTHING, "cpus": CPUS[0]}})
    found = findings()
    assert [check for check in tunable if found[check]["status"] != "ok"] == []
    machine.set(0, lost=True)
    found = findings(expect=1)
    assert "Unknown Error" in found["gpu"]["detail"] and found["gpu1"]["status"] == "ok"
