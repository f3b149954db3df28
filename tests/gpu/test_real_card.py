"""Run by scripts/gpu-check, never by CI."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from support.host import BLOCK, REPOSITORY, job, states

EXAMPLE = REPOSITORY / "examples/cuda-kernels"
# Keeps a CUDA context open until its input ends.
HOLDER = '#include <cstdio>\nint main() { if (cudaFree(0)) return 1; puts("up"); fflush(stdout); getchar(); }'


def smi(card, fields):
    return subprocess.check_output(["nvidia-smi", "-i", card, f"--query-gpu={fields}", "--format=csv"], text=True)


def run_example(host, card, *options):
    sweep = shutil.copytree(EXAMPLE, host.root / "example", ignore=shutil.ignore_patterns("results"))
    return host.run(sweep, "--set", f"machine.gpus={card}", "--set", "repeat=1", *options, env=dict(os.environ))


def test_doctor_finds_the_card(host, card):
    assert f"gpu{card}-clocks" in host.ctl("doctor").stdout


def test_the_example_is_measured_and_its_own_process_is_not_foreign(host, card):
    run = run_example(host, card, "--set", "machine.monitor=100ms")
    assert set(states(run)) == {"succeeded"} and run["host"]["job.gpus"] in smi(card, "uuid")
    samples = [sample for attempt in host.json("monitor", 1) for sample in attempt["samples"]["gpus"][card]]
    assert max(sample["memory_used"] for sample in samples) > 500
    print(host.ctl("results", 1).stdout, host.ctl("monitor", 1).stdout)


def test_a_foreign_process_is_named_and_waited_for(host, card):
    (host.root / "holder.cu").write_text(HOLDER)
    subprocess.run(["nvcc", "-o", "holder", "holder.cu"], cwd=host.root, check=True)
    variables = {**os.environ, "CUDA_VISIBLE_DEVICES": smi(card, "uuid").split()[-1]}
    with subprocess.Popen(host.root / "holder", stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables) as holder:
        assert holder.stdout.readline() == b"up\n"
        run = host.submit(host.sweep(machine={"gpus": [card]}))
        host.await_hold(f"(pid {holder.pid})")
    host.wait(run)


def test_the_cost_of_the_monitor_is_printed(host, card):
    def cpu_seconds():
        commands = {path.parent: path.read_bytes() for path in Path("/proc").glob("[0-9]*/cmdline") if path.exists()}
        loops = [folder for folder, command in commands.items() if b"\0-lms\0" in command]
        assert len(loops) == 2
        folders = [*loops, *(Path(f"/proc/{pid}") for pid in host.open_supervisors())]
        return sum(int((folder / "schedstat").read_text().split()[0]) for folder in folders) / 1e9

    sweep = host.sweep(BLOCK, machine={"gpus": [card]})
    run = host.submit(sweep)
    sweep.await_block()
    time.sleep(5)  # The length of a measurement, here and below.
    before = cpu_seconds()
    time.sleep(30)
    print(f"the monitor took {100 * (cpu_seconds() - before) / 30:.2f}% of a core")
    sweep.release()
    host.wait(run)
    assert len(host.json("monitor", run)[0]["samples"]["gpus"][card]) > 30


def test_a_locked_clock_holds_and_is_put_back(host, card, request):
    clock = request.config.getoption("--tune") or pytest.skip("changes the card's settings; allow it with --tune MHZ")
    fields = "persistence_mode,clocks.applications.graphics,clocks.applications.memory"
    before = smi(card, fields)
    assert set(states(run_example(host, card, "--set", f"machine.gpu_clocks.graphics={clock}"))) == {"succeeded"}
    assert smi(card, fields) == before


def test_energy_comes_from_the_cards_counter(host, card):
    host.run(host.sweep("sleep 3", machine={"gpus": [card]}))
    (energy,) = (row for row in host.json("results", 1) if row["metric"] == "gpu_energy")
    idle = float(smi(card, "power.draw").split()[-2])
    assert energy["variant"] == "" and 0.3 < energy["value"] / (3 * idle) < 3


def test_every_card_makes_a_slot_whose_cpus_are_known(host):
    cards = subprocess.check_output(["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"], text=True).split()
    jobs = [job("sleep 3; taskset -cp $$", matrix={"n": list(range(len(cards)))}, gpus_per_task=1)]
    run = host.run(host.sweep(jobs=jobs))
    assert {task["gpus"][0] for task in run["tasks"]} == set(cards) and "topo" not in str(run["warnings"])
    print(host.ctl("logs", 1).stdout)


def test_faults_can_be_seen(card):
    assert smi(card, "pci.bus_id,ecc.errors.uncorrected.volatile.total").splitlines()[1].startswith("0000")
    if os.geteuid() != 0:
        pytest.skip("only root may read Xid events in the kernel's log")
    os.close(os.open("/dev/kmsg", os.O_RDONLY))


def test_a_power_limit_is_put_back(host, card, request):
    request.config.getoption("--tune") or pytest.skip("changes the card's settings; allow it with --tune MHZ")
    before = smi(card, "power.limit")
    least = round(float(smi(card, "power.min_limit").split()[-2]) + 0.5)
    run = host.run(host.sweep(machine={"gpus": [card], "gpu_power_limit": least}))
    assert float(run["host"][f"gpu.{card}.power_limit_w"]) == least and smi(card, "power.limit") == before
