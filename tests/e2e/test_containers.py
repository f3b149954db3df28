"""sweepd in a container: a real PID namespace, without the right to tune. The cards are stand-ins."""

import ctypes
import errno
import os
import shutil
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from support.host import BLOCK, Host, job, states, wait_until, write_files
from support.machine import t4

NAMESPACE = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
# As older drivers give it in a container. No process has such an id.
HOSTS_PID = "$((5000000 + ${SWEEP_SLOT-0}))"
STRANGER = [{"pid": "6000000"}]
WATCHED = {"gpus": [0], "monitor": "100ms"}
MEASURE = """echo "{\\"benchmark\\": \\"x\\", \\"value\\": $COST}" > "$SWEEP_OUTPUT/r.json\""""
SIDES = {"base": {"vars": {"COST": "100"}}, "slow": {"vars": {"COST": "130"}}}


class Container(Host):
    def daemon_command(self):
        return [*NAMESPACE, "setpriv", "--bounding-set=-sys_admin,-syslog", *super().daemon_command()]

    def kill(self, how=signal.SIGKILL):
        os.kill(int(Path(f"/proc/{self.daemon.pid}/task/{self.daemon.pid}/children").read_text()), how)
        status, self.daemon = self.daemon.wait(), None
        return status


@pytest.fixture
def pod(folder, machine, root_only):
    machine.set(gpus=[t4(index, denied=True) for index in range(2)])
    (folder / "pod").mkdir()
    paths = {**machine.paths, "procfs": "/proc", "kernel_log": str(folder / "no-kmsg")}
    made = Container(folder / "pod", paths=paths, containment="subreaper").start()
    yield made
    made.close()


def working(machine):
    return f"{machine.using('$CUDA_VISIBLE_DEVICES', HOSTS_PID)} sleep 0.4"


def unchecked(run):
    return [warning.split(",")[0] for warning in run["warnings"] if warning.startswith("not checked")]


@pytest.mark.parametrize("settings", [{"gpus": [0]}, {"gpus_per_task": 1}], ids=["plain", "slots"])
@pytest.mark.parametrize("listing", ["the host's ids", "[Insufficient Permissions]", "[N/A]", "nothing"])
def test_two_configs_end_in_verdicts_and_the_run_says_once_what_was_not_checked(pod, machine, settings, listing):
    for card in (0, 1) if listing.startswith("[") else ():
        machine.set(card, process_error=listing)
    script = f"{working(machine)}; {MEASURE}" if listing == "the host's ids" else MEASURE
    run = pod.run(pod.sweep(script, entries=SIDES, repeat=6, machine={**settings, "monitor": "100ms"}))
    assert [task["attempts"] for task in run["tasks"]] == [1] * 12
    assert [row["verdict"] for row in pod.json("compare", 1)["comparisons"]] == ["regressed"]
    assert unchecked(run) == ["not checked: whose processes use the GPUs", "not checked: the GPUs' Xid errors"]


def test_a_service_under_the_hosts_id_holds_no_queue(pod, machine):
    machine.set(0, under_load={"utilization.gpu": "100 %"})
    server = f"{machine.using(0, HOSTS_PID)} bash -c '{machine.load}; sleep 600'"
    service = {"run": server, "ready": f"test -e {machine.root}/load"}
    run = pod.run(pod.sweep(jobs=[job("sleep 0.3", service=service, matrix={"n": [1, 2]})], machine=WATCHED))
    assert [task["attempts"] for task in run["tasks"]] == [1, 1]


def test_another_tenant_still_holds_the_card_and_spoils_a_job_that_it_outlasts(pod, machine):
    machine.set(0, processes=STRANGER)
    sweep = pod.sweep(f"{working(machine)}; {BLOCK}", machine=WATCHED)
    run = pod.submit(sweep)
    pod.await_hold("pid 6000000")
    machine.set(0, processes=[])
    sweep.await_block()
    machine.set(0, processes=STRANGER)
    sweep.release()
    pod.await_hold("pid 6000000")
    machine.set(0, processes=[])
    pod.wait(run)
    assert [attempt["state"] for attempt in pod.json("monitor", run)] == ["disturbed", "succeeded"]


def test_a_stranger_in_the_same_container_and_a_busy_card_still_count(pod, machine):
    machine.set(0, process_error="[Insufficient Permissions]", **{"utilization.gpu": "97 %"})
    run = pod.submit(pod.sweep(machine=WATCHED))
    pod.await_hold("97% busy")
    pod.ctl("cancel", run)
    sweep = pod.sweep(BLOCK, machine={"gpus": [1], "reruns": 0})
    run = pod.submit(sweep)
    sweep.await_block()
    machine.set(1, processes=[{"pid": "1"}])
    sweep.release()
    assert "the foreign process" in pod.wait(run, expect=1)["tasks"][0]["reason"]


def test_root_is_not_told_to_be_root_and_doctors_remedies_work_there(pod, machine):
    sweep = pod.sweep(machine={"gpus": [0], "gpu_clocks": {"graphics": 900}})
    reason = pod.run(sweep, expect=1)["reason"]
    assert "container" in reason and "machine.optional" in reason and "as root" not in reason
    assert states(pod.run(sweep, "--set", "machine.optional=true")) == ["succeeded"]
    machine.set(1, lost=True)
    findings = {finding["check"]: finding for finding in pod.json("doctor", expect=1)["findings"]}
    assert "privileged" in findings["permissions"]["detail"]
    remedies = " ".join(finding["remedy"] or "" for finding in findings.values())
    assert [word for word in ("boot", "dmesg", "systemd", "firmware", "gpu_clocks", "turbo") if word in remedies] == []


def test_other_tenants_on_the_cpus_spoil_no_slot(rig, machine):
    machine.set(gpus=[t4(0)])
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        pytest.skip("needs two CPUs")
    write_files(machine.procfs, {"stat": "".join(f"cpu{cpu} 0 0 0 0\n" for cpu in cpus)})
    tenants = f'sed -i -E "s/ [0-9]+ / $((SWEEP_ROUND * 9000)) /" {machine.procfs}/stat'
    run = rig.run(rig.sweep(tenants, machine={"gpus_per_task": 1}, repeat=2))
    assert len(run["warnings"]) == 1 and "other processes use the slots' CPUs" in run["warnings"][0]


@pytest.mark.parametrize(
    ("files", "counter", "scale"),
    [
        ({"pod/cpu.max": "50000 100000", "pod/own/cpu.max": "max 100000"}, "pod/cpu.stat throttled_usec", 10**6),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, "cpu/cpu.stat throttled_time", 10**9),
    ],
    ids=["v2", "v1"],
)
def test_throttling_by_a_quota_is_said_once_and_spoils_nothing(rig, machine, files, counter, scale):
    write_files(machine.sysfs / "fs/cgroup", files)
    write_files(machine.procfs, {"self/cgroup": "2:cpu,cpuacct:/docker/abc\n0::/pod/own\n"})
    quiet = rig.run(rig.sweep())
    assert (quiet["warnings"], quiet["host"]["cpu.quota"]) == ([], "0.5")
    file, name = counter.split()
    run = rig.run(rig.sweep(f"echo {name} $((SWEEP_ROUND * {scale})) > {machine.sysfs}/fs/cgroup/{file}", repeat=3))
    assert len(run["warnings"]) == 1 and "the CPU quota, of 0.5 CPUs, throttled" in run["warnings"][0]
    (finding,) = (one for one in rig.json("doctor")["findings"] if one["check"] == "cpu-quota")
    assert "OMP_NUM_THREADS: 1" in finding["remedy"]


def test_what_a_job_starts_through_a_container_engine_is_not_foreign(rig, machine, folder, root_only):
    shutil.copy("/bin/bash", folder / "docker")
    sweep = rig.sweep(f"{folder}/docker -c '{BLOCK}; true'", machine=WATCHED)
    run = rig.submit(sweep)
    sweep.await_block()
    # This test is the engine, whose containers are no descendants of the job.
    with subprocess.Popen([*NAMESPACE, "cat"], stdin=subprocess.PIPE) as engine:
        inside = wait_until(Path(f"/proc/{engine.pid}/task/{engine.pid}/children").read_text).strip()
        machine.set(0, processes=[{"pid": inside}])
        machine.await_samples("compute-apps")
        machine.set(0, processes=[])
    sweep.release()
    done = rig.wait(run)
    assert (done["tasks"][0]["attempts"], unchecked(done)) == (1, ["not checked: whose processes use the GPUs"])


def test_a_process_that_has_lost_its_mark_is_still_the_jobs(rig, machine):
    script = f"ulimit -x unlimited; exec {machine.using(0, '$$')} sleep 0.5"
    assert rig.run(rig.sweep(script, machine=WATCHED))["tasks"][0]["attempts"] == 1


def refuse_what_gvisor_lacks():
    """A seccomp filter against pidfd_open, lseek's SEEK_DATA and getsockopt's SO_PEERGROUPS."""
    load, jump_if_equal, give = 0x20, 0x15, 0x06
    number, third_argument, fail_with, allow = 0, 32, 0x50000, 0x7FFF0000
    steps = [(load, 0, 0, number), (jump_if_equal, 0, 1, 434), (give, 0, 0, fail_with | errno.ENOSYS)]
    for call, argument, error in ((8, os.SEEK_DATA, errno.EINVAL), (55, 59, errno.ENOPROTOOPT)):
        steps += [(load, 0, 0, number), (jump_if_equal, 0, 3, call), (load, 0, 0, third_argument)]
        steps += [(jump_if_equal, 0, 1, argument), (give, 0, 0, fail_with | error)]
    steps.append((give, 0, 0, allow))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    set_no_new_privs, set_seccomp, as_filter = 38, 22, 2
    libc = ctypes.CDLL(None)
    libc.prctl(set_no_new_privs, 1, 0, 0, 0)
    assert libc.prctl(set_seccomp, as_filter, struct.pack("HP", len(steps), ctypes.addressof(code))) == 0


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the filter has the call numbers of x86-64")
def test_services_timeouts_a_restart_and_publishing_work_without_what_gvisor_lacks(new_host, machine):
    host = new_host(paths=machine.paths).start(preexec_fn=refuse_what_gvisor_lacks)
    assert Path(host.socket).stat().st_mode & 0o777 == 0o600
    served = job(
        f"{BLOCK}; echo kept > $SWEEP_OUTPUT/note",
        name="served",
        service={"run": "touch up; sleep 600", "ready": "test -e up"},
    )
    sweep = host.sweep(jobs=[served, job("sleep 600", name="slow", timeout="1s")], machine=WATCHED)
    run = host.submit(sweep)
    sweep.await_block()
    host.kill()
    host.start(preexec_fn=refuse_what_gvisor_lacks)
    sweep.release()
    assert states(host.wait(run, expect=1)) == ["succeeded", "timed-out"]
    assert [file.read_text() for file in sweep.path.glob("results/**/note")] == ["kept\n"]
