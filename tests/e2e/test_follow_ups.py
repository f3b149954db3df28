"""Confirming a suspicion, and searching for its culprit."""

import json

import pytest

from support.history import JOB
from support.host import BLOCK, job, wait_until, write_files
from support.nightly import BOTH, Nightly, names, settled_alerts
from support.packages import make_wheel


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
