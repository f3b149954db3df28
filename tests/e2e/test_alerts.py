"""When an alert is raised, and how it ends."""

import json
import os
import shutil

import pytest

from support.history import JOB
from support.host import job, write_files
from support.nightly import BOTH, Nightly, names, settled_alerts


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


def test_imports_are_judged_and_only_the_owner_acknowledges(host, root_only):
    for value in (1, 1, 1, 2, 2):
        write_files(host.root, {"r.json": json.dumps({"benchmark": "x", "value": value})})
        host.ctl("import", "r.json", "--sweep", "past")
    assert names(host.json("alerts", "past")[0]) == [("x", 2)]
    assert "did you mean 'past'" in host.refusal("alerts", "pats")
    os.chmod(host.socket, 0o666)
    host.binaries = shutil.copytree(host.binaries, host.root / "bin")
    assert "only they or root" in host.ctl("ack", 1, user=65534, expect=4).stderr and len(host.json("alerts")) == 1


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
