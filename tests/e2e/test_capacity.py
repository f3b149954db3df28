import statistics
from pathlib import Path

import pytest

from support.browser import POINTS, visit
from support.goals import LATENCY, RATES, capacities, measuring, queue_of, serving
from support.history import History, stepping
from support.host import BLOCK, is_alive, states
from support.machine import t4
from support.nightly import BOTH, Nightly, settled_alerts
from support.serving import server_pids

SLOWER_HEAD = queue_of('40 if config == "base" else 36')


def test_a_server_that_takes_less_has_regressed(host, browser):
    sweep = host.sweep(configs=["base", "head"], jobs=[serving(SLOWER_HEAD)])
    run = host.run(sweep, "--fail-on-regression", expect=3)
    (change,) = run["gate"]["changes"]
    assert (change["metric"], change["verdict"]) == ("capacity", "regressed")
    assert capacities(host) == {"base": [pytest.approx(40, rel=0.02)] * 4, "head": [pytest.approx(36, rel=0.02)] * 4}
    assert run["state"] == "succeeded" and states(run) == ["succeeded"] * 8
    assert len(sweep.lines()) <= 40 and len(server_pids(sweep)) == 8 and not any(map(is_alive, server_pids(sweep)))

    probes = [row for row in host.json("results", 1) if row["metric"] == "p99_latency"]
    assert sorted(row["variant"] for row in probes) == sorted(f"rate={line.split()[2]}" for line in sweep.lines())
    assert len(list(Path(run["published"]).glob("*/bench/*/rate=*/r.jsonl"))) == len(probes)
    with visit(browser, Path(run["published"], "report.html").as_uri()) as page:
        assert page.locator("h2").first.inner_text() == "The capacity of bench"
        assert page.locator("figcaption").first.inner_text() == "p99_latency against rate"
        assert page.evaluate(POINTS)[0] > 2


def test_the_last_run_is_the_first_guess(host):
    sweep = host.sweep(jobs=[serving(queue_of(150))])
    expected = host.json("check", sweep)["jobs"][0]["expected_launches"]
    host.run(sweep)
    first = len(sweep.lines())
    assert abs(first - expected) <= 1
    host.run(sweep)
    again = [float(line.split()[2]) for line in sweep.lines()[first:]]
    assert len(again) <= 4 and again[0] == pytest.approx(150, rel=0.06)


@pytest.mark.parametrize(
    "overload", ["time.sleep(600)", "sys.exit(1)", 'give("error_rate", 0.2); give("p99_latency", 9, "ms")']
)
def test_an_overloaded_launch_has_missed_and_fails_nothing(host, overload):
    code = f'if rate > 12: {overload}\nelse: give("p99_latency", 10, "ms")'
    users = {"key": "rate", "from": 8, "to": 14, "whole": True}
    sweep = host.sweep(jobs=[serving(code, capacity=users, timeout="3s")], keep_going=False)
    run = host.run(sweep)
    assert states(run) == ["succeeded"] and capacities(host) == {"default": [12]}
    assert all(line.split()[2].isdigit() for line in sweep.lines())
    assert not any(map(is_alive, server_pids(sweep)))


def test_a_server_that_dies_under_a_warm_up_has_missed(host):
    kill = "[ $SWEEP_MATRIX_RATE -le 12 ] || { kill $(tail -1 pids); sleep 600; }"
    users = {"key": "rate", "from": 8, "to": 14, "whole": True}
    host.run(host.sweep(jobs=[serving('give("p99_latency", 10, "ms")', kill, capacity=users, warmup=1)]))
    assert capacities(host) == {"default": [12]}


def test_a_fall_from_above_the_range_fails_the_gate(host):
    code = queue_of('999 if config == "base" else 40')
    gate = host.run(host.sweep(configs=["base", "head"], jobs=[serving(code)], repeat=4))["gate"]
    assert gate["state"] == "failed" and "from over 256 in base" in gate["summary"]


def test_a_job_that_fails_at_any_load_fails_after_two_launches(host):
    sweep = host.sweep(jobs=[serving("sys.exit(7)")])
    run = host.run(sweep, expect=1)
    assert states(run) == ["failed"] and run["tasks"][0]["exit_code"] == 7 and len(sweep.lines()) == 2


@pytest.mark.parametrize(
    ("capacity", "words", "state"),
    [(0.5, "misses the targets even at the lowest load", "failed"), (999, "raise 'to'", "undecided")],
)
def test_a_capacity_outside_the_range_is_not_given(host, capacity, words, state):
    code = queue_of(f'40 if config == "base" else {capacity}')
    run = host.run(host.sweep(configs=["base", "head"], jobs=[serving(code)], repeat=4))
    assert run["gate"]["state"] == state and words in run["gate"]["summary"]
    assert list(capacities(host)) == ["base"] and run["capacities"][1]["value"] is None


def test_a_search_goes_on_after_a_restart_and_after_a_cancel(host):
    third = f"[ $(wc -l < trace) != 3 ] || {{ {BLOCK}; }}"
    sweep = host.sweep(jobs=[serving(queue_of(40), third)])
    run = host.submit(sweep)
    sweep.await_block()
    host.restart()
    sweep.release()
    host.wait(run)
    assert len(set(sweep.lines())) == len(sweep.lines()) and len(server_pids(sweep)) == 1
    assert capacities(host) == {"default": [pytest.approx(40, rel=0.02)]}

    other = host.sweep(jobs=[serving(queue_of(40), third)])
    run = host.submit(other)
    other.await_block()
    host.ctl("cancel", run)
    assert states(host.wait(run, expect=None)) == ["cancelled"] and capacities(host) == {}
    host.ctl("retry", run)
    host.wait(run)
    assert capacities(host) == {"default": [pytest.approx(40, rel=0.02)]}


def test_a_higher_priority_waits_for_the_searches_of_one_round(host):
    sweep = host.sweep(configs=["base", "head"], jobs=[serving(SLOWER_HEAD, BLOCK)], repeat=2)
    low = host.submit(sweep)
    sweep.await_block()
    host.submit(host.sweep(f"echo urgent 0 >> {sweep / 'trace'}"), "--priority", "high")
    sweep.release()
    host.wait(low)
    rounds = [line.split()[1] for line in sweep.lines()]
    assert rounds == ["1"] * rounds.count("1") + ["0"] + ["2"] * rounds.count("2")
    assert [len(values) for values in capacities(host, low).values()] == [2, 2]


def test_each_slot_searches_with_its_own_server(rig, machine):
    machine.set(gpus=[t4(index) for index in range(2)])
    jobs = [serving(queue_of("10 * a"), matrix={"a": [1, 2, 3]})]
    sweep = rig.sweep(configs="ab", jobs=jobs, machine={"gpus_per_task": 1})
    run = rig.run(sweep)
    assert [one["value"] for one in run["capacities"]] == pytest.approx([10, 10, 20, 20, 30, 30], rel=0.02)
    assert len(server_pids(sweep)) == 6 and len({task["gpus"][0] for task in run["tasks"]}) == 2


@pytest.mark.parametrize("good", [40, 999])
def test_a_capacity_is_bisected(host, good):
    code = queue_of('float(open("times").read().split()[1])')
    history = History(host, stepping(good, 30, length=3), jobs=[measuring(code, targets=LATENCY, capacity=RATES)])
    assert history.pairs(history.bisect()) == [[2, 3]]


def test_a_nightly_raises_an_alert_for_a_capacity_and_finds_its_commit(host):
    code = queue_of('float(open("times").read().split()[1])')
    jobs = [measuring(code, targets=LATENCY, capacity=RATES)]
    nightly = Nightly(host, table={"x": 40}, jobs=jobs, follow_up=[*BOTH, "explain"])
    culprit = nightly.change(around=1, x=30)
    nightly.night(expect=3)
    (alert,) = settled_alerts(host)
    assert (alert["state"], alert["benchmarks"][0]["metric"]) == ("confirmed", "capacity")
    assert culprit in str(alert["culprit"])
    assert statistics.median(capacities(host, 5)["default"]) == pytest.approx(30, rel=0.02)
