"""A job gets its cards, its CPUs and the driver in the form that frameworks expect."""

import json
import os
import shutil
import subprocess

import pytest

from support.host import BLOCK, REPOSITORY, SYSTEM_PATH, TRACE, job, states, wait_until, write_files
from support.machine import REAL_SMI, divided, t4

SHOW = f"echo $CUDA_VISIBLE_DEVICES $CUDA_DEVICE_ORDER {TRACE}"
TORCHRUN = REPOSITORY / "build/tools/torch/bin/torchrun"
RANK = """
import os, torch
with open(os.environ["SWEEP_DIR"] + "/trace", "a") as trace:
    trace.write(f"{len(os.sched_getaffinity(0))}\\n")
"""


def without(gone, count=4):
    """The cards of a host on which one has vanished, so that the later ones move up."""
    return [t4(card) | {"index": str(index)} for index, card in enumerate(c for c in range(count) if c != gone)]


def test_cards_come_as_numbers_in_bus_order_whatever_the_submitter_or_a_hook_says(rig, machine):
    machine.set(gpus=[t4(index) for index in range(4)])
    service = {"run": f"{SHOW}; touch up; sleep 600", "ready": "test -e up"}
    hooks = {"before_job": "export CUDA_DEVICE_ORDER=FASTEST_FIRST"}
    sweep = rig.sweep(jobs=[job(SHOW, service=service)], machine={"gpus": [t4(3)["uuid"], 1]}, hooks=hooks)
    run = rig.run(sweep, env={"CUDA_DEVICE_ORDER": "FASTEST_FIRST"})
    assert sweep.lines() == ["3,1 PCI_BUS_ID"] * 2 and run["tasks"][0]["gpus"] == [t4(3)["uuid"], t4(1)["uuid"]]


@pytest.mark.parametrize("meanwhile", ["nothing", "restart", "hook"])
def test_the_number_follows_the_card_when_another_vanishes(rig, machine, meanwhile):
    machine.set(gpus=without(None))
    hooks = {"before_job": f"[ $SWEEP_CONFIG = a ] || {{ {BLOCK}; }}"} if meanwhile == "hook" else {"after_job": BLOCK}
    sweep = rig.sweep(SHOW, "ab", machine={"gpus": [2], "monitor": False}, hooks=hooks, order="sequential")
    run = rig.submit(sweep)
    sweep.await_block()
    machine.set(gpus=without(0))
    if meanwhile == "restart":
        rig.restart()
    sweep.release()
    assert [task["gpus"] for task in rig.wait(run)["tasks"]] == [[t4(2)["uuid"]]] * 2
    assert sweep.lines() == ["2 PCI_BUS_ID", "1 PCI_BUS_ID"]


def test_a_whole_card_has_its_number_beside_a_divided_one(rig, machine):
    machine.set(gpus=[divided(t4(0), "MIG-a"), t4(1)])
    machine.install("cuda")
    sweep = rig.sweep(SHOW, machine={"gpus": [1]})
    assert rig.run(sweep)["warnings"] == [] and sweep.lines() == ["1 PCI_BUS_ID"]


def test_cuda_itself_is_asked_how_it_counts_past_a_lost_card(rig, machine):
    machine.set(gpus=[t4(0), t4(1, lost=True), t4(2)])
    sweep = rig.sweep(SHOW, machine={"gpus": [2]})
    rig.run(sweep)
    machine.install("cuda")
    rig.run(sweep)
    machine.set(cuda_fails=True)
    rig.run(sweep)
    assert sweep.lines() == ["2 PCI_BUS_ID", "1 PCI_BUS_ID", f"{t4(2)['uuid']} PCI_BUS_ID"]


def test_a_card_in_mig_mode_stands_for_its_devices(rig, machine):
    machine.set(gpus=[divided(t4(0), "MIG-a", "MIG-b"), divided(t4(1))])
    sweep = rig.sweep(SHOW, machine={"gpus": "all"})
    assert "set gpus_per_task: 1" in rig.run(sweep)["warnings"][0]
    rig.run(sweep, env={"CUDA_VISIBLE_DEVICES": "MIG-b"})
    assert sweep.lines() == ["MIG-a,MIG-b PCI_BUS_ID", "MIG-b PCI_BUS_ID"]
    assert "has no MIG device" in rig.run(rig.sweep(machine={"gpus": [1]}), expect=1)["reason"]


@pytest.mark.parametrize("pinning", [{}, {"cpus": "0-1"}])
def test_real_torchrun_in_a_slot_has_all_of_the_slots_cpus(rig, machine, pinning):
    if not TORCHRUN.exists() or not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("needs PyTorch, and the CPUs 0 and 1")
    machine.set(gpus=[t4(0)])
    # conda-forge's PyTorch has LLVM's OpenMP. PyPI's has GNU's, which is the one that binds threads as it loads.
    script = f"nproc {TRACE}; LD_PRELOAD=libgomp.so.1 {TORCHRUN} --nproc-per-node 2 rank.py"
    sweep = rig.sweep(script, files={"rank.py": RANK}, machine={"gpus_per_task": 1, **pinning})
    rig.run(sweep)
    slot, *ranks = sweep.lines()
    assert int(slot) >= 2 and ranks == [slot] * 2


@pytest.fixture
def hidden_driver(machine):
    """An nvidia-smi that finds its library only through LD_LIBRARY_PATH, and a path that holds more than that."""
    if b"libnvidia-ml.so.1" in subprocess.run(["/sbin/ldconfig", "-p"], capture_output=True).stdout:
        pytest.skip("this host has a driver of its own")
    machine.install("nvml")
    smi = machine.root / "bin/nvidia-smi"
    missing = 'echo "NVIDIA-SMI couldn\'t find libnvidia-ml.so library in your system."; exit 12'
    script = f'[[ :$LD_LIBRARY_PATH: = *:{machine.root}:* ]] || {{ {missing}; }}; exec {machine.root}/nvidia-smi "$@"'
    write_files(smi.parent, {smi.name: "#!/bin/bash\n" + (f'exec {REAL_SMI} "$@"' if REAL_SMI else script)})
    smi.chmod(0o755)
    machine.paths["nvidia_smi"] = str(smi)
    return {"LD_LIBRARY_PATH": f"/opt/other/lib:{machine.root}:relative"}


def test_a_job_gets_the_entries_that_hold_the_driver_and_no_others(new_host, machine, hidden_driver):
    host = new_host(paths=machine.paths).start(env=hidden_driver)
    host.configure(paths=machine.paths, hooks={"setup": f"{machine.paths['nvidia_smi']} -L"})
    (machine.root / t4(0)["uuid"]).write_text("0")
    script = f"{machine.paths['nvidia_smi']} -L; echo $LD_LIBRARY_PATH {TRACE}"
    sweep = host.sweep(script, machine={"gpus": [0]})
    host.run(sweep, env=hidden_driver)
    host.run(sweep)
    host.run(sweep, "--var", "LD_LIBRARY_PATH=/own", "--set", "machine.gpus=[]", env=hidden_driver)
    assert sweep.lines() == [str(machine.root), str(machine.root), f"/own:{machine.root}"]
    assert [row["variant"] for row in host.json("results", 1) if row["metric"] == "gpu_energy"] == [""]


def test_the_daemon_takes_no_library_path_from_a_submitter_and_says_what_it_lacks(new_host, machine, hidden_driver):
    host = new_host(paths=machine.paths).start()
    run = host.run(host.sweep(machine={"gpus": [0]}), env=hidden_driver, expect=1)
    assert states(run) == ["skipped"] and "its own LD_LIBRARY_PATH" in run["reason"]
    (finding,) = (one for one in host.json("doctor", env=hidden_driver, expect=1)["findings"] if one["check"] == "gpu")
    assert "LD_LIBRARY_PATH" in finding["remedy"] and "reboot" not in finding["remedy"]


def test_a_private_daemon_finds_the_driver_where_its_users_shell_does(new_host, machine, hidden_driver):
    host = new_host(paths=machine.paths)
    private = {"SWEEPD_SOCKET": "", "SWEEPD_CONFIG": str(host.file), "SWEEPD_STATE_DIR": str(host.root / "private")}
    assert states(host.run(host.sweep(machine={"gpus": [0]}), env=hidden_driver | private)) == ["succeeded"]
    wait_until(lambda: not (host.root / "private/sweepd.sock").exists(), "the private daemon to exit")


@pytest.mark.parametrize(("processor", "platform"), [("x86_64", "linux-64"), ("aarch64", "linux-aarch64")])
def test_the_scripts_ask_for_the_compiler_of_the_hosts_processor(folder, processor, platform):
    write_files(folder, {"uname": f"#!/bin/sh\necho {processor}"})
    (folder / "uname").chmod(0o755)
    script = 'source scripts/common.bash; echo "${CONDA_BUILD_PACKAGES[0]}" "$CONDA_TARGET"'
    shown = subprocess.check_output(["bash", "-c", script], cwd=REPOSITORY, env={"PATH": f"{folder}:{SYSTEM_PATH}"})
    assert shown.decode().split() == [f"gxx_{platform}=12", f"{processor}-conda-linux-gnu"]


@pytest.mark.skipif("SWEEPD_CUDA_STUB" not in os.environ, reason="scripts/test-nvidia vllm runs it")
@pytest.mark.registry
def test_real_vllm_installs_and_sizes_its_engine_for_the_chosen_card(rig, machine, path_with):
    h100 = {"name": "NVIDIA H100 80GB HBM3", "compute_cap": "9.0", "memory.total": "81559 MiB"}
    machine.set(gpus=[t4(0), t4(1, **h100)])
    shutil.copy(os.environ["SWEEPD_CUDA_STUB"], machine.root / "libcuda.so.1")
    sweep = shutil.copytree(REPOSITORY / "examples/vllm", rig.root / "vllm")
    downloads = [
        name for name in os.environ if name.startswith("HF_HUB_") or name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE")
    ]
    changes = {"machine.gpus": [1], "repeat": 1, "jobs.serve.matrix.rate": [1], "pass_env": downloads}
    options = [word for key, value in changes.items() for word in ("--set", f"{key}={value}")]
    options += ["--var", "MODEL=HuggingFaceTB/SmolLM2-135M-Instruct", "--var", "DO_NOT_TRACK=1"]
    shell = {**os.environ, **path_with("uv"), "PIP_CONFIG_FILE": os.environ.get("PIP_CONFIG_FILE", "")}
    client = rig.spawn("run", sweep, *options, "--json", env={**shell, "LD_LIBRARY_PATH": str(machine.root)})
    run = json.loads(client.communicate()[0])
    assert sorted(one["packages"]["vllm"] for one in run["environments"]) == ["0.35.0", "0.36.0"], run
    logs = [step["text"] for step in rig.json("logs", 1) if step["title"].startswith("service of ")]
    # For the T4 it would take 2,048. It ends where it first needs CUDA itself.
    assert len(logs) == 2 and all(
        "max_num_batched_tokens=8192" in log and "Initializing a V1 LLM engine" in log for log in logs
    ), logs
