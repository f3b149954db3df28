import json
import math

import pytest

from support.host import RESULT, job, states, unwrapped, write_files
from support.machine import CPU, t4

# Prints each benchmark of its config's table, with a little seeded noise.
BENCH = """
import json, os, random
config, number = os.environ["SWEEP_CONFIG"], os.environ["SWEEP_ROUND"]
table = json.load(open("table.json"))
noise = random.Random(config + number + os.environ["SWEEP_RUN_ID"])
with open(os.environ["SWEEP_OUTPUT"] + "/r.jsonl", "w") as out:
    for name, value in table[config].items():
        luck = value * noise.gauss(1, table.get("spread", 0.001))
        for _ in range(table.get("samples", 1)):
            record = {"benchmark": name, "value": luck * noise.gauss(1, 0.0001), "better": table.get("better", "lower")}
            print(json.dumps(record), file=out)
"""


def measuring(host, configs, table=None, **settings):
    files = {"bench.py": BENCH, "table.json": json.dumps({**configs, **(table or {})})}
    return host.sweep("python3 -IS bench.py", list(configs), files, **settings)


def verdicts(comparison):
    return [(row["benchmark"], row["verdict"]) for row in comparison["comparisons"]]


@pytest.mark.parametrize("better", ["lower", "higher"])
def test_both_regressions_come_largest_first_and_an_improvement_is_called_one(host, better):
    steps = {"small": 1.06, "gain": 0.95, "large": 1.12, "same": 1}
    changed = {name: step if better == "lower" else 1 / step for name, step in steps.items()}
    sweep = measuring(host, {"a": dict.fromkeys(steps, 1), "b": changed}, {"better": better}, repeat=6)
    assert "2 regressed, 1 improved, 1 unchanged" in host.ctl("run", sweep, "--fail-on-regression", expect=3).stdout
    comparison = host.json("compare", 1)
    assert verdicts(comparison) == [
        ("large", "regressed"),
        ("small", "regressed"),
        ("same", "unchanged"),
        ("gain", "improved"),
    ]
    worst = comparison["comparisons"][0]
    assert worst["low"] < worst["ratio"] < worst["high"] and worst["ratio"] == pytest.approx(
        changed["large"], rel=0.003
    )
    assert (comparison["baseline"], worst["config"], worst["job"], worst["matrix"]) == ("a", "b", "bench", {})
    host.ctl("wait", 1, expect=3)
    host.ctl("compare", 1, "--fail-on-regression", "--min-effect", "15%")


def test_many_timings_in_one_launch_are_one_sample(host):
    host.run(measuring(host, {"a": {"x": 1}, "b": {"x": 1.03}}, {"samples": 1000}, repeat=2))
    (row,) = host.json("compare", 1)["comparisons"]
    assert (row["verdict"], row["launches"], row["rounds_needed"], row["low"]) == ("inconclusive", 2, 4, None)
    advice = "No verdict is possible after 2 rounds, as one needs at least 4 rounds; set 'repeat: 4'."
    assert advice in unwrapped(host.ctl("compare", 1).stdout).splitlines()[0]


def test_a_benchmark_that_vanished_or_fails_is_missing(host):
    tables = {"a": {"x": 1, "y": 1}, "b": {"x": float("nan"), "y": 1}, "c": {"y": 1, "new": 1}, "d": None}
    host.run(measuring(host, tables), expect=1)
    rows = host.json("compare", 1, "--fail-on-regression", expect=3)["comparisons"]
    missing = [row["config"] + row["benchmark"] for row in rows if row["verdict"] == "missing"]
    assert missing == ["bx", "cx", "dx", "dy"] and {row["verdict"] for row in rows[4:]} == {"inconclusive"}


def test_values_that_are_all_bad_are_not_read_as_no_change(host):
    host.run(measuring(host, {"a": {"x": 0}, "b": {"x": 0}}, repeat=4))
    assert host.json("compare", 1)["comparisons"] == []


def test_disturbed_launches_are_left_out(rig, machine):
    machine.set(0, under_load={"clocks_event_reasons.active": "0x40"})
    run = f"[ $SWEEP_CONFIG = a ] || {machine.load}; {RESULT}"
    rig.run(rig.sweep(run, "ab", machine={"gpus": [0], "reruns": 0}, hooks=machine.hooks), expect=1)
    (row,) = rig.json("compare", 1)["comparisons"]
    assert (row["verdict"], row["note"], row["launches"]) == (
        "inconclusive",
        "no valid samples; the host was disturbed",
        0,
    )


def test_each_config_has_its_own_compile_cache_so_order_decides_nothing(host):
    run = """mkdir -p $TRITON_CACHE_DIR; [ -e $TRITON_CACHE_DIR/k ] && v=1.001 || v=2.001; touch $TRITON_CACHE_DIR/k
    echo "{\\"benchmark\\": \\"x\\", \\"value\\": $v}" > "$SWEEP_OUTPUT/r.json\""""
    host.run(host.sweep(run, "ab", repeat=8, caches="run"))
    (row,) = host.json("compare", 1)["comparisons"]
    assert (row["ratio"], row["value"], row["baseline_value"]) == (1, 1.001, 1.001)
    assert [one["value"] for one in host.json("results", 1) if one["main"] and one["round"] == 1] == [2.001, 2.001]


def test_a_settled_config_stops_and_the_others_go_on(host):
    tables = {"base": {"x": 1}, "clear": {"x": 2}, "close": {"x": 1.002}}
    run = host.run(measuring(host, tables, {"spread": 0.005}, repeat={"min": 2, "max": 30}))
    rounds = {config: [task["round"] for task in run["tasks"] if task["config"] == config] for config in tables}
    assert rounds["clear"] == [1, 2, 3, 4] and rounds["base"] == rounds["close"] and len(rounds["close"]) > 4
    assert [row["verdict"] for row in host.json("compare", 1)["comparisons"]] == ["regressed", "unchanged"]


def test_a_settled_cell_stops_and_progress_says_so(host):
    script = """python3 -IS -c 'import os, random; e = os.environ
noise = random.Random(e["SWEEP_CONFIG"] + e["SWEEP_ROUND"]).gauss(1, float(e["SWEEP_MATRIX_SPREAD"]))
print({"benchmark": "x", "value": noise})' | tr "'" '"' > "$SWEEP_OUTPUT/r.json" """
    jobs = [job(script, matrix={"spread": [0.0001, 0.05]})]
    progress = host.ctl("run", host.sweep(configs="ab", jobs=jobs, repeat={"min": 4, "max": 30})).stderr
    assert "1 of 2 verdicts settled after round 4; going on to round 5 with b bench[spread=0.05]; at most" in progress
    rows = {row["matrix"]["spread"]: row for row in host.json("compare", 1)["comparisons"]}
    assert (rows[0.0001]["launches"], rows[0.0001]["baseline_launches"]) == (4, 4) and rows[0.05]["launches"] > 4
    assert len(host.json("status", 1)["tasks"]) == 2 * (4 + rows[0.05]["launches"])


def test_a_hopeless_benchmark_ends_the_run_and_says_what_is_known(host):
    tables = {"a": {"x": 1}, "b": {"x": 1}}
    progress = host.ctl("run", measuring(host, tables, {"spread": 0.1}, repeat={"min": 4, "max": 40})).stderr
    (row,) = host.json("compare", 1)["comparisons"]
    assert "unlikely to settle the rest" in progress and row["launches"] < 20
    assert row["verdict"] == "inconclusive" and f"within {math.ceil(100 * row['within'])}%" in row["note"]


@pytest.mark.parametrize(("better", "factor"), [("lower", 1.015), ("higher", 1 / 1.015)])
def test_many_small_losses_regress_the_geometric_mean(host, better, factor):
    tables = {
        config: {f"x{at}": (at + 1) * size for at in range(200)} for config, size in {"a": 1, "b": factor}.items()
    }
    sweep = measuring(host, tables, {"spread": 0.03, "better": better}, repeat=5)
    table = host.ctl("run", sweep, "--fail-on-regression", expect=3).stdout
    assert "GEOMETRIC MEAN" in table and "The geometric mean regressed." in table
    comparison = host.json("compare", 1)
    (mean,) = comparison["summaries"]
    assert comparison == host.json("compare", 1) and len(comparison["comparisons"]) == 200
    assert (mean["config"], mean["benchmarks"], mean["better"], mean["verdict"]) == ("b", 200, better, "regressed")
    assert mean["low"] < factor < mean["high"] and mean["ratio"] == pytest.approx(factor, abs=0.004)
    assert "Geometric mean of b over 200 benchmarks" in host.ctl("compare", 1).stdout
    host.ctl("report", 1, "-o", "report.md")
    assert "Geometric mean of b over 200 benchmarks" in (host.root / "report.md").read_text()


def printing(host, script, configs="ab", **settings):
    say = """say() { echo "{\\"benchmark\\": \\"$1\\", \\"value\\": $2${3-}}" >> "$SWEEP_OUTPUT/r.jsonl"; }\n"""
    return host.sweep(say + "[ $SWEEP_CONFIG = b ] && b=1 || b=0\n" + script, configs, **settings)


def test_a_benchmark_that_one_config_lacks_hides_no_loss_of_another_config(host):
    script = "say x $((1000 + 200 * b + SWEEP_ROUND)); [ $SWEEP_CONFIG = c ] || say z $((50 + 50 * b))"
    host.run(printing(host, script, "abc", repeat=4))
    found = {(row["config"], row["benchmark"]): row["verdict"] for row in host.json("compare", 1)["comparisons"]}
    assert [found[key] for key in [("b", "x"), ("b", "z"), ("c", "z")]] == ["regressed", "regressed", "missing"]


def test_a_run_is_not_given_up_at_a_look_that_could_give_no_verdict(host):
    script = "v=(100 113 102 93 111 104 108 90 106 130); say x ${v[(SWEEP_ROUND - 1) % 5 + 5 * b]}"
    run = host.run(printing(host, script, repeat={"min": 4, "max": 20}))
    assert run["tasks"][-1]["round"] != 5 and host.json("compare", 1)["comparisons"][0]["low"] is not None


def test_memory_does_not_water_down_the_mean_of_times(host):
    script = """for name in x y; do
      say $name $((100 + 20 * b)); say $name 7 ', "metric": "memory", "unit": "MB", "better": "lower"'
    done"""
    host.run(printing(host, script, repeat=4))
    (mean,) = host.json("compare", 1)["summaries"]
    assert mean["benchmarks"] == 2 and mean["ratio"] == pytest.approx(1.2)


def test_adaptive_rounds_end_when_a_config_always_fails(host):
    run = host.run(measuring(host, {"a": {"x": 1}, "b": None}, repeat={"min": 2, "max": 30}), expect=1)
    assert sorted(states(run)) == ["failed"] * 2 + ["succeeded"] * 2


def test_two_runs_show_what_differed_and_names_stay_text(rig, machine):
    name = "<b>x|@me\x1b[31m"
    rig.run(measuring(rig, {"a": {name: 1}}, repeat=4))
    write_files(machine.sysfs, {f"{CPU}/intel_pstate/no_turbo": "1"})
    rig.run(measuring(rig, {"a": {name: 1.5}}, repeat=4))
    comparison = rig.json("compare", 1, 2)
    assert verdicts(comparison) == [(name, "regressed")]
    assert comparison["differences"]["host"] == [{"name": "cpu.turbo", "before": "on", "after": "off"}]
    markdown = rig.ctl("compare", 1, "last", "--markdown").stdout
    assert "&lt;b&gt;x\\|@&#8203;me" in markdown and "cpu.turbo on -&gt; off" in markdown
    assert "\x1b" not in markdown + rig.ctl("compare", 1, 2).stdout


def test_packages_that_differ_are_shown(warm_host, index):
    for version in ("1.0", "2.0"):
        index.add("lib", version)
    env = {"pip_args": ["--index-url", index.url]}
    run = warm_host.run(warm_host.sweep(configs={"a": "lib==1.0", "b": "lib==2.0"}, env=env))
    assert "Packages of b: lib 1.0 -> 2.0." in warm_host.ctl("compare", run["id"]).stdout


def test_history_marks_a_step_that_came_with_a_new_driver(rig, machine):
    for number in range(12):
        machine.set(gpus=[t4(driver_version="550.1" if number < 4 else "590.2")])
        values = {"host": 1 if number < 4 else 1.04, "code": 1 if number < 8 else 0.9, "steady": 1}
        rig.run(measuring(rig, {"a": values}, name="nightly"))
    found = {entry["benchmark"]: entry["change_points"] for entry in rig.json("history", "nightly")["benchmarks"]}
    ((host,), (code,)) = found["host"], found["code"]
    assert (host["run"], host["host_changes"][0]["name"], found["steady"]) == (5, "gpu.driver", [])
    assert (code["run"], code["verdict"], code["host_changed"]) == (9, "improved", False)
    assert "at run 5 (the host changed too)" in rig.ctl("history", rig.root / "nightly").stdout
    assert "did you mean 'nightly'" in rig.refusal("history", "nighty")


def test_the_default_score_is_a_weighted_geometric_mean_with_its_coverage(host):
    tables = {"a": {"big": 8, "small": 1, "gone": 1}, "b": {"big": 4, "small": 2}}
    run = host.run(measuring(host, tables, repeat=5, score={"weights": {"b*": 3}}))
    (score,) = run["scores"]["geomean"]
    assert score["score"] == pytest.approx(2**0.5, rel=0.003) and score["low"] < score["score"] < score["high"]
    assert score["coverage"] == "2 of 3" and host.json("score", 1)["scores"] == [score]


def test_a_failed_tasks_pass_rate_is_scored_and_nothing_else_of_it(host):
    report = '{"exitcode": 1, "summary": {"passed": 3, "failed": 1}}'
    files = {"out/report.json": report, "out/r.json": '{"benchmark": "x", "value": 1}'}
    host.run(host.sweep(configs="ab", files=files, jobs=[job('cp out/* "$SWEEP_OUTPUT"; false')]), expect=1)
    assert [score["score"] for score in host.json("score", 1, "--method", "pass-rate")["scores"]] == [75, 75]
    assert [row["metric"] for row in host.json("compare", 1)["comparisons"]] == ["pass_rate(%)"]
    assert "pass-rate" in host.json("status", 1)["scores"]
