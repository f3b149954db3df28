"""A bad card costs only that card, and what is no fault holds no queue."""

import pytest

from support.host import BLOCK, TRACE, job, states, wait_until
from support.machine import t4

CARDS = [t4(index)["uuid"] for index in range(4)]
SLOTS = {"gpus": "all", "gpus_per_task": 1}
COLD = {"utilization.gpu": "100 %", "memory.used": "0 MiB"}


@pytest.fixture(autouse=True)
def four_cards(machine):
    machine.set(gpus=[t4(index, lost=False) for index in range(4)])


def cells(count, script="true"):
    return [job(script, matrix={"n": list(range(count))})]


@pytest.mark.parametrize(("gpus", "visible"), [([2], {}), ([CARDS[2]], {}), ("all", {"CUDA_VISIBLE_DEVICES": "2"})])
def test_a_sweep_on_a_sound_card_is_tuned_watched_and_restored_beside_a_lost_one(rig, machine, gpus, visible):
    machine.set(1, lost=True)
    before = machine.settings()
    settings = {"gpus": gpus, "gpu_clocks": {"graphics": 900}, "monitor": "100ms"}
    run = rig.run(rig.sweep("sleep 0.5", machine=settings), env=visible)
    assert (run["tasks"][0]["attempts"], run["host"]["gpu.2.application_graphics_mhz"]) == (1, "900")
    assert len(rig.json("monitor", 1)[0]["samples"]["gpus"]["2"]) > 1 and machine.settings() == before


def test_the_others_are_restored_when_a_card_is_lost_and_it_when_it_returns(rig, machine):
    before = machine.state()["gpus"]
    sweep = rig.sweep(jobs=cells(8, BLOCK), machine={**SLOTS, "gpu_clocks": {"graphics": 900}, "gpu_power_limit": 60})
    run = rig.submit(sweep)
    sweep.await_block()
    machine.set(1, lost=True)
    sweep.release()
    assert states(rig.wait(run)) == ["succeeded"] * 8
    assert [card == old for card, old in zip(machine.state()["gpus"], before, strict=True)] == [True, False, True, True]
    machine.set(1, lost=False)
    rig.run(rig.sweep())
    assert machine.state()["gpus"] == before


@pytest.mark.parametrize("width", [4, "all"])
def test_a_run_whose_slot_needs_the_lost_card_waits_for_it(rig, machine, width):
    settings = {"gpus": "all", "gpus_per_task": width, "gpu_power_limit": 60}
    sweep = rig.sweep(f"echo $CUDA_VISIBLE_DEVICES {TRACE}; {BLOCK}", repeat=2, machine=settings)
    run = rig.submit(sweep)
    sweep.await_block()
    rig.ctl("pause")
    sweep.release()
    wait_until(lambda: not (rig.state / "tuning.json").exists(), "the cards to be restored")
    machine.set(1, lost=True)
    rig.ctl("resume")
    rig.await_hold("Unable to determine the device handle")
    machine.set(1, lost=False)
    assert states(rig.wait(run)) == ["succeeded"] * 2 and set(sweep.lines()) == {"0,1,2,3"}


def test_a_fault_in_a_wide_slot_takes_out_only_its_card(rig, machine):
    wide = job(f"[ -e once ] || {{ touch once; {machine.xid(1, '48, DBE')}; }}", name="wide", gpus_per_task=2)
    machine.set(gpus=[t4(0), t4(1)])
    run = rig.run(rig.sweep(jobs=[wide, *cells(3)], machine=SLOTS))
    assert [task["gpus"] for task in run["tasks"][1:]] == [[CARDS[0]]] * 3


def test_the_loss_of_the_only_card_holds_no_sweep_that_needs_none(rig, machine):
    machine.set(gpus=[t4(0)])
    sweep = rig.sweep(machine={"gpus": [0], "gpu_power_limit": 60}, hooks={"after_job": BLOCK})
    run = rig.submit(sweep)
    sweep.await_block()
    machine.set(0, lost=True)
    sweep.release()
    rig.wait(run)
    assert states(rig.run(rig.sweep())) == ["succeeded"]


@pytest.mark.parametrize(
    ("trouble", "settings", "cause"),
    [
        ({"lost": True}, {"gpus": "all"}, "host fault: Unable to determine the device handle"),
        ({"processes": [{"pid": "1", "process_name": "burner"}]}, {"gpus": [1]}, "burner (pid 1) on GPU 1"),
        ({"utilization.gpu": "97 %"}, {"gpus": [1], "gpus_per_task": 1}, "GPU 1 is 97% busy"),
    ],
)
def test_a_run_that_ends_while_it_is_held_says_what_held_it(rig, machine, trouble, settings, cause):
    machine.set(1, **trouble)
    run = rig.submit(rig.sweep(machine=settings))
    rig.await_hold(cause)
    rig.ctl("cancel", run)
    assert cause in rig.wait(run, expect=130)["warnings"][-1]
    reason = rig.run(rig.sweep(machine=settings, timeout="5s"), expect=1)["reason"]
    assert reason.startswith("the run's timeout of 5s passed while the queue was held") and cause in reason


def test_a_hold_that_has_passed_is_not_blamed_for_the_timeout(rig, machine):
    machine.set(0, **{"utilization.gpu": "97 %"})
    run = rig.submit(rig.sweep("sleep 600", "ab", machine={"gpus": [0]}, timeout="8s"))
    rig.await_hold("97%")
    machine.set(0, **{"utilization.gpu": "0 %"})
    assert rig.wait(run, expect=1)["reason"] == "the run's timeout of 8s passed"


def test_cold_cards_hold_nothing_and_are_tuned_together(rig, machine):
    machine.set(gpus=[t4(index, **COLD) for index in range(8)])
    assert rig.run(rig.sweep(machine={"gpus": "all"}))["warnings"] == []
    before, calls = machine.settings(), len(machine.calls())
    settings = {"gpus": "all", "gpu_clocks": {"graphics": 900}, "gpu_power_limit": 60}
    run = rig.submit(rig.sweep(machine=settings))
    rig.await_hold("100% busy")  # They are warm now, so the reading is true.
    machine.set(gpus=[card | {"utilization.gpu": "0 %"} for card in machine.state()["gpus"]])
    rig.wait(run)
    changes = [call.split(maxsplit=3)[3] for call in machine.calls()[calls:] if call.split()[1] == "-i"]
    assert changes == ["-pm 1", "-pl 60", "-ac 5001,900", "-rac", "-pl 70", "-pm 0"]
    assert machine.state()["gpus"] == [card | {"utilization.gpu": "0 %"} for card in before[1]]


def test_one_card_that_refuses_leaves_the_others_as_they_were(rig, machine):
    machine.set(2, denied=True)
    before = machine.settings()
    assert "is refused" in rig.run(rig.sweep(machine={"gpus": "all", "gpu_power_limit": 60}), expect=1)["reason"]
    assert machine.settings() == before and not (rig.state / "tuning.json").exists()


@pytest.mark.parametrize("name", ["nvidia-cuda-mps-server", "/usr/bin/kwin_wayland", "/opt/agent/exporter --port 1"])
def test_mps_a_desktop_and_what_the_host_file_allows_may_stay(rig, machine, name):
    rig.configure(paths=machine.paths, gpus={"allow": ["export*"]})
    machine.set(0, processes=[{"pid": "1", "process_name": name}], **{"utilization.gpu": "12 %"})
    run = rig.run(rig.sweep(machine={"gpus": [0]}))
    assert (run["tasks"][0]["attempts"], run["warnings"]) == (1, [])
    assert [one["status"] for one in rig.json("doctor")["findings"] if one["check"] == "gpu0-processes"] == ["ok"]


def test_a_failing_sensor_costs_only_its_reading(rig, machine):
    machine.set(0, **{"temperature.gpu": "[Unknown Error]"})
    assert rig.run(rig.sweep(machine={"gpus": [0]}))["tasks"][0]["attempts"] == 1
    sample = rig.json("monitor", 1)[0]["samples"]["gpus"]["0"][0]
    assert (sample["temperature"], sample["power"]) == (None, 26.78)


def test_an_xid_of_a_mig_device_is_seen(rig, machine):
    script = f"[ -e once ] || {{ touch once; {machine.xid(0, '94, pid=7, Contained', ' GPU-I:01 GPU-CI:00')}; }}"
    rig.run(rig.sweep(script, machine={"gpus": [0]}))
    first, second = rig.json("monitor", 1)
    assert (first["state"], second["state"]) == ("lost", "succeeded") and "Xid 94" in first["reason"]


@pytest.mark.parametrize("moment", ["setup", "build", "after_job"])
def test_an_xid_between_jobs_is_reported_and_takes_out_its_slot(rig, machine, moment):
    event = machine.xid(0, "119, GSP RPC timeout")
    when = {"env": {"backend": "none", "install": event}} if moment == "build" else {"hooks": {moment: event}}
    run = rig.run(rig.sweep(f"echo ran {TRACE}", machine={"gpus": [0]}, **when))
    assert run["warnings"] == ["a fault of the host, between jobs: GPU 0 reported Xid 119, GSP RPC timeout"]
    run = rig.run(rig.sweep(jobs=cells(12), machine=SLOTS, **when))
    assert "a slot is out of use: GPU 0 reported Xid 119, GSP RPC timeout" in run["warnings"]
    assert sum(task["gpus"] == CARDS[:1] for task in run["tasks"]) <= (moment == "after_job")
