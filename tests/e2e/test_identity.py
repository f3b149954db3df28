"""Two different things never share a series, and one thing always keeps its own."""

import json
import random
import shutil

import pytest

from support import harnesses
from support.harnesses import replaying, v3_record
from support.host import job, write_files
from support.packages import Repository

COSTS = {"1": 2.0, "4": 3.0, "16": 5.0}
TIMED = """echo '{"benchmark": "x", "value": '$V.0$SWEEP_ROUND'}' > "$SWEEP_OUTPUT/r.json\""""


def rows_of(host, sweep):
    return host.json("compare", host.run(sweep)["id"])["comparisons"]


def verdicts(rows):
    return sorted((row["config"], row["benchmark"], row["variant"], row["verdict"]) for row in rows)


@pytest.mark.parametrize("harness", harnesses.ALL)
def test_any_one_series_that_is_worse_or_fails_closes_the_gate_whatever_the_order(host, harness):
    noise = random.Random(harness.__name__)
    changes = {"a": {}, "same": {}}
    changes |= {f"worse{name}": {name: cost * noise.uniform(1.2, 3)} for name, cost in COSTS.items()}
    changes |= {f"failed{name}": {name: None} for name in COSTS}
    launches = {
        (config, number): [(name, cost and cost * noise.uniform(0.999, 1)) for name, cost in (COSTS | change).items()]
        for config, change in changes.items()
        for number in range(1, 8)
    }

    def in_order(*launch):
        return dict([harness(launches[launch])])

    def shuffled_and_moved(*launch):
        name, text = harness(noise.sample(launches[launch], len(COSTS)))
        return {f"{noise.random()}/{name}": text}

    rows = rows_of(host, replaying(host, in_order, changes, 7))
    closed = {row["config"] for row in rows if row["verdict"] in ("regressed", "missing")}
    assert closed == set(changes) - {"a", "same"}
    host.ctl("compare", 1, "--fail-on-regression", expect=3)
    assert verdicts(rows_of(host, replaying(host, shuffled_and_moved, changes, 7))) == verdicts(rows)


def test_only_the_settings_that_vary_name_a_series_and_no_secret_is_stored(host):
    def files(config, number):
        name, text = harnesses.vllm([("1", 20 + number / 100), ("16", 400 + number / 100)][: 2 if config == "a" else 1])
        return {name: text.replace('"args": {', '"args": {"new_in_b": 1, ') if config == "b" else text}

    rows = rows_of(host, replaying(host, files))
    assert [(row["variant"], row["verdict"]) for row in rows] == [
        ("vLLM benchmark request_rate=16", "missing"),
        ("vLLM benchmark request_rate=1", "unchanged"),
    ]
    assert {row["variant"] for row in host.json("results", 1) if row["main"]} == {row["variant"] for row in rows}
    assert "hush" not in str(host.sql("SELECT * FROM harness_settings"))


def test_a_setting_that_differs_only_between_the_sides_is_named(host):
    (row,) = rows_of(host, replaying(host, lambda c, n: dict([harnesses.vllm([(c == "a" and 1 or 8, 20 + n / 100)])])))
    assert row["verdict"] == "unchanged" and "request_rate (1, 8)" in row["note"]


def test_a_key_whose_values_never_recur_is_no_setting(host):
    def files(config, number):
        lines = (
            json.dumps({"benchmark": "x", "value": 1 + n / 1000, "nonce": f"{config}{number}-{n}"}) for n in (1, 2)
        )
        return {"r.jsonl": "\n".join(lines)}

    assert [(row["variant"], row["verdict"]) for row in rows_of(host, replaying(host, files))] == [("", "unchanged")]


def test_imported_files_of_different_settings_are_not_launches_of_one_thing(host):
    write_files(host.root / "in", {f"{rate}.json": harnesses.vllm([(rate, 20)])[1] for rate in (1, 4)})
    host.ctl("import", "in")
    assert [row["variant"].split()[-1] for row in host.json("results", 1)] == ["request_rate=1", "request_rate=4"]


def test_namesakes_are_told_apart_and_the_survivor_of_two_repeats_is_no_value(host):
    def files(config, number):
        return {"r.json": json.dumps([v3_record("latency", [v]) for v in (1.001, 9 if config == "a" else 0)])}

    sweep = replaying(host, files)
    assert "told apart by their order: m latency" in host.run(sweep)["warnings"][0]
    rows = host.json("compare", 1)["comparisons"]
    assert [(row["variant"], row["verdict"]) for row in rows] == [
        ("Kernels record=2", "missing"),
        ("Kernels record=1", "unchanged"),
    ]
    host.run(sweep, "--set", "jobs.0.settings.ignore=record")
    assert [(row["variant"], row["verdict"]) for row in host.json("compare", 2)["comparisons"]] == [
        ("Kernels", "missing")
    ]


def test_paths_dates_and_ports_in_a_name_do_not_part_the_sides(host, folder):
    Repository(folder / "source").commit({"f": ""})
    commands = [
        "$SWEEP_SOURCE/app -o $SWEEP_OUTPUT/x $TMPDIR",
        "curl localhost:$((40000 + RANDOM % 9999)) --log 2026-01-0$SWEEP_ROUND",
        "query 2024-01-01",
        "query 2024-02-01",
    ]
    script = "; ".join(
        f"""echo '{{"benchmark": "'"{name}"'", "value": {n + 1.001}}}'""" for n, name in enumerate(commands)
    )
    sweep = host.sweep(f'({script}) > "$SWEEP_OUTPUT/r.jsonl"', "ab", source={"repo": str(folder / "source")}, repeat=6)
    rows = rows_of(host, sweep)
    assert sorted((row["value"], row["verdict"]) for row in rows) == [(n + 1.001, "unchanged") for n in range(4)]
    assert "$SWEEP_SOURCE/app -o $SWEEP_OUTPUT/x $TMPDIR" in [row["benchmark"] for row in rows]


def test_an_unknown_direction_closes_the_gate_until_a_metrics_line_states_it(host):
    def files(config, number):
        return {
            "r.json": json.dumps({"benchmark": "x", "metric": "wobble", "value": (config == "b") + 1 + number / 1e4})
        }

    sweep = replaying(host, files)
    host.ctl("run", sweep, "--fail-on-regression", expect=3)
    (row,) = host.json("compare", 1)["comparisons"]
    assert row["direction"] == row["better"] == "unknown" and 'metrics: {"wobble": {better: higher}}' in row["note"]
    host.ctl("run", sweep, "--fail-on-regression", "--set", "jobs.0.metrics={wobble: {better: higher}}")
    assert [row["verdict"] for row in host.json("compare", 2)["comparisons"]] == ["improved"]
    assert [row["verdict"] for row in host.json("compare", 1, 2)["comparisons"]] == ["unchanged"] * 2


def test_two_folders_of_one_name_share_no_history(host):
    first, second = (host.sweep(TIMED, name=f"{team}/nightly", repeat=4) for team in "ab")
    host.run(first, "--var", "V=1")
    assert len(host.json("history", "nightly")["runs"]) == 1
    assert "nothing to compare" in host.ctl("run", second, "--var", "V=9", "--fail-on-regression").stdout
    assert "a/nightly" in host.refusal("history", "nightly")
    write_files(host.root, {"r.json": '{"benchmark": "x", "value": 1}'})
    assert "several sweeps" in host.refusal("import", "r.json", "--sweep", "nightly")
    host.ctl("import", "r.json", "--sweep", second)
    assert [[run["id"] for run in host.json("history", one)["runs"]] for one in (first, second)] == [[1], [2, 3]]


@pytest.mark.parametrize("workspace", ["GITHUB_WORKSPACE", None])
def test_a_checkout_that_moves_in_ci_keeps_its_history(host, workspace):
    def run(checkout, place, value, repository="acme/kernels", **options):
        sweep = host.sweep(
            name=f"{checkout}/{place}/nightly", jobs=[job(TIMED.replace('"x"', """"'$SWEEP_DIR'/x\""""))], repeat=4
        )
        (host.root / checkout / ".git").mkdir()
        ci = {"GITHUB_REPOSITORY": repository, **({workspace: str(host.root / checkout)} if workspace else {})}
        host.ctl("run", sweep, "--var", f"V={value}", "--fail-on-regression", env=ci, **options)
        shutil.rmtree(host.root / checkout)

    run("one", "perf", 1)
    run("two", "other", 5)
    run("three", "perf", 5, "acme/other")
    run("four", "perf", 5, expect=3)
    comparison = host.json("compare", 4)
    assert (comparison["baseline_run"], [row["verdict"] for row in comparison["comparisons"]]) == (1, ["regressed"])


def own_records(host, records):
    """Compares two configs over 7 rounds. `records` gets the config and a source of noise."""

    def files(config, number):
        noise = random.Random(f"{config}{number}")
        lines = [{"benchmark": "x"} | one for one in records(config, noise)]
        return {"r.json": json.dumps([one | {"value": one["value"] * noise.uniform(0.999, 1)} for one in lines])}

    return rows_of(host, replaying(host, files, "ab", 7))


def test_a_reading_beside_repeats_does_not_split_them(host):
    rows = own_records(
        host,
        lambda config, noise: [
            {"value": 1 if config == "a" else 2, "gpu_temp": noise.randint(60, 70), "run_number": n} for n in range(3)
        ],
    )
    assert verdicts(rows) == [("b", "x", "", "regressed")]


@pytest.mark.parametrize("key", ["sparsity", "kernel_version", "config_id", "log_n", "num_keys", "power_limit"])
def test_a_setting_is_kept_whatever_it_is_called(host, key):
    rows = own_records(
        host,
        lambda config, _: [
            {"value": v * (2 if (config, v) == ("b", 0.875) else 1), key: v} for v in (0.125, 0.375, 0.875)
        ],
    )
    assert [row["variant"] for row in rows if row["verdict"] == "regressed"] == [f"{key}=0.875"]


def test_a_tuned_value_that_follows_a_setting_does_not_part_the_sides(host):
    rows = own_records(
        host, lambda c, _: [{"value": m, "M": m, "BLOCK_SIZE": m * (8 if c == "a" else 16)} for m in (1, 4)]
    )
    assert verdicts(rows) == [("b", "x", "M=1", "unchanged"), ("b", "x", "M=4", "unchanged")]


@pytest.mark.parametrize("mark", [{"Status": "Killed"}, {"exit_code": 137}, {"error_msg": "OOM"}, {"correct": False}])
def test_a_repeat_that_says_it_failed_takes_the_others_with_it(host, mark):
    rows = own_records(
        host, lambda c, _: [{"value": 1, "status": "no_error"}, {"value": 3} | (mark if c == "b" else {})]
    )
    assert verdicts(rows) == [("b", "x", "", "missing")]


@pytest.mark.parametrize(
    "name",
    [{"metric": "latency_cache_hit"}, {"metric": "forward_pass"}, {"metric": "fid_score"}, {"benchmark": "mmlu_score"}],
)
def test_words_that_disagree_give_no_direction(host, name):
    (row,) = own_records(host, lambda config, _: [{"value": 1 if config == "a" else 2} | name])
    assert (row["direction"], row["verdict"]) == ("unknown", "regressed")


def test_names_that_were_matched_across_a_date_are_shown(host):
    (row,) = own_records(host, lambda c, _: [{"value": 1, "benchmark": "m-20240620" if c == "a" else "m-20241022"}])
    assert row["benchmark"] == "m-20241022" and "m-20240620" in row["note"]
