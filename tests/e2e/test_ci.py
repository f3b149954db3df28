import json
import re
import shutil
import signal
import subprocess

import pytest
import yaml

from support.archives import zipped
from support.history import History
from support.host import (
    BIN,
    BLOCK,
    REPOSITORY,
    RESULT,
    SYSTEM_PATH,
    TRACE,
    is_alive,
    job,
    states,
    wait_until,
    write_files,
)
from support.services import AWS_KEYS, GITHUB_JOB

WORKFLOWS = REPOSITORY / "examples/workflows"
ACTION = REPOSITORY / ".github/actions/sweep"
DYNAMO = "dev,name,batch_size,speedup\ncuda,resnet50,32,1.250000\ncuda,gpt,0,0\n"
REPORT = "test-reports-runattempt{}-test-inductor_timm_perf-2-5-macos-13-2-xl_7.zip"


def step_files(host):
    return {
        name: str(host.root / name) for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_ENV", "GITHUB_PATH")
    }


def test_a_github_job_is_recorded_and_told_the_outcome(host):
    write_files(host.root, {"event.json": json.dumps({"pull_request": {"head": {"sha": "head"}}})})
    variables = {
        **GITHUB_JOB,
        **step_files(host),
        "GITHUB_HEAD_REF": "fix",
        "GITHUB_EVENT_PATH": f"{host.root}/event.json",
    }
    reply = host.ctl(
        "run", host.sweep("[ $SWEEP_CONFIG = a ] || { echo 50% '<b>'; false; }", "ab"), env=variables, expect=1
    )
    assert "\n::error::b bench round 1: failed: exit 1: 50%25 <b>\n" in reply.stdout
    recorded = host.json("status", 1)["ci"]
    assert (
        recorded.items() >= {"repo": "acme/widgets", "commit": "head", "branch": "fix", "job_id": 34567890123}.items()
    )
    assert (
        (host.root / "GITHUB_OUTPUT").read_text().startswith("run-id=1\nstate=failed\nlabel=gh12345678901\nresults=/")
    )
    assert "| b | 0 of 1 |" in (summary := (host.root / "GITHUB_STEP_SUMMARY").read_text()) and "<b>" not in summary


def test_a_gitlab_job_is_recorded(host):
    variables = {"CI_PIPELINE_ID": "7", "CI_JOB_ID": "8", "CI_PROJECT_PATH": "a/b/c", "CI_COMMIT_REF_NAME": "main"}
    recorded = host.run(host.sweep(), env=variables)["ci"]
    assert [recorded[key] for key in ("repo", "branch", "run_id", "job_id")] == ["a/b/c", "refs/heads/main", 7, 8]


def test_a_buildkite_job_is_recorded_without_its_password(host):
    variables = {
        "BUILDKITE_BUILD_NUMBER": "41",
        "BUILDKITE_BUILD_URL": "https://ci.example/builds/41",
        "BUILDKITE_REPO": "https://bot:secret@git.example/acme/engine.git",
        "BUILDKITE_BRANCH": "main",
        "BUILDKITE_COMMIT": "HEAD",
        "BUILDKITE_PULL_REQUEST": "false",
        "BUILDKITE_RETRY_COUNT": "1",
    }
    keys = ("provider", "repo", "branch", "commit", "run_id", "attempt", "pull_request")
    recorded = host.run(host.sweep(), env=variables)["ci"]
    assert [recorded[key] for key in keys] == ["buildkite", "acme/engine", "refs/heads/main", "", 41, 2, 0]
    variables |= {"BUILDKITE_REPO": "git@git.example:acme/engine.git", "BUILDKITE_PULL_REQUEST": "7"}
    recorded = host.run(host.sweep(), env=variables | {"BUILDKITE_BRANCH": "fix", "BUILDKITE_COMMIT": "abc"})["ci"]
    assert [recorded[key] for key in keys] == ["buildkite", "acme/engine", "fix", "abc", 41, 2, 7]


def test_job_output_cannot_forge_workflow_commands(host):
    forged = r"printf '::warning::a\n  ::add-mask::b\r::debug::c\n##[error]d\n'"
    named = """echo '{"benchmark": "##[group]e", "value": 1}' > "$SWEEP_OUTPUT/r.json\""""
    sweep = host.sweep(f"{named}; {forged}; false", ["::notice::f"])
    commands = [
        ("run", sweep),
        ("logs", 1),
        ("results", 1),
        ("results", 1, "--json"),
        ("results", 1, "--csv"),
        ("status", 1),
    ]
    replies = [host.ctl(*command, env=GITHUB_JOB, expect=None) for command in commands]
    text = "\n".join(reply.stdout + reply.stderr for reply in replies)
    assert re.findall(r"^\s*::([a-z-]+)", text, re.M) == ["error"] and "##[" not in text
    assert json.loads(replies[3].stdout)[0]["benchmark"] == "##[group]e" and "add-mask" in replies[1].stdout


def test_a_cancel_from_the_runner_waits_for_neither_a_long_grace_nor_a_teardown(host):
    stubborn = job(f"trap '' TERM; echo $$ > pid; {BLOCK}", grace="1h")
    sweep = host.sweep(jobs=[stubborn], hooks={"teardown": BLOCK})
    client = host.spawn("run", sweep, env=GITHUB_JOB)
    sweep.await_block()
    client.send_signal(signal.SIGINT)
    assert client.wait() == 130
    wait_until(lambda: not is_alive(sweep.await_number("pid")), "the job to end")
    sweep.release()
    host.wait(1, expect=130)


def test_a_group_has_one_run_running_and_one_waiting(host):
    sweep = host.sweep(BLOCK)
    host.submit(sweep, "--group", "Main")
    sweep.await_block()
    for options in (["--group", "main"], ["--group", "other"], ["--group", "MAIN"]):
        host.submit(sweep, *options)
    assert [run["state"] for run in host.json("list")][::-1] == ["running", "cancelled", "queued", "queued"]
    host.submit(sweep, "--group", "main", "--cancel-in-progress")
    host.wait(1, expect=130)
    sweep.release()
    host.wait(5)
    assert [run["id"] for run in host.json("list") if run["state"] == "succeeded"] == [5, 3]


def test_a_test_matrix_gives_pytorchs_variables(host):
    sweep = host.sweep(f"echo $TEST_CONFIG $SHARD_NUMBER/$NUM_TEST_SHARDS $PYTORCH_TEST_CUDA_MEM_LEAK_CHECK {TRACE}")
    relaxed = """{include: [{config: perf, shard: 1, num_shards: 2},
        {config: slow, shard: 2, num_shards: 2, mem_leak_check: on},]}"""
    host.run(sweep, "--matrix", relaxed)
    assert sweep.lines() == ["perf 1/2 0", "slow 2/2 1"]
    assert host.run(sweep, "--matrix", '{"include": []}')["tasks"] == []
    assert "include" in host.refusal("run", sweep, "--matrix", '{"config": "x"}')


@pytest.fixture
def nightly(github):
    tables = {"test/inductor_demo.csv": DYNAMO, "test/x.xml": "<testsuite><testcase/></testsuite>"}
    github.artifacts = {
        REPORT.format(1): zipped({"old.csv": DYNAMO}),
        "build.zip": b"",
        "usage-log-runattempt2-gone.zip": None,
        "sccache-stats-runattempt2-x.zip": zipped({"s.json": "{}"}),
        REPORT.format(2): zipped(tables),
    }
    return github


def test_an_attempts_artifacts_are_imported_and_reach_s3_and_clickhouse_once(host, nightly, bucket, table):
    host.configure(uploads={"artifacts": bucket.target("s3"), "warehouse": table.target(needs="artifacts")})
    variables = {**GITHUB_JOB, **nightly.env, **AWS_KEYS}
    for key, expected in [([], 1), ([], 1), (["--key", "again"], 2)]:
        run = host.json("import", "--github-run", 42, "--attempt", 2, *key, env=variables)
        assert (run["id"], states(run)) == (expected, ["succeeded"]) and "usage-log-gone.zip has expired" in run[
            "warnings"
        ]
        host.ctl("upload", run["id"], "--to", "warehouse", env=variables)
    names = ["sccache-stats-x.zip", "test-reports-test-inductor_timm_perf-2-5-macos-13-2-xl_7.zip"]
    assert sorted(set(bucket.writes())) == [f"acme/widgets/42/2/artifact/{name}" for name in names]
    good, failed = table.rows()
    where = {"workflow_id": 42, "run_attempt": 2, "job_id": 7, "runner": "macos-13-2-xl", "head_branch": "nightly"}
    assert (
        good.items() >= {**where, "test_name": "inductor_timm_perf", "filename": "inductor_demo", "value": 1.25}.items()
    )
    assert (good["fields.value"], failed["value"]) == (["cuda", "resnet50", "32", "1.250000"], None)


def test_an_attempt_that_was_cancelled_or_left_nothing_is_not_imported(host, nightly):
    command = ["import", "--github-run", 42, "--repo", "acme/widgets", "--attempt"]
    assert "has no test-reports" in host.refusal(*command, 3, env=nightly.env)
    assert "GITHUB_TOKEN" in host.ctl(*command, 2, expect=1).stderr
    nightly.conclusion = "cancelled"
    assert "ended as cancelled" in host.refusal(*command, 2, env=nightly.env)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_passes(folder):
    shutil.copytree(WORKFLOWS, folder / ".github/workflows", ignore=shutil.ignore_patterns("*.md"))
    shutil.copytree(ACTION, folder / ".github/actions/sweep")
    (folder / ".git").mkdir()
    subprocess.run(["actionlint"], cwd=folder, check=True)


def run_step(host, step, variables, context):
    """As the runner would, with `context` for its expressions."""

    def filled(values):
        def value_of(match):
            return context[match[1]]

        return {
            name: re.sub(r"\$\{\{ (.*?) \}\}", value_of, "true" if value is True else value)
            for name, value in values.items()
        }

    variables = {**variables, **filled(step.get("env", {}))}
    if step.get("uses", "").endswith("/.github/actions/sweep"):
        action = yaml.safe_load((ACTION / "action.yml").read_text())
        inputs = {name: spec.get("default", "") for name, spec in action["inputs"].items()} | filled(step["with"])
        for inner in action["runs"]["steps"]:
            run_step(
                host,
                inner,
                {**variables, "GITHUB_ACTION_PATH": str(ACTION)},
                {"github.action_repository": "", **{f"inputs.{k}": v for k, v in inputs.items()}},
            )
    elif "run" in step:
        assert "${{" not in step["run"]
        subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], cwd=host.root, env=variables, check=True)


@pytest.mark.parametrize("name", ["dispatched-sweep", "dynamo-stats", "cuda-tests", "sharded-tests"])
def test_each_example_workflow_runs(host, nightly, bucket, table, name):
    targets = {
        "dashboard": bucket.target(),
        "artifacts": bucket.target("s3"),
        "warehouse": table.target(needs="artifacts"),
    }
    host.configure(uploads=targets)
    report = """echo '{"exitcode": 0, "summary": {"passed": 3}}' > "$SWEEP_OUTPUT/report.json\""""
    for sweep in ("my sweep; $(false)", "benchmarks/cuda-tests", "benchmarks/tests"):
        host.sweep(f"{RESULT}; {report}", name=sweep, upload={"to": ["dashboard"]})
    context = {
        "inputs.sweep_name": "my sweep; $(false)",
        "inputs.upload_result": "true",
        "inputs.test-matrix": '{"include": [{"config": "perf", "shard": 1, "num_shards": 1}]}',
        "github.token": nightly.TOKEN,
        "github.run_id": "1",
        "github.ref": "refs/heads/main",
        "github.event.workflow_run.id": "42",
        "github.event.workflow_run.run_attempt": "2",
        "github.event_name == 'pull_request'": "true",
        "github.event_name != 'pull_request'": "true",
        **{f"secrets.{name}": "" for name in ("SCRIBE_GRAPHQL_ACCESS_TOKEN", "CLICKHOUSE_USER", "CLICKHOUSE_PASSWORD")},
    }
    variables = {**GITHUB_JOB, **AWS_KEYS, **nightly.env, **step_files(host), "SWEEPD_SOCKET": str(host.socket)}
    for workflow_job in yaml.safe_load((WORKFLOWS / f"{name}.yml").read_text())["jobs"].values():
        for step in workflow_job["steps"]:
            run_step(host, step, {**variables, "PATH": f"{BIN}:{SYSTEM_PATH}"}, context)
    assert {upload["state"] for upload in host.json("status", "last")["uploads"]} == {"delivered"} and bucket.writes()


def test_the_bisection_workflow_goes_from_a_nightly_to_an_issue(host, github):
    host.configure(uploads={"tracker": {"type": "github-issue", "repo": "acme/widgets"}})
    history = History(host, [{"x": 1}], name="nightly", repeat=4)
    jobs = yaml.safe_load((WORKFLOWS / "bisection.yml").read_text())["jobs"]
    variables = {**GITHUB_JOB, **step_files(host), "SWEEPD_SOCKET": str(host.socket), "PATH": f"{BIN}:{SYSTEM_PATH}"}
    variables["GITHUB_API_URL"] = github.url

    def run_id_from(step, expressions):
        (host.root / "GITHUB_OUTPUT").write_text("")
        run_step(host, step, variables, expressions)
        return dict(line.split("=", 1) for line in (host.root / "GITHUB_OUTPUT").read_text().splitlines()).get("run-id")

    for values in ([], [1], [1, 1, 1.2, 1.2]):
        for value in values:
            history.add({"x": value})
        tonight = run_id_from(jobs["nightly"]["steps"][0], {})
        if found := run_id_from(jobs["nightly"]["steps"][1], {"steps.tonight.outputs.run-id": tonight}):
            run_id_from(
                jobs["file"]["steps"][0], {"needs.nightly.outputs.bisection": found, "github.token": github.TOKEN}
            )
    (issue,) = github.issues[2:]
    assert f"### {history.commits[4][:12]}" in issue["body"]
    assert f"SIGNAL='{history.commits[-1]}'\n" in (host.root / "GITHUB_ENV").read_text()
    assert "1 regressed" in (host.root / "bisection-3/gh-issue.md").read_text()
