"""The gate: its exit statuses, its JSON, and where a person reads it."""

import json
import re
import subprocess

from support.host import BIN, REPOSITORY, SYSTEM_PATH, job
from support.services import GITHUB_JOB


def timed(value):
    """`value` is a shell's whole-number arithmetic, to which each round adds a little."""
    return f"""echo '{{"benchmark": "parse", "value": '$(({value})).00$SWEEP_ROUND'}}' > "$SWEEP_OUTPUT/r.json" """


NOISY = timed("100 + SWEEP_ROUND * 37 % 11 * 9")


def test_a_gate_gets_the_rounds_that_it_needs_and_fails_on_a_loss(host):
    sweep = host.sweep(timed("FACTOR"), entries={"a": {"vars": {"FACTOR": 1}}, "b": {"vars": {"FACTOR": 10}}})
    assert [host.json("check", sweep, *flag)["repeat"] for flag in ([], ["--fail-on-regression"])] == [1, 4]
    run = host.run(sweep, "--fail-on-regression", "--allow-undecided", expect=3)
    assert run["gate"]["state"] == "failed" and len(run["tasks"]) == 8
    assert run["gate"]["changes"] == host.json("compare", 1)["comparisons"]
    assert run["gate"] == host.json("compare", 1)["gate"] == host.json("status", 1)["gate"]

    line = "Failed: " + run["gate"]["summary"]
    host.ctl("report", 1, "-o", "r.md")
    texts = [host.ctl(command, 1, expect=None).stdout for command in ("status", "wait", "compare")]
    assert [text.splitlines()[0] for text in texts] == [line] * 3
    for markdown in (host.ctl("compare", 1, "--markdown").stdout, (host.root / "r.md").read_text()):
        assert markdown.splitlines()[0].replace("\\", "") == f"**{line}**"


def test_an_undecided_gate_exits_5_and_its_advice_can_be_followed(host):
    sweep = host.sweep(NOISY, "ab", repeat=5)
    gate = host.run(sweep, "--fail-on-regression", expect=5)["gate"]
    assert (gate["state"], gate["rules_out"], gate["changes"]) == ("undecided", None, [])
    assert [(one["config"], one["benchmark"], one["why"]) for one in gate["unjudged"]] == [
        ("b", "parse", "too noisy to rule out 10%")
    ]
    host.ctl("wait", 1, expect=5)
    host.ctl("wait", 1, "--allow-undecided")
    host.ctl("compare", 1, "--fail-on-regression", expect=5)
    host.ctl("compare", 1, "--fail-on-regression", "--allow-undecided")

    advice = re.search(r"--max-loss \d+%", gate["summary"])[0].split()
    assert host.json("compare", 1, "--fail-on-regression", *advice)["gate"]["state"] == "passed"
    assert 0 < host.run(sweep, "--fail-on-regression", *advice)["gate"]["rules_out"] < gate["passing_max_loss"]
    own = json.dumps({"pars*": {"max_loss": advice[1]}})
    assert host.run(sweep, "--fail-on-regression", "--set", f"jobs.0.metrics={own}")["warnings"] == []
    assert "--max-loss must be a percentage" in host.refusal("run", sweep, "--max-loss", "10")


def test_a_run_has_a_gate_once_it_has_ended(host):
    host.ctl("pause")
    run = host.submit(host.sweep(timed("1")))
    assert host.json("status", run)["gate"] is None
    host.ctl("resume")
    assert host.json("wait", run, "--fail-on-regression")["gate"]["state"] == "no-baseline"
    (host.root / "r.json").write_text('{"benchmark": "x", "value": 1}')
    assert [host.json("import", "r.json")["gate"]["state"] for _ in range(4)] == ["no-baseline"] * 3 + ["passed"]


def test_what_neither_side_measured_is_no_pass(host):
    unread = job("""echo '{"results": "in a shape of its own"}' > "$SWEEP_OUTPUT/own.json" """, "unread")
    jobs = [job(timed("1")), job("false", "broken"), unread]
    run = host.run(host.sweep(configs="ab", jobs=jobs, repeat=4), expect=1)
    assert run["gate"]["state"] == "undecided"
    assert [(one["job"], one["benchmark"]) for one in run["gate"]["unjudged"][:2]] == [("broken", ""), ("unread", "")]
    host.ctl("compare", 1, "--fail-on-regression", expect=5)


def test_the_action_can_allow_an_undecided_gate_and_gives_its_state(host):
    def step(allow):
        variables = {
            **GITHUB_JOB,
            "INPUT_SWEEP": str(sweep.path),
            "INPUT_FAIL_ON_REGRESSION": "true",
            "INPUT_ALLOW_UNDECIDED": allow,
            "GITHUB_OUTPUT": str(host.root / "outputs"),
            "GITHUB_STEP_SUMMARY": str(host.root / "summary"),
            "SWEEPD_SOCKET": str(host.socket),
            "PATH": f"{BIN}:{SYSTEM_PATH}",
        }
        return subprocess.run([REPOSITORY / ".github/actions/sweep/run.sh"], env=variables, check=False).returncode

    sweep = host.sweep(NOISY, "ab", repeat=4)
    assert [step("false"), step("true")] == [5, 0]
    assert "gate=undecided\n" in (host.root / "outputs").read_text()
    assert (host.root / "summary").read_text().startswith("**Undecided: parse may be up to")
