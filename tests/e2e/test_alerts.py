import csv
import io
import json
import os
import shutil

import pytest
import yaml

from support.browser import INK, run_dashboard, visit
from support.history import JOB
from support.host import BLOCK, job, wait_until, write_files
from support.nightly import Nightly, settled_alerts
from support.packages import make_wheel
from support.services import DIRECT

BOTH = ["confirm", "bisect"]


def names(alert):
    return [(one["benchmark"], one["ratio"] and round(one["ratio"], 2)) for one in alert["benchmarks"]]


def test_from_quiet_nights_to_a_culprit_a_second_red_night_and_ack(host):
    jobs = [job(JOB), job('echo other >> "$SWEEP_DIR/others"; echo 1 ms', "other", extract=[{"regex": r"(\d) ms"}])]
    nightly = Nightly(host, follow_up=BOTH, jobs=jobs, table={"x": 1, "y": 2, "z": 3})
    culprit = nightly.change(around=3, x=1.08, z=3.6)
    red = nightly.night(expect=3)
    (alert,) = settled_alerts(host)
    expected = {"id": 1, "state": "confirmed", "config": "default", "last_good_run": 4, "first_run": 5, "note": None}
    assert {**expected, "sweep": red["sweep"], "culprit": culprit}.items() <= alert.items()
    assert names(alert) == [("z", 1.2), ("x", 1.08)] and alert["follow_ups"] == [6, 7]
    assert [run["priority"] for run in host.json("list")[:3]] == ["low", "normal", "normal"]
    assert len(nightly.folder.lines("others")) == 5 and host.json("status", "last")["id"] == 5
    assert "Alert 1 is confirmed" in host.ctl("run", nightly.folder, "--fail-on-regression", expect=3).stdout
    host.ctl("compare", "last", "--fail-on-regression", expect=3)
    assert settled_alerts(host) == [alert] and culprit[:12] in host.ctl("alerts", nightly.folder).stdout
    assert "sweepd_alerts_open 1\n" in host.ctl("metrics").stdout
    assert [run["id"] for run in host.json("history", nightly.folder)["runs"]] == [1, 2, 3, 4, 5, 8]
    assert {row["run"] for row in host.json("export", nightly.folder)} == {1, 2, 3, 4, 5, 8}
    assert "there is no alert 9" in host.refusal("ack", 1, 9) and host.json("alerts") == [alert]
    host.ctl("ack", 1, "--note", "worth it")
    nightly.night()
    assert host.json("alerts") == []
    assert [(one["state"], one["note"]) for one in host.json("alerts", "--all")] == [("acknowledged", "worth it")]


def test_a_further_step_is_a_new_alert_and_each_recovers_by_itself(host):
    nightly = Nightly(host)
    for value, expected in [
        (1.1, ["confirmed"]),
        (1.3, ["confirmed"] * 2),
        (1.1, ["confirmed", "recovered"]),
        (1.05, ["confirmed", "recovered"]),
    ]:
        nightly.change(x=value)
        nightly.night(expect=3)
        assert [alert["state"] for alert in host.json("alerts", "--all")] == expected
    nightly.change(x=1)
    nightly.night()
    assert [(alert["state"], names(alert)) for alert in host.json("alerts", "--all")] == [
        ("recovered", [("x", 1.1)]),
        ("recovered", [("x", 1.18)]),
    ]


def test_an_improvement_moves_the_level(host):
    nightly = Nightly(host, better="higher")
    nightly.change(x=1.5)
    nightly.night()
    nightly.night()
    nightly.change(x=1.2)
    nightly.night(expect=3)
    assert names(host.json("alerts")[0]) == [("x", 0.8)]


@pytest.mark.parametrize(("change", "gone", "status"), [({"y": None}, ["y"], 3), ({"before": "false"}, ["x", "y"], 1)])
def test_a_benchmark_that_vanishes_or_fails_alerts_once(host, change, gone, status):
    nightly = Nightly(host, quiet=1, follow_up=BOTH)
    culprit = nightly.change(around=1, **change)
    for _ in range(2):
        nightly.night(expect=status)
        (alert,) = settled_alerts(host)
        assert (names(alert), alert["state"], alert["culprit"]) == (
            [(name, None) for name in gone],
            "confirmed",
            culprit,
        )
    nightly.change(y=2, before=None)
    nightly.night()
    assert settled_alerts(host)[0]["state"] == "recovered"


def test_a_second_run_with_rounds_stays_red(host):
    nightly = Nightly(host, quiet=1, repeat=4)
    nightly.change(x=1.2)
    nightly.night(expect=3)
    nightly.night(expect=3)


def test_other_kinds_of_run_move_no_level_and_raise_nothing(host):
    nightly = Nightly(host)
    on_ci = {"GITHUB_ACTIONS": "true", "GITHUB_REPOSITORY": "o/r", "GITHUB_RUN_ID": "1"}
    for value in (0.5, 2):
        nightly.change(x=value)
        for _ in range(2):
            for arguments in (["--var", "A=1"], ["--set", "repeat=1"], ["--only", "default"]):
                host.run(nightly.folder, *arguments)
            host.run(nightly.folder, env={**on_ci, "GITHUB_REF": "refs/pull/3/merge", "GITHUB_HEAD_REF": "main"})
    nightly.repository.git("checkout", "-q", "-b", "mine")
    nightly.change(x=0.5)
    for _ in range(2):
        nightly.night()
    nightly.repository.git("checkout", "-q", "-")
    nightly.change(x=1)
    nightly.night(env={**on_ci, "GITHUB_REF": "refs/heads/main"})
    assert host.json("alerts", "--all") == [] and len(host.json("history", nightly.folder)["runs"]) == 23


@pytest.mark.parametrize(
    "on_ci",
    [
        {"GITHUB_RUN_ID": "1", "GITHUB_REF": "refs/pull/7/merge", "GITHUB_HEAD_REF": "slow"},
        {"CI_PIPELINE_ID": "1", "CI_MERGE_REQUEST_IID": "7", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "slow"},
    ],
)
def test_a_pull_request_fails_on_every_push_and_makes_no_step_in_mains_history(host, on_ci):
    nightly = Nightly(host, quiet=2, repeat=4)
    nightly.change(x=2)
    for _ in range(2):
        nightly.night(env=on_ci, expect=3)
    nightly.change(x=1)
    nightly.night()
    assert host.json("compare", 5)["baseline_run"] == 2
    tracks = host.json("history", nightly.folder)["benchmarks"]
    assert [(track["runs"], track["change_points"]) for track in tracks] == [([1, 2, 5], [])] * 2
    assert "This leaves out 2 runs" in host.ctl("history", nightly.folder).stdout


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_a_branch_that_the_sweep_names_has_its_own_line_and_is_not_plotted_for_main(host, scheme):
    nightly = Nightly(host)
    nightly.change(x=1.5)
    nightly.night(expect=3)
    nightly.repository.git("checkout", "-q", "-b", "fix/x")
    nightly.change(x=1)
    nightly.repository.git("tag", "v2", "main")
    settings = yaml.safe_load((nightly.folder / "sweep.yaml").read_text())
    for ref, nights, status in [("fix/x", 7, 0), ("v2", 1, 3)]:
        settings["source"] |= {"repo": f"{scheme}{nightly.repository.path}", "ref": ref}
        nightly.folder.write({"sweep.yaml": yaml.safe_dump(settings)})
        for _ in range(nights):
            nightly.night(expect=status)
    assert [(alert["state"], alert["branch"]) for alert in host.json("alerts", "--all")] == [("confirmed", None)]
    with run_dashboard(host) as url, DIRECT.open(f"{url}api/sweeps/14") as reply:
        assert [run["id"] for run in json.load(reply)["runs"]] == [1, 2, 3, 4, 5, 14]


def test_the_page_of_a_sweep_that_has_moved_to_a_branch_shows_that_and_says_so(host, browser):
    nightly = Nightly(host, quiet=1)
    nightly.repository.git("checkout", "-q", "-b", "develop")
    for _ in range(2):
        nightly.night("--allow-undecided")
    with run_dashboard(host) as url, visit(browser, f"{url}sweeps/3", url) as page:
        page.get_by_text("These are the runs on the branch develop.").wait_for()
        assert page.get_by_role("table").get_by_role("link").all_inner_texts() == ["Run 3", "Run 2"]


def with_package(host, **settings):
    script = """python -c 'import lib; print("x", lib.VALUE)'"""
    jobs = [job(script, extract=[{"regex": r"x (\S+)", "metric": "time"}])]
    env = {"pip_args": ["--no-index", "--find-links", "wheels"]}
    sweep = host.sweep(configs={"all": "lib\nother\n"}, jobs=jobs, env=env, follow_up=BOTH, **settings)
    for version in ("1.0", "1.2"):
        for name in ("lib", "other"):
            make_wheel(sweep / "wheels", name, version)
        for _ in range(3 if version == "1.0" else 0):
            host.run(sweep)
    return sweep


def test_a_package_update_is_the_culprit(host, path_with):
    host.environment |= path_with("uv")
    host.run(with_package(host), "--fail-on-regression", expect=3)
    (alert,) = settled_alerts(host)
    assert (alert["state"], alert["culprit"]) == ("confirmed", [{"name": "lib", "before": "1.0", "after": "1.2"}])


def test_a_last_good_build_that_is_gone_leaves_the_alert_open(host, path_with):
    host.environment |= path_with("uv")
    sweep = with_package(host)
    for wheel in (sweep / "wheels").glob("*-1.0-*"):
        wheel.unlink()
    host.ctl("gc", "--cache")
    host.run(sweep, "--fail-on-regression", expect=5)
    assert settled_alerts(host) == []
    host.run(sweep, "--fail-on-regression", expect=3)
    (alert,) = settled_alerts(host)
    assert alert["state"] == "open" and "could not make the last good build again" in alert["news"][-1]


def test_a_lasting_change_of_the_host_is_reported_once_and_fails_no_gate(rig, machine):
    script = JOB.replace("< times", f"< {machine.root}/times")
    write_files(machine.root, {"times": "x 1\n"})
    nightly = Nightly(rig, jobs=[job(script)])
    write_files(machine.root, {"times": "x 1.2\n", "sys/devices/system/cpu/intel_pstate/no_turbo": "1\n"})
    nightly.change()
    nightly.night()
    assert settled_alerts(rig) == []
    for _ in range(3):
        nightly.change()
        nightly.night()
    (alert,) = settled_alerts(rig)
    assert (alert["id"], alert["state"], alert["culprit"], alert["first_run"]) == (1, "not-reproduced", None, 5)
    assert "turbo" in alert["news"][-1] and "turbo" in json.dumps(alert["host_changes"])
    assert [run["label"] for run in rig.json("list") if "confirm" in run["label"]] == ["confirm7", "confirm5"]


def test_a_follow_up_gives_jobs_their_configs_name_and_ends_with_its_alert(host):
    script = f"echo $SWEEP_CONFIG $TOKEN >> $SWEEP_DIR/names; [ $SWEEP_RUN_ID -le 5 ] || {{ {BLOCK}; }}; {JOB}"
    host.environment["TOKEN"] = "kept"
    nightly = Nightly(host, 3, configs=["gpu"], follow_up=BOTH, jobs=[job(script)], pass_env=["TOKEN"])
    nightly.change(x=2)
    nightly.night(expect=3)
    nightly.folder.await_block()
    host.ctl("ack", 1)
    assert host.wait(6, expect=130)["label"] == "alert1" and set(nightly.folder.lines("names")) == {"gpu kept"}
    assert [(alert["state"], alert["following_up"]) for alert in settled_alerts(host)] == [("acknowledged", False)]


def test_the_daemon_is_killed_at_each_stage(host):
    # A teardown hook ends just before its run is judged.
    stop = f"[ ! -e $SWEEP_DIR/armed ] || {{ rm -f $SWEEP_DIR/go; {BLOCK}; }}"
    nightly = Nightly(host, 3, follow_up=BOTH, hooks={"setup": stop, "teardown": stop})
    culprit = nightly.change(around=2, x=1.2)
    (nightly.folder / "armed").touch()
    host.submit(nightly.folder)
    for _ in range(6):
        nightly.folder.await_block()
        (nightly.folder / "blocked").unlink()
        nightly.folder.release()
        host.restart()
        host.restart()
    (alert,) = settled_alerts(host)
    assert (alert["state"], alert["culprit"], alert["follow_ups"], len(alert["news"])) == (
        "confirmed",
        culprit,
        [5, 6],
        2,
    )


@pytest.mark.parametrize("ending", ["ack", "revert"])
def test_one_issue_follows_the_alert_to_its_end(host, github, ending):
    host.configure(uploads={"issues": {"type": "github-issue", "repo": "o/r"}})
    nightly = Nightly(host, follow_up=BOTH, repeat=4)
    culprit = nightly.change(around=1, x=1.2)
    for _ in range(2):
        nightly.night("--upload", env=github.env, expect=3)
        settled_alerts(host)
    wait_until(lambda: len(github.comments) == 2, "both comments")
    (issue,) = github.issues[2:]
    assert "+20.0%" in issue["title"] and culprit[:12] in github.comments[1]["body"] and "state" not in issue
    host.restart()
    if ending == "ack":
        host.ctl("ack", 1, env=github.env)
    else:
        nightly.change(x=1)
        nightly.night("--upload", env=github.env)
    wait_until(lambda: issue.get("state") == "closed", "the issue to be closed")
    assert len(github.issues) == 3 and len(github.comments) == 3


def test_imports_are_judged_and_only_the_owner_acknowledges(host, root_only):
    for value in (1, 1, 1, 2, 2):
        write_files(host.root, {"r.json": json.dumps({"benchmark": "x", "value": value})})
        host.ctl("import", "r.json", "--sweep", "past")
    assert names(host.json("alerts", "past")[0]) == [("x", 2)]
    assert "did you mean 'past'" in host.refusal("alerts", "pats")
    os.chmod(host.socket, 0o666)
    host.binaries = shutil.copytree(host.binaries, host.root / "bin")
    assert "only they or root" in host.ctl("ack", 1, user=65534, expect=4).stderr and len(host.json("alerts")) == 1


def test_history_and_export_have_dates_and_commits(host):
    nightly = Nightly(host, 1, table={"=x": 1})
    nightly.change(**{"=x": 2})
    nightly.night(expect=5)
    runs = host.json("history", nightly.folder)["runs"]
    assert [run["commit"] for run in runs] == nightly.commits
    text = host.ctl("history", nightly.folder).stdout
    assert nightly.commits[1][:12] in text and runs[0]["submitted_at"] in text
    rows = [json.loads(line) for line in host.ctl("export", nightly.folder).stdout.splitlines()]
    assert rows == [
        {**row, "run": run["id"], "date": run["submitted_at"], "commit": run["commit"]}
        for run in runs
        for row in host.json("results", run["id"])
    ]
    table = list(
        csv.DictReader(io.StringIO(host.ctl("export", nightly.folder, "--csv", "--since", "2020-01-01").stdout))
    )
    assert len(table) == len(rows) and (table[0]["benchmark"], table[0]["commit"]) == ("'=x", nightly.commits[0])
    assert host.json("export", nightly.folder, "--since", "2999-01-01") == []
    assert "must be a date" in host.refusal("export", nightly.folder, "--since", "yesterday")


def test_the_dashboard_opens_on_sweeps_and_plots_any_benchmark(host, browser):
    nightly = Nightly(host, name="<b>night")
    nightly.change(y=3)
    nightly.night(expect=3)
    with run_dashboard(host) as url, visit(browser, url, url) as page:
        link = page.get_by_role("link", name="<b>night", exact=True)
        assert "1 open" in page.get_by_role("row").filter(has=link).inner_text()
        link.click()
        page.get_by_text("<b>night has 1 open alert.").wait_for()
        assert page.locator("select").input_value() == "bench y time" and page.evaluate(INK)[0] > 1000
        page.locator("select").select_option("bench x time")
        page.locator("figcaption", has_text="bench x time").wait_for()
        assert nightly.commits[-1][:12] in page.inner_text("main")
        page.get_by_role("link", name="Run 5").first.click()
        page.get_by_text("Alert 1 is confirmed, since run 5: y time +50.0%.").wait_for()


def with_accident(host, **settings):
    """Its launches are slower by a factor during the run that the file `accident` names."""
    factor = '$(awk -v v=$value "\\$1 == $SWEEP_RUN_ID { v *= \\$2 } END { print v }" "$SWEEP_DIR/accident")'
    nightly = Nightly(host, 0, {"x": 1}, jobs=[job(JOB.replace("$value", factor))], **settings)
    nightly.folder.write({"accident": "5 1.4\n"})
    for _ in range(4):
        nightly.night()
    return nightly


def test_an_accident_on_top_of_a_step_does_not_hide_it(host):
    nightly = with_accident(host, follow_up=BOTH)
    culprit = nightly.change(1, x=1.1)
    nightly.night(expect=3)
    assert [(alert["state"], alert["culprit"]) for alert in settled_alerts(host)] == [("confirmed", culprit)]


def test_an_accident_does_not_become_the_level(host):
    nightly = with_accident(host)
    nightly.change()
    nightly.night()
    assert settled_alerts(host) == []
    nightly.change(x=1.2)
    nightly.night(expect=3)
    assert [(alert["id"], alert["state"], names(alert)) for alert in settled_alerts(host)] == [
        (1, "confirmed", [("x", 1.2)])
    ]


@pytest.mark.parametrize("quiet", [1, 2])
def test_an_early_step_is_dated_rightly(host, quiet):
    nightly = Nightly(host, quiet)
    nightly.change(x=2)
    for _ in range(5):
        nightly.night(expect=None)
    assert [(alert["last_good_run"], alert["state"]) for alert in host.json("alerts", "--all")] == [
        (quiet, "confirmed")
    ]


def test_a_retry_that_is_slow_raises_an_alert_of_its_own(host):
    nightly = Nightly(host, jobs=[job(f'[ ! -e "$SWEEP_DIR/broken" ] || exit 1; {JOB}')])
    nightly.change(x=2)
    nightly.folder.write({"broken": ""})
    run = nightly.night(expect=1)["id"]
    (nightly.folder / "broken").unlink()
    host.ctl("retry", run)
    host.wait(run, expect=3)
    assert [row["ratio"] for row in host.json("alerts")[-1]["benchmarks"] if not row["recovered"]] == [pytest.approx(2)]


def test_an_alert_does_not_recover_by_another_configs_values(host):
    script = """echo "{\\"benchmark\\": \\"x\\", \\"value\\": $(cat $SWEEP_CONFIG)}" > $SWEEP_OUTPUT/r.json"""
    sweep = host.sweep(script, "ab", {"a": "1", "b": "2"})
    for value in "222233":
        sweep.write({"b": value})
        host.run(sweep)
    (sweep / "configs/b.txt").unlink()
    host.run(sweep)
    assert [(alert["config"], alert["state"]) for alert in host.json("alerts", "--all")] == [("b", "open")]


def test_an_edited_hook_is_not_put_down_to_the_host(host):
    nightly = Nightly(host, follow_up=["confirm"])
    nightly.change(x=2)
    nightly.folder.write({"sweep.yaml": (nightly.folder / "sweep.yaml").read_text() + "hooks: {before_job: 'true'}\n"})
    nightly.night(expect=5)
    nightly.night(expect=3)
    (alert,) = settled_alerts(host)
    assert alert["state"] == "open" and "'hooks'" in alert["news"][-1]


def test_without_follow_ups_a_step_waits_for_its_second_night(host):
    nightly = Nightly(host, follow_up=[])
    nightly.change(x=2)
    gate = nightly.night(expect=5)["gate"]
    assert "x was not judged (it is 2.00x against the runs" in gate["summary"] and host.json("alerts", "--all") == []
    assert [row["ratio"] for row in nightly.night(expect=3)["gate"]["changes"]] == [pytest.approx(2)]
    assert [alert["state"] for alert in settled_alerts(host)] == ["open"] and len(host.json("list")) == 6


def test_a_confirmation_is_low_until_a_gate_waits_for_it(host):
    nightly = Nightly(host, jobs=[job(f"[ $SWEEP_RUN_ID -le 5 ] || {{ {BLOCK}; }}; {JOB}")])
    nightly.change(x=2)
    assert "run 6 is to confirm it" in host.run(nightly.folder)["gate"]["summary"]
    assert host.json("status", 6)["priority"] == "low" and host.json("alerts", "--all") == []
    waiting = host.spawn("wait", 5, "--fail-on-regression")
    wait_until(lambda: host.json("status", 6)["priority"] == "normal", "the priority")
    nightly.folder.release()
    assert "Alert 1 is confirmed" in waiting.communicate()[0] and waiting.returncode == 3


def test_a_commit_that_breaks_the_build_is_bisected(host):
    nightly = Nightly(host, quiet=1)
    culprit = nightly.change(around=3, build="false")
    nightly.night(expect=1)
    (alert,) = settled_alerts(host)
    assert (alert["state"], alert["culprit"]) == ("confirmed", culprit) and "the build" in alert["news"][-1]


def test_older_commits_take_their_place_in_the_history_and_close_nothing(host):
    nightly = Nightly(host)
    nightly.change(around=1, x=2)
    nightly.night(expect=3)
    for commit in (nightly.commits[1], nightly.commits[0]):
        nightly.repository.git("checkout", "-q", commit)
        nightly.night()
    history = host.json("history", nightly.folder)
    assert [run["id"] for run in history["runs"]] == [1, 2, 3, 4, 8, 7, 5]
    assert [(point["previous_run"], point["run"]) for point in history["benchmarks"][0]["change_points"]] == [(7, 5)]
    nightly.repository.git("checkout", "-q", "main")
    nightly.night(expect=3)
    assert [alert["state"] for alert in settled_alerts(host)] == ["confirmed"]


def test_a_rise_in_how_often_a_benchmark_fails_is_confirmed(host):
    nightly = Nightly(host, repeat=6)
    without_y = 'grep -v y times > "$SWEEP_OUTPUT/times"; cd "$SWEEP_OUTPUT"'
    nightly.change(before=f"[ $((SWEEP_ROUND % 3)) = 1 ] || {{ {without_y}; }}")
    nightly.night(expect=3)
    (alert,) = settled_alerts(host)
    assert alert["state"] == "confirmed" and alert["benchmarks"][0]["failures"] == {"before": 0, "after": 4 / 6}
    assert "y time fails in 67% of launches" in host.ctl("alerts").stdout and "more often" in alert["news"][0]
    assert "began to fail at run 5" in host.ctl("history", nightly.folder).stdout


def on_a_host_of_changing_speed(host):
    script = JOB.replace("$value,", '$((value * $(cat "$SWEEP_DIR/percent"))).001,')
    nightly = Nightly(host, quiet=0, table={"x": 100, "y": 200}, jobs=[job(script)])

    def night(percent, expect=0, **values):
        nightly.folder.write({"percent": str(percent)})
        nightly.change(**values)
        nightly.night(expect=expect)
        return [(alert["state"], [one["benchmark"] for one in alert["benchmarks"]]) for alert in settled_alerts(host)]

    for _ in range(4):
        night(100)
    return night


def test_a_loss_that_a_fast_spell_of_the_host_hid_is_confirmed_again(host):
    night = on_a_host_of_changing_speed(host)
    night(100, x=125, expect=3)
    assert night(80) == [("recovered", ["x"])]
    assert night(100, expect=3) == [("recovered", ["x"]), ("confirmed", ["x"])]


def test_what_the_host_slowed_on_the_same_night_is_no_part_of_a_commits_alert(host):
    night = on_a_host_of_changing_speed(host)
    night(125, x=115, expect=3)
    assert night(125, expect=3) == [("confirmed", ["x"]), ("not-reproduced", ["y"])]
