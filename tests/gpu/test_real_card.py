"""Checks that need a card and its driver, and nothing more. scripts/gpu-check runs them."""

import contextlib
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.host import BLOCK, TRACE, job, states

SPIN = [sys.executable, "-I", str(Path(__file__).with_name("spin.py"))]
SPINNING = shlex.join(SPIN)
TURNS = 20_000_000


def smi(card, fields, subject="gpu"):
    query = ["nvidia-smi", "-i", card, f"--query-{subject}={fields}", "--format=csv,noheader,nounits"]
    return subprocess.check_output(query, text=True).strip()


@contextlib.contextmanager
def foreign_process(card):
    variables = dict(os.environ)
    if smi(card, "mig.mode.current") != "Enabled":
        variables["CUDA_VISIBLE_DEVICES"] = smi(card, "uuid")
    with subprocess.Popen([*SPIN, "hold"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables) as holder:
        assert holder.stdout.readline().startswith(b"GPU-")
        if not any(pid.isdigit() for pid in smi(card, "pid", "compute-apps").split()):
            pytest.skip("the driver lists no processes here, so sweepd cannot see them either")
        yield


def compare_with_ab(host, card, turns):
    """The commit spins for TURNS, and the working tree for `turns`."""
    project = host.root / "project"
    project.mkdir()
    (project / "turns").write_text(str(TURNS))
    git = ["git", "-c", "user.name=check", "-c", "user.email=check@example.invalid", "-c", "commit.gpgsign=false"]
    for words in (["init", "--quiet", "--template="], ["add", "turns"], ["commit", "--quiet", "--message", "Spin"]):
        subprocess.run([*git, *words], cwd=project, check=True)
    (project / "turns").write_text(f"{turns}\n")
    options = ["--env", "none", "--rounds", "4..8", "--set", f"machine.gpus={card}", "--set", "compare.min_effect=5%"]
    host.ctl("ab", "HEAD", *options, "--", f"{SPINNING} $(cat turns)", cwd=project)
    (row,) = host.json("compare", 1)["comparisons"]
    return row


def test_doctor_finds_the_card(host, card):
    findings = {finding["check"]: finding for finding in host.json("doctor", expect=None)["findings"]}
    assert findings[f"gpu{card}"]["status"] == "ok"


def test_a_job_gets_the_chosen_card_and_is_not_taken_for_a_stranger(host, card, record_property):
    sweep = host.sweep(f"{SPINNING} {3 * TURNS} {TRACE}", machine={"gpus": [card], "monitor": "100ms"})
    run = host.run(sweep)
    assert sweep.lines() == [smi(card, "uuid")] and run["tasks"][0]["attempts"] == 1
    assert len(host.json("monitor", 1)[0]["samples"]["gpus"][card]) > 2
    for warning in run["warnings"]:
        record_property("warning", warning)


def test_ab_finds_a_planted_slowdown_of_30_percent(host, card, record_property):
    row = compare_with_ab(host, card, TURNS * 13 // 10)
    record_property("ratio", f"measured {row['ratio']:.3f} times the time")
    assert row["verdict"] == "regressed" and 1.2 < row["ratio"] < 1.4


def test_ab_raises_no_alarm_for_identical_sides(host, card, record_property):
    row = compare_with_ab(host, card, TURNS)
    record_property("ratio", f"measured {row['ratio']:.3f} times the time, {row['verdict']}")
    assert row["verdict"] == "unchanged"


def test_a_foreign_process_is_waited_for(host, card):
    with foreign_process(card):
        run = host.submit(host.sweep(machine={"gpus": [card]}))
        host.await_hold("foreign process")
    host.wait(run)


def test_a_foreign_process_that_joins_a_job_spoils_it(host, card):
    sweep = host.sweep(BLOCK, machine={"gpus": [card], "reruns": 0})
    run = host.submit(sweep)
    sweep.await_block()
    with foreign_process(card):
        sweep.release()
        assert states(host.wait(run, expect=1)) == ["disturbed"]


def test_each_slot_gets_its_own_card(host, card, request, record_property):
    jobs = [job(f"{SPINNING} {TURNS} > card$SWEEP_MATRIX_N", matrix={"n": list(range(8))}, gpus_per_task=1)]
    sweep = host.sweep(jobs=jobs, machine={"gpus": [card] if request.config.getoption("--gpu") else "all"})
    run = host.run(sweep)
    for task in run["tasks"]:
        assert task["gpus"][0].startswith("MIG-") or sweep.lines(f"card{task['matrix']['n']}") == task["gpus"]
    assert "topo" not in str(run["warnings"])
    record_property("slots", f"slots used: {len({task['gpus'][0] for task in run['tasks']})}")


def test_energy_comes_from_the_cards_counter(host, card, record_property):
    if smi(card, "mig.mode.current") == "Enabled":
        pytest.skip("a MIG device has no energy of its own")
    host.run(host.sweep("sleep 3", machine={"gpus": [card]}))
    (energy,) = (row for row in host.json("results", 1) if row["metric"] == "gpu_energy")
    idle = float(smi(card, "power.draw"))
    record_property("energy", f"{energy['value']:.0f} J in 3 s, at {idle:.0f} W {energy['variant']}")
    assert 0.3 < energy["value"] / (3 * idle) < 3
    assert energy["variant"] == "" or float(smi(card, "compute_cap")) < 7


def test_the_monitor_keeps_sampling(host, card, record_property):
    def cpu_seconds():
        daemon = host.daemon.pid
        children = Path(f"/proc/{daemon}/task/{daemon}/children").read_text().split()
        return sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in children) / 1e9

    sweep = host.sweep(BLOCK, machine={"gpus": [card]})
    run = host.submit(sweep)
    sweep.await_block()
    time.sleep(3)  # The length of a measurement, here and below.
    with contextlib.suppress(FileNotFoundError):  # Some sandboxes have no such files.
        before = cpu_seconds()
        time.sleep(8)
        record_property("cost", f"it took {100 * (cpu_seconds() - before) / 8:.2f}% of a core")
    sweep.release()
    host.wait(run)
    assert len(host.json("monitor", run)[0]["samples"]["gpus"][card]) > 2


def test_a_locked_clock_and_a_power_limit_hold_and_are_put_back(host, card, request):
    clock = request.config.getoption("--tune") or pytest.skip("changes the card's settings; allow it with --tune MHZ")
    fields = "persistence_mode,power.limit,clocks.applications.graphics,clocks.applications.memory"
    before = smi(card, fields)
    watts = int(float(smi(card, "power.limit"))) - 5
    settings = {"gpus": [card], "gpu_clocks": {"graphics": clock}, "gpu_power_limit": watts}
    run = host.run(host.sweep(f"{SPINNING} {3 * TURNS}", machine=settings))
    assert float(run["host"][f"gpu.{card}.power_limit_w"]) == watts and smi(card, fields) == before
