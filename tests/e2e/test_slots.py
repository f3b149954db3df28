"""Several GPUs side by side. The cards are stand-ins."""

import collections
import json
import os
import random
import signal
import time
from pathlib import Path

import pytest

from support.host import BLOCK, TRACE, job, states, wait_until
from support.machine import divided, t4

CARDS = [t4(index)["uuid"] for index in range(4)]
WHERE = f"echo $SWEEP_RUN_ID $SWEEP_CONFIG $SWEEP_MATRIX_N.$SWEEP_ROUND $CUDA_VISIBLE_DEVICES {TRACE}"
# Fails if another task has one of its cards.
CLAIM = "cards=card-${CUDA_VISIBLE_DEVICES//,/ card-}; mkdir $cards; trap 'rmdir $cards' EXIT"
STRANGER = [{"pid": "1", "process_name": "stranger"}]


@pytest.fixture(autouse=True)
def four_cards(machine):
    machine.set(gpus=[t4(index) for index in range(4)])


def slotted(rig, script, cells=4, configs="a", machine=None, keys=None, **settings):
    jobs = [job(script, matrix={"n": list(range(cells))}, **(keys or {}))]
    return rig.sweep(configs=configs, jobs=jobs, machine={"gpus_per_task": 1, **(machine or {})}, **settings)


def meet(count):
    return f"touch here$SWEEP_SLOT; until [ $(ls here* | wc -l) = {count} ]; do sleep 0.02; done"


def giving(value):
    return f"""echo "{{\\"benchmark\\": \\"x\\", \\"value\\": $(({value}))}}" > $SWEEP_OUTPUT/r.json"""


def cards_by_group(run):
    groups = collections.defaultdict(set)
    for task in run["tasks"]:
        groups[task["job"], task["cell"], task["round"]].add(tuple(task["gpus"]))
    return groups


def await_blocked(sweep, count):
    wait_until(lambda: len(list(sweep.path.glob("here*"))) == count, "the slots to fill")


def test_groups_run_side_by_side_each_on_one_card_in_balanced_order(rig, machine):
    script = f"{CLAIM}; {meet(4)}; {WHERE}; echo $SWEEP_SLOT $SWEEP_PORT $MASTER_PORT $TRITON_CACHE_DIR >> own"
    sweep = slotted(rig, script, configs="ab", repeat=2)
    run = rig.run(sweep)
    groups = cards_by_group(run)
    assert all(len(cards) == 1 for cards in groups.values()) and set().union(*groups.values()) == {(c,) for c in CARDS}
    order = collections.defaultdict(str)
    for _, config, group, _ in map(str.split, sweep.lines()):
        order[group] += config
    assert all({order[f"{cell}.1"], order[f"{cell}.2"]} == {"ab", "ba"} for cell in range(4))
    own = [line.split() for line in sweep.lines("own")]
    assert all((int(port) - 20000) // 100 == int(slot) == int(master) - 29500 for slot, port, master, _ in own)
    assert all(f"/slot-{slot}/" in cache for slot, *_, cache in own)
    assert len({cache.split("/slot-")[0] for *_, cache in own}) == 4
    assert max(task["busy_slots"] for task in run["tasks"]) > 2
    assert "at least 6 rounds" in rig.json("compare", 1)["too_few_rounds"]


def test_each_slot_has_its_own_cpus(rig):
    if not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("needs the CPUs 0 and 1")
    script = f"{meet(2)}; grep Cpus_allowed_list /proc/self/status | cut -f2 {TRACE}"
    sweep = slotted(rig, script, 2, machine={"gpus_per_task": 2, "cpus": "0-1"})
    (warning,) = rig.run(sweep)["warnings"]
    assert "a slot has 1 CPU for its 2 cards" in warning and sorted(sweep.lines()) == ["0", "1"]


def test_jobs_of_different_sizes_share_a_run_and_linked_cards_stay_together(rig, machine):
    machine.set(0, links={"2": "NV4"})
    machine.set(2, links={"0": "NV4"})
    jobs = [
        job(CLAIM, name, matrix={"n": [1, 2, 3]}, gpus_per_task=size)
        for name, size in (("one", 1), ("two", 2), ("all", "all"))
    ]
    groups = cards_by_group(rig.run(rig.sweep(jobs=jobs)))
    used = {name: set().union(*(cards for key, cards in groups.items() if key[0] == name)) for name in ("two", "all")}
    assert used == {"two": {(CARDS[0], CARDS[2]), (CARDS[1], CARDS[3])}, "all": {tuple(CARDS)}}


def test_check_says_what_does_not_fit(rig):
    assert "lower it" in rig.refusal("check", slotted(rig, "true", machine={"gpus_per_task": 5}))
    assert "from 1 up" in rig.refusal("check", slotted(rig, "true", machine={"gpus_per_task": 0}))
    assert "leaves 1 of the 4" in str(rig.json("check", slotted(rig, "true", machine={"gpus_per_task": 3}))["warnings"])
    assert "1 CPU core for 4" in str(rig.json("check", slotted(rig, "true", machine={"cpus": "0"}))["warnings"])
    assert "only 4 cards" in rig.run(slotted(rig, "true", machine={"gpus_per_task": 5}), expect=1)["reason"]


# Slot 1 and slot 3 are 10% slower.
BY_CARD = "(1000 + SWEEP_SLOT % 2 * 100)"


def test_slower_cards_raise_no_alarm_and_hide_no_loss(rig):
    value = f"{BY_CARD} * $([ $SWEEP_CONFIG = slow ] && echo 105 || echo 100) + RANDOM % 200"
    rig.run(slotted(rig, giving(value), 1, ["base", "same", "slow"], repeat=8))
    verdicts = {row["config"]: row["verdict"] for row in rig.json("compare", 1)["comparisons"]}
    assert verdicts == {"same": "unchanged", "slow": "regressed"}


def test_a_change_of_card_is_no_regression_but_a_large_step_still_is(rig, machine):
    sweep = slotted(rig, giving(f"{BY_CARD} * $(cat factor)"), 1, files={"factor": "1"})
    for night in range(9):
        machine.set(0, processes=STRANGER if night >= 5 else [])
        machine.set(2, processes=STRANGER)
        rig.run(sweep, "--fail-on-regression")
    (track,) = rig.json("history", sweep)["benchmarks"]
    assert track["gpus"] == [CARDS[0]] * 5 + [CARDS[1]] * 4 and track["change_points"] == []
    sweep.write({"factor": "2"})
    rig.run(sweep, "--fail-on-regression", expect=5)
    rig.run(sweep, "--fail-on-regression", expect=3)


def test_a_night_on_another_card_is_not_taken_for_the_last_good_one(rig, machine):
    sweep = slotted(rig, giving("$(cat cost)"), 1, files={"cost": "100"})
    for night in range(1, 10):
        machine.set(0, processes=STRANGER if night == 7 else [])
        sweep.write({"cost": "100" if night < 7 else "108"})
        rig.run(sweep)
    assert [(alert["last_good_run"], alert["first_run"]) for alert in rig.json("alerts")] == [(6, 8)]


def test_rounds_that_move_to_the_slower_of_their_cards_are_no_regression(rig, machine):
    sweep = slotted(rig, giving("SWEEP_SLOT < 2 ? 100 : 110"), 1, repeat=4)
    for night in range(7):
        for card in (0, 1):
            machine.set(card, processes=STRANGER if night >= 5 else [])
        rig.run(sweep)
    (track,) = rig.json("history", sweep)["benchmarks"]
    assert rig.json("alerts") == [] and track["change_points"] == []
    assert set(track["gpus"][0].split("+")) == set(CARDS)


def test_a_tuned_card_that_is_lost_holds_no_queue_and_is_restored_on_its_return(rig, machine):
    machine.set(0, lost=False)
    before = machine.settings()
    sweep = slotted(rig, BLOCK, machine={"gpu_power_limit": 60})
    run = rig.submit(sweep)
    sweep.await_block()
    machine.set(0, lost=True)
    sweep.release()
    assert states(rig.wait(run)) == ["succeeded"] * 4
    assert states(rig.run(slotted(rig, "true", machine={"gpu_power_limit": 65}))) == ["succeeded"] * 4
    machine.set(0, lost=False)
    rig.run(rig.sweep())
    assert machine.settings() == before


def test_slots_refuse_the_order_that_they_cannot_keep(rig):
    assert "remove 'order: sequential'" in rig.refusal("check", slotted(rig, "true", order="sequential", repeat=2))


def test_neighbours_that_slow_a_job_are_warned_of(rig, machine):
    # The first four rounds meet. By then strangers have all cards but one, so the others are alone.
    script = f"[ $SWEEP_ROUND -gt 4 ] || {{ touch here$SWEEP_SLOT; {BLOCK}; }}; {giving('SWEEP_ROUND > 4 ? 100 : 130')}"
    sweep = slotted(rig, script, 1, repeat=12)
    run = rig.submit(sweep)
    await_blocked(sweep, 4)
    rig.ctl("pause")
    sweep.release()
    wait_until(lambda: rig.json("status", run)["tasks_done"] == 4)
    for card in (1, 2, 3):
        machine.set(card, processes=STRANGER)
    rig.ctl("resume")
    done = rig.wait(run)
    assert "the slots slow each other" in str(done["warnings"]), [task["busy_slots"] for task in done["tasks"]]


@pytest.mark.parametrize("trouble", ["stranger", "lost", "xid", "ecc"])
def test_a_bad_card_takes_out_its_slot_and_its_group_moves_whole(rig, machine, trouble):
    event = machine.xid(0, "79") if trouble == "xid" else "true"
    hurt = f"[ $SWEEP_SLOT$SWEEP_CONFIG != 0b ] || {{ {BLOCK}; {event}; false; }}"
    sweep = slotted(rig, f"{WHERE}; {hurt}", 6, "ab")
    run = rig.submit(sweep)
    sweep.await_block()
    changes = {"stranger": {"processes": STRANGER}, "lost": {"lost": True}}
    machine.set(0, **{**changes, "ecc": {"ecc.errors.uncorrected.volatile.total": "1"}}.get(trouble, {}))
    sweep.release()
    done = rig.wait(run)
    assert states(done) == ["succeeded"] * 12 and all(task["gpus"] != CARDS[:1] for task in done["tasks"])
    assert sorted(task["attempts"] for task in done["tasks"]) == [1] * 10 + [2] * 2
    assert any("a slot is out of use" in warning for warning in done["warnings"])


def test_a_card_that_is_in_use_or_lost_at_the_start_is_left_alone(rig, machine):
    machine.set(0, processes=STRANGER)
    machine.set(1, lost=True)
    before = machine.settings()
    run = rig.run(slotted(rig, "true", machine={"gpu_power_limit": 60}))
    assert {task["gpus"][0] for task in run["tasks"]} <= set(CARDS[2:]) and machine.settings() == before
    assert {call.split()[2] for call in machine.calls("-pl")} == {",".join(CARDS[2:]), "2,3", ",".join(CARDS[:1:-1])}


def test_the_queue_is_held_while_every_slot_is_out(rig, machine):
    sweep = slotted(rig, BLOCK, 3, machine={"gpus_per_task": 3})
    run = rig.submit(sweep)
    sweep.await_block()
    machine.set(1, processes=STRANGER)
    sweep.release()
    rig.await_hold("stranger")
    machine.set(1, processes=[])
    assert states(rig.wait(run)) == ["succeeded"] * 3


def test_one_monitor_serves_all_slots_and_is_handed_on(rig, machine):
    script = "touch here$SWEEP_SLOT; until [ -e end$SWEEP_SLOT ]; do sleep 0.02; done"
    sweep = slotted(rig, script, machine={"monitor": "100ms"})
    run = rig.submit(sweep)
    await_blocked(sweep, 4)
    feed = rig.state / "runs/1/gpu-feed"
    for slot in range(4):
        size = feed.stat().st_size
        wait_until(lambda size=size: feed.stat().st_size > size + 8000, "more readings")
        assert len(machine.calls("-lms")) <= 2 * (slot + 1)
        if slot == 0:
            assert "and 3 more" in rig.ctl("status").stdout
        sweep.write({f"end{slot}": ""})
        wait_until(lambda slot=slot: rig.json("status", run)["tasks_done"] > slot)
    rig.wait(run)
    series = [attempt["samples"]["gpus"] for attempt in rig.json("monitor", run)]
    assert sorted(card for one in series for card in one) == list("0123")
    assert all(len(samples) > 3 for one in series for samples in one.values())


def test_services_have_a_slot_each(rig):
    service = {"run": "echo $CUDA_VISIBLE_DEVICES > card$SWEEP_PORT; sleep 600", "ready": "test -s card$SWEEP_PORT"}
    script = f"{meet(4)}; grep -x $CUDA_VISIBLE_DEVICES card$SWEEP_PORT"
    run = rig.run(slotted(rig, script, 2, "ab", keys={"service": service}, repeat=4))
    assert states(run) == ["succeeded"] * 16 and rig.open_supervisors() == []
    assert rig.sql("SELECT count(*) FROM steps WHERE kind = 'service'") == [(8,)]


def test_cancel_stops_every_slot_and_restores_the_cards(rig, machine):
    before = machine.settings()
    sweep = slotted(rig, f"touch here$SWEEP_SLOT; {BLOCK}", 6, machine={"gpu_power_limit": "60W"})
    run = rig.submit(sweep)
    await_blocked(sweep, 4)
    assert {gpu["power.limit"] for gpu in machine.state()["gpus"]} == {"60.00 W"}
    rig.ctl("cancel", run)
    assert states(rig.wait(run, expect=130)) == ["cancelled"] * 6 and machine.settings() == before


def test_a_higher_priority_waits_for_the_groups_that_have_begun_only(rig):
    sweep = slotted(rig, f"touch here$SWEEP_SLOT; {BLOCK}; {WHERE}", 8, "ab")
    low = rig.submit(sweep)
    await_blocked(sweep, 4)
    rig.submit(rig.sweep(f"echo URGENT >> {sweep.path}/trace"), "--priority", "high")
    sweep.release()
    rig.wait(low)
    assert sweep.lines().index("URGENT") == 8 and len(set(sweep.lines())) == len(sweep.lines()) == 17


def test_adaptive_rounds_and_builds_go_with_slots(rig):
    env = {"backend": "none", "install": '[ -z "$(ls -d "$SWEEP_DIR"/card-* 2>/dev/null)" ]'}
    run = rig.run(
        slotted(
            rig, f"{CLAIM}; {giving(BY_CARD + ' * 100 + SWEEP_ROUND')}", 2, "ab", env=env, repeat={"min": 4, "max": 20}
        )
    )
    assert {row["verdict"] for row in rig.json("compare", 1)["comparisons"]} == {"unchanged"}
    assert 6 <= max(task["round"] for task in run["tasks"]) < 20


def test_a_matrix_key_gives_each_cell_its_cards(rig):
    tests = [{"name": "one", "tp": 1}, {"name": "two", "tp": 2}, {"name": "whole", "tp": "all"}]
    run = rig.run(rig.sweep(jobs=[job(f"{CLAIM}; sleep 0.1", matrix={"test": tests}, gpus_per_task="test.tp")]))
    assert {task["cell"]: len(task["gpus"]) for task in run["tasks"]} == {"test=one": 1, "test=two": 2, "test=whole": 4}


def test_random_kills_with_four_slots(rig, machine, request):
    dice = random.Random(request.config.getoption("--seed"))
    before = machine.settings()
    sweep = slotted(rig, f"{CLAIM}; {WHERE}; sleep 0.1", 6, "ab", machine={"gpu_power_limit": 65, "turbo": False})
    runs = []
    for _ in range(request.config.getoption("--kills") // 2):
        if not rig.json("status")["queue"]:
            runs.append(rig.submit(sweep))
        time.sleep(dice.uniform(0, 1.2))  # Not a wait: it picks the moment.
        rig.restart()
    for done in map(rig.wait, runs):
        assert [task["attempts"] for task in done["tasks"]] == [1] * 12
        assert all(len(cards) == 1 for cards in cards_by_group(done).values())
    launches = [tuple(line.split()[:3]) for line in sweep.lines()]
    assert len(launches) == len(set(launches)) == 12 * len(runs) and machine.settings() == before


def test_the_daemon_can_be_stopped_with_every_slot_busy(rig):
    sweep = slotted(rig, f"touch here$SWEEP_SLOT; {BLOCK}")
    run = rig.submit(sweep)
    await_blocked(sweep, 4)
    rig.daemon.terminate()
    assert rig.daemon.wait() == 0
    sweep.release()
    assert [task["attempts"] for task in rig.start().wait(run)["tasks"]] == [1] * 4


def on_card(rig, script, expect=0, **settings):
    return rig.run(rig.sweep(script, machine={"gpus": [1], **settings}), expect=expect)["tasks"][0]


def test_an_xid_is_the_jobs_fault_or_the_hosts(rig, machine):
    task = on_card(rig, f"{machine.xid(1, '31, pid=7, MMU Fault')}; {machine.xid(0, '79')}; false", 1)
    assert (task["state"], task["attempts"]) == ("failed", 1) and "GPU 1 reported Xid 31" in task["reason"]
    task = on_card(rig, f"{machine.xid(1, '79, GPU has fallen off the bus.')}; false", 1)
    assert task["state"] == "lost" and "a fault of the host: GPU 1 reported Xid 79" in task["reason"]
    assert on_card(rig, "true")["attempts"] == 1


def test_energy_comes_from_the_counter_or_is_called_an_estimate(rig, machine):
    def costs(script):
        run = rig.run(rig.sweep(script, machine={"gpus": [0, 1]}))
        rows = [row for row in rig.json("results", run["id"]) if row["metric"].startswith("gpu_")]
        assert not any(row["main"] for row in rows)
        return run["tasks"][0], {(row["metric"], row["variant"], row["unit"]): row["value"] for row in rows}

    task, found = costs("sleep 0.3")
    assert found.pop(("gpu_peak_memory", "", "B")) == 44 * 2**20
    assert 1 <= found.pop(("gpu_energy", "estimated", "J")) / (2 * 26.78 * task["wall_time"]) < 3 and found == {}
    machine.install("nvml")
    for card in CARDS:
        (machine.root / card).write_text("5000")
    _, found = costs(f"echo 7500 | tee {machine.root}/GPU-*")
    assert found["gpu_energy", "", "J"] == 5


def test_the_clock_method_and_the_power_limit_are_obeyed_or_refused(rig, machine):
    before = machine.settings()
    show = f"cp {machine.root}/gpus.json {machine.root}/during.json"
    on_card(rig, show, gpu_clocks={"graphics": 900, "method": "lock"}, gpu_power_limit=65)
    card = json.loads((machine.root / "during.json").read_text())["gpus"][1]
    assert (card["lock"], card["power.limit"], machine.calls("-ac")) == ("900,900", "65.00 W", [])
    assert "between 60.00 W and 70.00 W" in on_card(rig, "true", 1, gpu_power_limit=350)["reason"]
    assert machine.settings() == before
    machine.set(1, **{"clocks.applications.graphics": "[N/A]"})
    assert "method: lock" in on_card(rig, "true", 1, gpu_clocks={"graphics": 900, "method": "application"})["reason"]


def test_all_gives_a_slot_to_each_mig_device_and_their_jobs_are_no_strangers(rig, machine):
    machine.set(gpus=[divided(t4(0), "MIG-a", "MIG-b"), t4(1), divided(t4(2))])
    script = f"echo $CUDA_VISIBLE_DEVICES {TRACE}; exec {machine.using(0, '$$')} bash -c '{meet(3)}; sleep 0.3'"
    sweep = slotted(
        rig,
        f"[ $SWEEP_SLOT != 2 ] || {{ echo $CUDA_VISIBLE_DEVICES {TRACE}; {meet(3)}; exit; }}; {script}",
        3,
        machine={"monitor": "100ms"},
    )
    run = rig.run(sweep)
    assert sorted(sweep.lines()) == ["1", "MIG-a", "MIG-b"] and [task["attempts"] for task in run["tasks"]] == [1] * 3


def test_a_slot_prefers_the_memory_near_its_card_and_is_not_confined_to_it(rig, machine):
    if not Path("/proc/self/numa_maps").exists() or not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("needs NUMA, and the CPUs 0 and 1")
    machine.set(gpus=[t4(0)])
    sweep = slotted(rig, f"head -1 /proc/self/numa_maps {TRACE}", 1, machine={"cpus": "0-1"})
    rig.run(sweep)
    assert " prefer:0 " in sweep.lines()[0]


@pytest.mark.parametrize("event", ["timeout", "cancel", "pause"])
def test_the_daemon_answers_when_a_run_is_stopped_while_it_deals_out_slots(rig, machine, event):
    machine.set(gpus=[t4(index) for index in range(16)])
    run = rig.submit(slotted(rig, "sleep 600", 32, timeout="6s"))
    due = time.monotonic() + 6
    wait_until(lambda: machine.calls("vbios"), "the last step of tuning")
    children = Path(f"/proc/{rig.daemon.pid}/task/{rig.daemon.pid}/children")
    while len(children.read_text().split()) < 3 and time.monotonic() < due:  # A worker for each slot's check.
        pass
    rig.daemon.send_signal(signal.SIGSTOP)
    if event == "timeout":
        wait_until(lambda: time.monotonic() > due + 0.5)
        rig.daemon.send_signal(signal.SIGCONT)
    else:
        with rig.connect() as connection:
            connection.sendall(json.dumps({"version": 1, "command": event, "run": run}).encode() + b"\n")
            rig.daemon.send_signal(signal.SIGCONT)
            assert b'"fault"' not in connection.recv(200)
    assert rig.wait(run, expect=None)["state"] == ("cancelled" if event == "cancel" else "failed")
