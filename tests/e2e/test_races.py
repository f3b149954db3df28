import collections
from pathlib import Path

import pytest

from support.browser import visit
from support.goals import LATENCY, THROUGHPUT, queue_of, racing, serving
from support.host import BLOCK, job
from support.machine import t4


def launches(sweep):
    return collections.Counter(tuple(map(int, line.split()[2:])) for line in sweep.lines())


def blocking_at(launch):
    return f"[ $(wc -l < trace) != {launch} ] || {{ {BLOCK}; }}"


def test_a_race_sheds_losers_and_names_the_winner(host, browser):
    sweep = host.sweep(
        jobs=[racing(f"if a == 4 and b == 3: sys.exit('out of memory')\n{THROUGHPUT}")], keep_going=False
    )
    assert "Expect about 40 launches" in host.ctl("check", sweep).stdout
    shown = host.ctl("run", sweep, "--fail-on-regression")
    run = host.json("status", 1)
    (best,) = run["best"]
    assert run["state"] == "succeeded" and best["is_settled"] and best["winner"]["a"] == 3
    assert best["low"] <= best["value"] <= best["high"] and best["value"] == pytest.approx(99.4, rel=0.02)
    assert {cell["a"] for cell in best["tied"]} == {3}
    assert [(key["key"], key["mattered"]) for key in best["keys"]] == [("a", True), ("b", False)]
    assert best["launches"] == len(sweep.lines()) and all(n <= 2 for (a, _), n in launches(sweep).items() if a != 3)
    out = best["cells"][-1]
    assert (out["cell"], out["state"], out["launches"]) == ("a=4,b=3", "out", 2) and "exit" in out["reason"]
    assert host.json("compare", 1)["best"] == run["best"]

    assert "The best of bench is a=3,b=" in shown.stdout.splitlines()[0] and "Keys that mattered: a (" in shown.stdout
    assert "contenders of 12 cells left after round 1" in shown.stderr
    with visit(browser, Path(run["published"], "report.html").as_uri()) as page:
        assert page.locator("h2").first.inner_text() == "The best of bench"
        assert page.locator(".heat tbody td").count() == 12 and "out" in page.locator(".heat td.out").inner_text()
        assert "winner" in page.locator(".heat td.winner").inner_text()


def test_the_winners_figure_comes_from_fresh_launches(host):
    # The race takes three rounds, and only the later ones are 1% faster.
    code = 'give("throughput", 100 * a * (1.01 if round_ > 3 else 1), "tokens/s", "higher")'
    (best,) = host.run(host.sweep(jobs=[racing(code, matrix={"a": [1, 2]})]))["best"]
    assert (best["value"], best["cells"][0]["value"]) == pytest.approx((202, 200))


def test_a_cell_that_misses_a_target_or_loses_requests_cannot_win_and_per_divides(host):
    code = """give("throughput", {1: 100, 2: 150, 4: 900, 8: 2000}[a] * noise(), "tokens/s", "higher")
give("p99_latency", (900 if a == 4 else 100) * noise(), "ms")
give("error_rate", 0.5 if a == 8 else 0)"""
    best = {"metric": "throughput", "per": "a"}
    (race,) = host.run(host.sweep(jobs=[racing(code, matrix={"a": [1, 2, 4, 8]}, targets=LATENCY, best=best)]))["best"]
    assert (race["winner"], race["is_settled"]) == ({"a": 1}, True)
    reasons = {cell["cell"]: cell["reason"] for cell in race["cells"]}
    assert "misses a target: p99_latency" in reasons["a=4"] and "lost 50% of its requests" in reasons["a=8"]


def test_a_cell_with_other_answers_cannot_win(host):
    answer = 'echo $((SWEEP_MATRIX_A == 3)) > "$SWEEP_ANSWERS/out.txt"'
    (best,) = host.run(host.sweep(jobs=[racing(before=answer, matrix={"a": [1, 2, 3]})]))["best"]
    assert (best["winner"], best["is_settled"]) == ({"a": 2}, True)
    assert "answers differ" in best["cells"][-1]["reason"]


def test_unseeded_answers_put_no_cell_out(host):
    answer = 'echo $RANDOM$RANDOM > "$SWEEP_ANSWERS/out.txt"'
    (best,) = host.run(host.sweep(jobs=[racing(before=answer, matrix={"a": [1, 2, 3]})]))["best"]
    assert best["winner"] == {"a": 3} and "out" not in [cell["state"] for cell in best["cells"]]


def test_a_race_with_no_cell_left_does_not_pass(host):
    broken = host.run(host.sweep(jobs=[racing("sys.exit(3)", matrix={"a": [1, 2]})]), expect=1)
    assert "every cell of default bench is out" in broken["reason"] and broken["best"][0]["winner"] is None
    slow = racing(f'{THROUGHPUT}; give("p99_latency", 2000 * noise(), "ms")', matrix={"a": [1, 2]}, targets=LATENCY)
    assert (
        "No cell of bench can win"
        in host.run(host.sweep(jobs=[slow]), "--fail-on-regression", expect=3)["gate"]["summary"]
    )


def test_a_race_that_is_stopped_gives_the_best_so_far_and_goes_on_when_retried(host):
    sweep = host.sweep(jobs=[racing(before=blocking_at(15))])
    run = host.submit(sweep)
    sweep.await_block()
    assert host.json("status")["queue"][0]["contenders"] == {"left": 12, "total": 12}
    host.ctl("cancel", run)
    stopped = host.wait(run, expect=None)
    (best,) = stopped["best"]
    assert (best["winner"]["a"], best["is_settled"], best["value"]) == (3, False, None)
    assert (
        stopped["gate"]["state"] == "undecided" and "not settled: the run was cancelled" in stopped["gate"]["summary"]
    )
    host.ctl("retry", run)
    assert host.wait(run)["best"][0]["is_settled"]


def test_a_race_that_its_timeout_cuts_short_has_failed_and_is_not_settled(host):
    hang = "[ $SWEEP_ROUND != 7 ] || sleep 600"
    code = 'give("throughput", a, "tokens/s", "higher")'
    run = host.run(host.sweep(jobs=[racing(code, hang, matrix={"a": [1, 2]})], timeout="10s"), expect=1)
    (best,) = run["best"]
    assert not best["is_settled"] and best["why_unsettled"].startswith("the run's timeout of 10s passed")


def test_a_night_does_not_pass_when_the_last_winner_has_collapsed(host):
    code = 'give("throughput", float(open("speeds").read().split()[int(a)]) * noise(0.002), "tokens/s", "higher")'
    sweep = host.sweep(jobs=[racing(code, matrix={"a": [0, 1]})], files={"speeds": "300 200"}, follow_up=[])
    for nights in (1, 3):
        for _ in range(nights):
            host.run(sweep, "--fail-on-regression")
        sweep.write({"speeds": "50 200"})
        run = host.run(sweep, *(["--var", "A=1"] if nights == 1 else []))
        assert run["best"][0]["winner"] == {"a": 1} and run["gate"]["state"] in ("failed", "undecided")
        sweep.write({"speeds": "300 200"})


def test_repeat_bounds_a_race(host):
    sweep = host.sweep(jobs=[racing('give("throughput", 100 * noise(0.2), "tokens/s", "higher")')], repeat=2)
    (best,) = host.run(sweep, "--fail-on-regression", expect=5)["best"]
    assert not best["is_settled"] and "raise 'repeat' or 'within'" in best["why_unsettled"] and best["launches"] <= 28


def test_a_race_outlasts_a_restart_and_a_higher_priority(host):
    sweep = host.sweep(jobs=[racing(before=blocking_at(15))])
    run = host.submit(sweep)
    sweep.await_block()
    urgent = host.submit(host.sweep(), "--priority", "high")
    host.restart()
    sweep.release()
    ended = host.wait(run)
    assert ended["best"][0]["is_settled"] and len(set(sweep.lines())) == len(sweep.lines())
    assert host.json("status", urgent)["ended_at"] <= ended["ended_at"]


def test_each_config_has_its_winner_and_the_gate_compares_those_cells(host):
    code = 'give("throughput", (100 - 30 * abs(a - (1 if config == "base" else 2))) * noise(), "tokens/s", "higher")'
    jobs = [job("true", "other"), racing(code, matrix={"a": [1, 2, 3]})]
    run = host.run(host.sweep(configs=["base", "head"], jobs=jobs, repeat=5))
    assert [(best["config"], best["winner"]) for best in run["best"]] == [("base", {"a": 1}), ("head", {"a": 2})]
    changes = {row["cell"]: row["verdict"] for row in run["gate"]["changes"] if row["job"] == "bench"}
    assert changes == {"a=1": "regressed", "a=2": "improved"}
    assert [one for one in run["gate"]["unjudged"] if one["job"] == "bench"] == []
    assert sum(task["job"] == "other" for task in run["tasks"]) == 10


def test_cells_race_by_their_capacity_on_slots(rig, machine):
    machine.set(gpus=[t4(index) for index in range(2)])
    jobs = [serving(queue_of("{1: 0.5, 2: 20, 3: 40}[a]"), matrix={"a": [1, 2, 3]}, best={"within": "5%"})]
    sweep = rig.sweep(jobs=jobs, machine={"gpus_per_task": 1})
    (best,) = rig.run(sweep)["best"]
    assert (best["winner"], best["is_settled"], best["value"]) == ({"a": 3}, True, pytest.approx(40, rel=0.02))
    assert "even at the lowest load" in best["cells"][-1]["reason"] and best["launches"] == len(sweep.lines())


def test_a_capacity_beyond_the_range_settles_no_race(host):
    jobs = [serving(queue_of("200 * a"), matrix={"a": [1, 2]}, best={})]
    (best,) = host.run(host.sweep(jobs=jobs))["best"]
    assert (best["winner"], best["is_settled"], best["value"]) == ({"a": 2}, False, None)
    assert "raise 'to'" in best["why_unsettled"]
