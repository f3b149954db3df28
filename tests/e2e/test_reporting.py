"""What is reported is what happened."""

import json
import re
import shutil

from support.harnesses import replaying
from support.history import History
from support.host import RESULT, job, states
from support.services import AWS_KEYS

TIMED = """echo '{"benchmark": "x", "value": '$V.0$SWEEP_ROUND'}' > "$SWEEP_OUTPUT/r.json\""""


def timing(host, values):
    def files(config, number):
        return {"r.json": json.dumps({"benchmark": "x", "value": values[config][number - 1]})}

    return replaying(host, files, rounds=len(values["a"]))


def test_the_gate_of_one_config_compares_with_the_last_run_and_says_when_it_cannot_tell(host):
    sweep = host.sweep(TIMED, repeat=4)

    def gate(value, *arguments, expect=0):
        return host.ctl("run", sweep, "--var", f"V={value}", "--fail-on-regression", *arguments, expect=expect).stdout

    assert gate(1).startswith("No baseline: ")
    assert gate(1).startswith("Passed: ")
    gate(50, expect=3)
    for command in ("wait", "compare"):
        host.ctl(command, 3, "--fail-on-regression", expect=3)
    assert "needs at least 4 rounds; set 'repeat: 4'" in gate(900, "--set", "repeat=1", expect=5)


def test_after_a_restore_no_old_file_is_taken_for_a_new_one(host):
    (host.root / "r.json").write_text('{"benchmark": "imported", "value": 1}')
    sweep = host.sweep(f"[ ! -e broken ]; {RESULT}", repeat=2, publish="none")
    host.ctl("pause")
    host.submit(sweep)
    host.ctl("backup", host.root / "backup.db")
    host.ctl("resume")
    host.run(sweep)
    host.ctl("import", "r.json")
    host.kill()
    for file in host.state.glob("sweepd.db*"):
        file.unlink()
    shutil.copy(host.root / "backup.db", host.state / "sweepd.db")
    sweep.write({"broken": ""})
    host.start().ctl("resume")
    queued, new = host.wait(1, expect=1), host.run(sweep, expect=1)
    assert states(queued) == states(new) == ["failed"] * 2 and new["id"] == 4
    assert "restore from a backup" in queued["warnings"][0]
    assert [row for run in (1, 4) for row in host.json("results", run) if row["benchmark"] != "bench"] == []
    assert len(list(host.state.rglob("r.json"))) == 5


def test_a_retry_after_gc_measures_again_or_says_what_it_lacks(host):
    for flags, warning, outputs in (["--measurements"], "run again too", 3), ([], "only the retry's", 1):
        sweep = host.sweep(f"[ $SWEEP_ROUND != 3 ] || [ -e mended ]; {RESULT}", repeat=3)
        number = host.run(sweep, expect=1)["id"]
        host.ctl("gc", "--older-than", "0s", "--keep-last", 0, *flags)
        sweep.write({"mended": ""})
        host.ctl("retry", number)
        run = host.wait(number)
        assert warning in run["warnings"][-1] and sum(task["output"] is not None for task in run["tasks"]) == outputs
        assert [row["round"] for row in host.json("results", number) if row["benchmark"] == "x"] == [1, 2, 3]


def test_a_run_whose_measurements_are_gone_is_no_baseline_and_is_not_delivered(host, bucket):
    host.configure(uploads={"dashboard": bucket.target()})
    sweep = host.sweep(RESULT)
    host.run(sweep)
    host.ctl("gc", "--older-than", "0s", "--keep-last", 0, "--measurements")
    assert host.json("compare", host.run(sweep)["id"])["baseline_run"] is None
    assert "gc has removed" in host.ctl("upload", 1, env=AWS_KEYS, expect=1).stdout


def test_the_table_names_its_main_figure(host):
    rate = """echo '{"benchmark": "serve", "metric": "tokens_per_second", "value": 7}' > "$SWEEP_OUTPUT/r.json\""""
    assert "Main figure: wall time of bench, as no job gave a result" in host.ctl("run", host.sweep()).stdout
    table = host.ctl("run", host.sweep(jobs=[job("true", "a"), job("true", "b"), job(rate)])).stdout
    assert "7.00 tokens/s" in table and "Main figure: tokens_per_second of serve, higher is better" in table


def test_medians_that_disagree_with_the_change_are_explained(host):
    host.run(timing(host, {"a": [1, 1, 1, 2, 2], "b": [1, 1, 2, 2, 2]}))
    (row,) = host.json("compare", 1)["comparisons"]
    assert (row["value"] / row["baseline_value"], row["ratio"]) == (2, 1)
    assert "the medians alone differ by another amount" in host.ctl("compare", 1).stdout


def test_advice_on_noise_can_be_followed(host):
    host.run(timing(host, {"a": [1, 1.3, 1.1, 1.4, 1.2], "b": [1.4, 1.1, 1.2, 1, 1.3]}))
    (row,) = host.json("compare", 1)["comparisons"]
    assert (row["verdict"], row["rounds_needed"]) == ("inconclusive", None)
    advice = re.search(r"unless with a larger --min-effect;.* within (\d+%)", row["note"])
    assert host.json("compare", 1, "--min-effect", advice[1])["counts"]["unchanged"] == 1


def test_an_inconclusive_bisection_gives_the_range_between_its_ends(host):
    history = History(host, [{"t": 1.01**n} for n in range(12)])
    result = history.bisect(threshold=8)
    assert (result["outcome"], history.pairs(result), result["result"][0]["verified"]) == (
        "inconclusive",
        [[0, 11]],
        False,
    )


def test_v3_keys_are_loadable_and_distinct(host, bucket):
    host.configure(uploads={"dashboard": bucket.target()})
    sweep = host.sweep(configs=["a+b", "a_b", "a=b"], name="night ly", jobs=[job(RESULT, matrix={"n": ["\u00e9 1"]})])
    host.run(sweep, "--upload", env=AWS_KEYS)
    keys = bucket.writes()
    assert len(keys) == 3 and all(re.fullmatch(r"[A-Za-z0-9._/-]+", key) and "-2.json" not in key for key in keys)


def test_options_that_do_nothing_in_a_batch_step_are_refused(host):
    for option in ("--gpu-freq=high", "--cpu-freq=performance", "--hint=nomultithread", "--cpu-f=high"):
        sweep = host.sweep(executor="slurm", slurm={"options": [option]})
        assert "acts only on what srun starts" in host.refusal("check", sweep)
