import pytest

from support.goals import LATENCY, MATRIX, RATES, measuring, racing, serving
from support.host import job, states


def held(latency, **keys):
    return measuring(f'give("p99_latency", ({latency}) * noise(), "ms")', **{"targets": LATENCY, **keys})


def test_a_target_is_met_missed_or_not_yet_known(host):
    sweep = host.sweep(jobs=[held("a * (1 + 0.03 * (-1) ** round_)", matrix={"a": [300, 498, 700]})], repeat=4)
    run = host.run(sweep, "--fail-on-regression", expect=3)
    assert run["state"] == "succeeded" and run["gate"]["state"] == "failed"
    found = [(one["matrix"]["a"], one["state"]) for one in run["targets"]]
    assert found == [(700, "missed"), (498, "unknown"), (300, "met")]
    assert run["gate"]["summary"].startswith("A target is missed: p99_latency of bench[a=700] is ")
    assert host.json("compare", 1)["targets"] == run["targets"]

    unknown = host.run(sweep, "--cell", "a=498", "--fail-on-regression", expect=5)["gate"]
    assert unknown["unjudged"][0]["metric"] == "p99_latency" and "4 launches cannot tell" in unknown["summary"]


def test_one_launch_passes_no_target_and_a_gate_adds_the_rounds_that_it_needs(host):
    once = host.run(host.sweep(jobs=[held(100)]))
    assert once["gate"]["state"] == "undecided" and "set 'repeat: 4'" in once["gate"]["summary"]

    close = "a * (1 + 0.03 * (-1) ** round_)"
    sweep = host.sweep(jobs=[held(close, matrix={"a": [100, 480]})])
    run = host.run(sweep, "--fail-on-regression")
    assert (run["gate"]["state"], run["gate"]["summary"]) == ("passed", "All 2 targets are met.")
    launches = {one["matrix"]["a"]: one["launches"] for one in run["targets"]}
    assert launches[100] == 4 and 4 < launches[480] <= 20


def test_the_base_of_a_pull_request_is_not_held_to_the_targets(host):
    sweep = host.sweep(configs=["base", "head"], jobs=[held('900 if config == "base" else 300')], repeat=4)
    assert host.run(sweep)["gate"]["state"] == "failed"
    pull = {"GITHUB_RUN_ID": "1", "GITHUB_REF": "refs/pull/7/merge", "GITHUB_HEAD_REF": "mended"}
    assert host.run(sweep, env=pull)["gate"]["state"] == "passed"


def test_launches_that_lost_requests_meet_no_target_for_latency(host):
    lossy = measuring('give("p99_latency", 100 * noise(), "ms"); give("error_rate", 0.3)', targets=LATENCY)
    run = host.run(host.sweep(jobs=[lossy], repeat=3))
    assert run["gate"]["state"] == "undecided" and "lost 30% of its requests" in run["gate"]["summary"]


def test_a_target_is_not_met_by_the_benchmarks_that_are_left(host):
    code = 'give("p99_latency", 100 * noise(), "ms"); give("p99_latency", float("nan"), "ms", benchmark="long")'
    run = host.run(host.sweep(jobs=[measuring(code, targets=LATENCY)], repeat=3))
    assert run["gate"]["state"] == "undecided" and "long p99_latency was left out" in run["gate"]["summary"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"targets": {"p99_ttft_ms": {"max": 500}}}, "is a time, so its limit needs a unit, as in 'max: 500ms'"),
        ({"targets": {"peak_memory": {"max": 8}}}, "is a size"),
        ({"targets": {"error_rate": {"max": 1}}}, "as 1%"),
        ({"targets": {"latency": {"min": "1m", "max": "500ms"}}}, "has its 'min' above its 'max'"),
        ({"targets": {"latency": "500ms"}}, "needs 'max' or 'min'"),
        ({"targets": {"latency": {"max": "1,5s"}}}, "must be a number and its unit"),
        ({"targets": LATENCY, "capacity": RATES, "matrix": {"Rate": [1, 2]}}, "both a key of 'matrix' and the key of"),
        ({"capacity": RATES}, "add some"),
        ({"targets": LATENCY, "capacity": {**RATES, "from": 300}}, "'to' must be above 'from'"),
        ({"best": {"metric": "time"}}, "give the job a 'matrix'"),
        ({"best": {"metric": "time", "within": 2}, "matrix": MATRIX}, "with its sign"),
        ({"best": {"metric": "time", "per": "tp"}, "matrix": MATRIX}, "has no number above zero"),
    ],
)
def test_goals_that_cannot_work_are_refused(warm_host, keys, message):
    assert message in warm_host.refusal("check", warm_host.sweep(jobs=[job("true", **keys)]))


@pytest.mark.parametrize(
    ("made", "message"),
    [
        (
            held(100, targets={"p99_latncy": {"max": "1s"}}),
            "no metric 'p99_latncy', which its 'targets' names; did you",
        ),
        (racing(best={"metric": "speed"}), "no metric 'speed', which its 'best' names"),
        (serving('give("p50_latency", 1, "ms")'), "no metric 'p99_latency'"),
        (measuring('give("slowest", 1, "ms")', targets={"slowest": {"max": 5}}), "its limit needs a unit"),
        (held(100, targets={"p99_latency": {"max": "8GiB"}}), "is in 'GiB', but the job gives it in 's'"),
    ],
)
def test_a_goal_that_does_not_fit_the_results_ends_the_run_after_one_launch(host, made, message):
    sweep = host.sweep(jobs=[made], repeat=3)
    run = host.run(sweep, expect=1)
    assert message in run["reason"] and len(sweep.lines()) == 1
    assert states(run)[0] == "bad-output" and set(states(run)[1:]) == {"skipped"}
