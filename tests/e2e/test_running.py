"""What a sweep's keys do."""

import json

import pytest

from support.host import BLOCK, RESULT, TRACE, job, states


def test_configs_run_in_natural_order_and_clutter_is_passed_over(host):
    clutter = {
        f"configs/{name}": "x" for name in (".hidden.txt", "2-a.txt~", "#2-a.txt#", "2-a.txt.bak", ".2-a.txt.swp")
    }
    sweep = host.sweep(f"echo $SWEEP_CONFIG {TRACE}", ["10-a", "2-a", "b"], clutter)
    run = host.run(sweep)
    assert sweep.lines() == ["2-a", "10-a", "b"]
    assert (run["state"], run["label"], run["warnings"]) == ("succeeded", "run1", [])
    expected = {
        "config": "2-a",
        "job": "bench",
        "matrix": {},
        "round": 1,
        "state": "succeeded",
        "attempts": 1,
        "exit_code": 0,
        "signal": None,
        "reason": None,
    }
    assert run["tasks"][0].items() >= expected.items()


def test_a_failed_task_does_not_stop_the_others(host):
    run = host.run(host.sweep('[ $SWEEP_CONFIG != b ] || { echo "no such model" >&2; exit 3; }', "abc"), expect=1)
    assert states(run) == ["succeeded", "failed", "succeeded"]
    assert (run["tasks"][1]["exit_code"], run["tasks"][1]["reason"]) == (3, "exit 3: no such model")


def test_without_keep_going_the_rest_is_skipped(host):
    run = host.run(host.sweep("[ $SWEEP_CONFIG != b ]", "abc", keep_going=False), expect=1)
    assert states(run) == ["succeeded", "failed", "skipped"]


def test_scripts_have_errexit_and_pipefail_and_a_signal_is_not_an_exit_code(host):
    jobs = [job("false\ntrue", "a"), job("false | true", "b"), job("exit 11", "c"), job("kill -SEGV $$", "d")]
    run = host.run(host.sweep(jobs=jobs), expect=1)
    assert [(task["exit_code"], task["signal"]) for task in run["tasks"]] == [
        (1, None),
        (1, None),
        (11, None),
        (None, 11),
    ]


def test_retries_are_bounded_and_only_the_last_attempt_counts(host):
    flaky = f'{RESULT}; echo x {TRACE}; [ "$(wc -l < trace)" = 3 ]'
    run = host.run(host.sweep(jobs=[job(flaky, "flaky", retries=5), job("false", "broken", retries=1)]), expect=1)
    assert [(task["state"], task["attempts"]) for task in run["tasks"]] == [("succeeded", 3), ("failed", 2)]
    assert [row["partial"] for row in host.json("results", 1) if row["benchmark"] == "x"] == [False]


def test_a_task_timeout_ends_that_task_only(host):
    run = host.run(host.sweep(jobs=[job("sleep 600", "slow", timeout="200ms"), job("true")]), expect=1)
    assert states(run) == ["timed-out", "succeeded"]
    assert run["tasks"][0].items() >= {"exit_code": None, "signal": 15, "reason": "no exit within 200ms"}.items()


def test_the_run_timeout_skips_the_rest_and_still_tears_down(host):
    sweep = host.sweep("sleep 600", "ab", timeout="3s", hooks={"teardown": f"echo down {TRACE}"})
    run = host.run(sweep, expect=1)
    assert states(run) == ["timed-out", "skipped"]
    assert "timeout of 3s" in run["reason"]
    assert sweep.lines() == ["down"]


def test_matrix_values_keep_their_type_in_json_and_their_spelling_in_variables(host):
    sweep = host.sweep(
        files={
            "sweep.yaml": """
env: {backend: none}
jobs:
  - name: bench
    run: echo "$SWEEP_MATRIX_PY $SWEEP_MATRIX_USE_GPU $SWEEP_MATRIX_NOTE $SHARD_NUMBER/$NUM_TEST_SHARDS" >> trace
    shards: 2
    matrix:
      py: [3.10, "7"]
      use-gpu: [true, false]
      exclude: [{py: "7"}]
      include: [{use-gpu: true, note: fast}, {py: 8}]
"""
        }
    )
    run = host.run(sweep)
    assert [task["matrix"] for task in run["tasks"][::2]] == [
        {"py": 3.1, "use-gpu": True, "note": "fast"},
        {"py": 3.1, "use-gpu": False},
        {"py": 8},
    ]
    assert "bench[py=3.10,use-gpu=false,shard=1]" in host.ctl("results", 1).stdout
    assert sweep.lines()[:3] == ["3.10 true fast 1/2", "3.10 true fast 2/2", "3.10 false  1/2"]


@pytest.mark.parametrize("order, rounds", [("sequential", "123123"), ("interleaved", "112233")])
def test_tasks_are_listed_in_the_order_in_which_they_run(host, order, rounds):
    sweep = host.sweep(f"echo $SWEEP_CONFIG$SWEEP_ROUND {TRACE}", "ab", repeat=3, order=order)
    run = host.run(sweep)
    assert sweep.lines() == [f"{task['config']}{task['round']}" for task in run["tasks"]]
    assert "".join(line[1] for line in sweep.lines()) == rounds


def test_a_job_starts_from_a_clean_environment(host):
    sweep = host.sweep(
        'env -0 > env; [ -z "$(ls -A "$SWEEP_OUTPUT")" ]; touch "$TMPDIR/x"; ls /proc/self/fd > fds', vars={"A": 1.10}
    )
    leaks = {
        "PYTHONPATH": "/x",
        "PYTHONHOME": "/x",
        "GITHUB_TOKEN": "t",
        "AWS_SECRET_ACCESS_KEY": "t",
        "PIP_INDEX_URL": "u",
        "VIRTUAL_ENV": "/v",
        "CONDA_PREFIX": "/c",
    }
    run = host.run(
        sweep, "--var", "B=x=y", env={**leaks, "PATH": "/v/bin:/c/bin/:/usr/bin:/bin", "GITHUB_RUN_ID": "42"}
    )
    seen = dict(entry.split("=", 1) for entry in (sweep / "env").read_text().split("\0") if entry)
    assert not seen.keys() & leaks.keys()
    assert (
        seen.items()
        >= {
            "PATH": "/usr/bin:/bin",
            "A": "1.1",
            "B": "x=y",
            "GITHUB_RUN_ID": "42",
            "SWEEP_CONFIG": "default",
            "SWEEP_JOB": "bench",
            "SWEEP_RUN_ID": "1",
            "SWEEP_DIR": str(sweep.path),
            "HOME": str(host.root),
        }.items()
    )
    assert sweep.lines("fds") == ["0", "1", "2", "3"]
    assert not (host.root / seen["TMPDIR"]).exists()
    assert run["label"] == "gh42"


def test_passed_variables_reach_the_job_and_are_neither_shown_nor_kept(host):
    sweep = host.sweep(
        'echo "$TOKEN" >> trace; echo "using $TOKEN"; false',
        pass_env=["TOKEN"],
        hooks={"setup": 'export COPY="$TOKEN"'},
    )
    run = host.run(sweep, env={"TOKEN": "first-secret"}, expect=1)
    assert run["tasks"][0]["reason"] == "exit 1: using ***"
    host.ctl("retry", 1, env={"TOKEN": "second-secret"})
    host.wait(1, expect=1)
    assert sweep.lines() == ["first-secret", "second-secret"]
    assert host.files_holding("-secret") == []
    assert "TOKEN, which is not set" in host.ctl("retry", 1).stderr


def test_odd_names_stay_text(host):
    name = """a b'c"d $(touch pwned) `touch pwned` é"""
    jobs = [
        job(
            f'printf "%s\\n" "$SWEEP_CONFIG" "$SWEEP_JOB" "$SWEEP_MATRIX_K" "$V" {TRACE}; {RESULT}',
            name,
            matrix={"k": [f"../{name}"]},
        )
    ]
    sweep = host.sweep(configs=[name], jobs=jobs, name=name, hooks={"before_job": 'export V="$V"!'})
    host.run(sweep, "--label", name, "--var", f"V={name}", "--only", name)
    assert sweep.lines() == [name, name, f"../{name}", f"{name}!"]
    assert (sweep / "results" / name / name / name / f"k=..%2F{name}" / "1/r.json").exists()
    assert not list(host.root.rglob("pwned"))


def test_set_and_only_adjust_a_sweep(host):
    sweep = host.sweep("false", "abc")
    run = host.run(
        sweep,
        "--only",
        "c",
        "--only",
        "b",
        "--set",
        "repeat=2",
        "--set",
        "order=sequential",
        "--set",
        "jobs.0.matrix.n=[1]",
        "--set",
        f'jobs.bench.run=[ -n x ] && echo "$SWEEP_CONFIG: #$SWEEP_MATRIX_N" {TRACE}',
    )
    assert sweep.lines() == ["b: #1", "b: #1", "c: #1", "c: #1"]
    assert run["baseline"] == "b"


def test_a_bare_sweep_runs_by_name_from_the_hosts_defaults(new_host, folder):
    host = new_host(
        sweep_root=str(folder),
        defaults={
            "env": {"backend": "none"},
            "vars": {"A": "host", "B": "host"},
            "jobs": [job(f"echo $SWEEP_CONFIG $A $B {TRACE}")],
        },
    ).start()
    sweep = host.sweep(configs=["requirements-1.6.0.dev20200526"], name="../nightly")
    (sweep / "sweep.yaml").unlink()
    host.run("nightly")
    sweep.write({"sweep.yaml": "vars: {B: own}"})
    host.run("nightly")
    assert sweep.lines() == ["requirements-1.6.0.dev20200526 host host", "requirements-1.6.0.dev20200526 host own"]


def test_a_run_keeps_its_copy_of_the_sweep(host):
    host.ctl("pause")
    sweep = host.sweep(f"echo original {TRACE}", "a")
    run = host.submit(sweep)
    sweep.write({"sweep.yaml": "not: valid"})
    (sweep / "configs/a.txt").unlink()
    host.ctl("resume")
    host.wait(run)
    assert sweep.lines() == ["original"]


def test_publishing_copies_and_never_overwrites(host):
    sweep = host.sweep(f'{RESULT}; mkdir "$SWEEP_OUTPUT/sub"; echo x > "$SWEEP_OUTPUT/sub/note.txt"', "a")
    folders = [
        host.run(sweep, "--label", "x", "--set", f"publish={style}")["published"] for style in ("tree", "flat", "none")
    ]
    assert folders == [str(sweep / "results/x"), str(sweep / "results/x-2"), None]
    published = sorted(
        str(path.relative_to(sweep / "results")) for path in (sweep / "results").rglob("*.*") if path.name[0] != "."
    )
    assert published == [
        "x-2/a_bench_1_r.json",
        "x-2/report.html",
        "x/a/bench/1/r.json",
        "x/a/bench/1/sub/note.txt",
        "x/report.html",
    ]


def test_a_failure_to_publish_loses_nothing(host):
    run = host.run(host.sweep(RESULT, files={"results": "a file is in the way"}))
    assert "cannot publish" in run["warnings"][0]
    assert json.loads((host.root / run["tasks"][0]["output"] / "r.json").read_text())["value"] == 1


def test_activation_shares_the_jobs_shell_but_not_its_time(host):
    sweep = host.sweep(
        f"greet {TRACE}; {BLOCK}", env={"backend": "none", "activate": "greet() { echo hello; }\nsleep 3"}
    )
    sweep.release()
    assert host.run(sweep)["tasks"][0]["wall_time"] < 3
    assert sweep.lines() == ["hello"]
