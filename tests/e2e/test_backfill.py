"""`run --commits`."""

import signal

from support.history import JOB, History, stepping
from support.host import BLOCK, job, wait_until
from support.nightly import Nightly, settled_alerts


def test_old_commits_fill_the_history_in_order_and_tell_nobody(host, chat):
    host.configure(uploads={"chat": {"type": "webhook", "url": chat.hook}})
    history = History(host, stepping(1, 2, 1.5, length=5), notify=["chat"])
    history.add({"x": 1.5, "before": "false"})
    history.add({"x": 1.5})
    commits = history.commits
    host.run(history.folder)
    span = ["--commits", f"{commits[0][:9]}..main"]
    some = host.run(history.folder, *span, "--steps", 4)
    assert [run["commit"] for run in some["runs"]] == [commits[1], commits[6], commits[11]]
    assert [run["id"] for run in some["skipped"]] == [1] and some["id"] == 4
    rest = host.run(history.folder, *span, expect=1)
    assert (len(rest["runs"]), len(rest["skipped"])) == (12, 4)
    assert [(step["commit"], step["previous_commit"], step["verdict"]) for step in rest["steps"]] == [
        (commits[5], commits[4], "regressed"),
        (commits[10], commits[9], "improved"),
    ]
    assert [run["commit"] for run in host.json("history", history.folder)["runs"]] == commits[1:]
    text = host.ctl("run", history.folder, *span, expect=1).stdout
    assert "Measured 1 commit, and skipped 15" in text and f"{commits[4][:12]}..{commits[5][:12]}" in text
    host.run(history.folder, "--fail-on-regression")
    assert settled_alerts(host) == [] and chat.requests == []


def test_commits_that_all_failed_are_measured_again_once_the_sweep_is_mended(host):
    history = History(host, stepping(1, length=4), hooks={"before_job": '[ -e "$SWEEP_DIR/mended" ]'})
    span = ["--commits", "main~2..main"]
    assert "step" not in host.ctl("run", history.folder, *span, expect=1).stdout
    history.folder.write({"mended": ""})
    assert [run["state"] for run in host.run(history.folder, *span)["runs"]] == ["succeeded"] * 2
    assert [run["id"] for run in host.run(history.folder, *span)["skipped"]] == [3, 4]


def test_the_first_night_after_it_is_judged_by_that_past(host):
    history = History(host, stepping(1, 2, length=4))
    host.run(history.folder, "--commits", f"{history.commits[0]}..")
    assert host.run(history.folder, "--fail-on-regression")["gate"]["state"] == "passed"
    history.add({"x": 3})
    host.run(history.folder, "--fail-on-regression", expect=3)
    assert [alert["benchmarks"][0]["level"] for alert in settled_alerts(host)] == [2]


def test_only_first_parents_of_the_sweeps_own_past_are_taken(host):
    history = History(host, stepping(1, length=2))
    git = history.repository.git
    git("checkout", "-q", "-b", "side")
    history.add({"x": 5})
    git("checkout", "-q", "main")
    for arguments, message in [
        (["--commits", "main..side"], "not in the past of the sweep's own commit"),
        (["--commits", "main..main~1"], "has no commit"),
        (["--commits", "nowhere..main"], "'nowhere'"),
        (["--commits", "main~1..main", "--var", "A=1"], "run the sweep as it is"),
        (["--steps", 3], "needs a range"),
    ]:
        assert message in host.refusal("run", history.folder, *arguments)
    assert "needs a repository" in host.refusal("run", host.sweep(), "--commits", "a..b")
    git("merge", "-q", "--no-ff", "-m", "Merge", "side")
    runs = host.run(history.folder, "--commits", f"{history.commits[0]}..main")["runs"]
    assert len(runs) == 2 and history.commits[2] not in [run["commit"] for run in runs]


def test_an_interrupt_cancels_the_rest_and_the_same_command_goes_on(host):
    history = History(host, stepping(1), jobs=[job(f"[ $SWEEP_RUN_ID != 2 ] || {{ {BLOCK}; }}; {JOB}")])
    command = ["run", history.folder, "--commits", f"{history.commits[0]}..main"]
    client = host.spawn(*command)
    history.folder.await_block()
    client.send_signal(signal.SIGINT)
    assert "cancelled" in client.communicate()[1] and client.returncode == 130
    wait_until(lambda: not host.json("status")["queue"], "the queue to empty")
    assert [run["commit"] for run in host.json(*command)["runs"]] == history.commits[2:]


def test_a_night_that_overtakes_it_is_judged_as_ever(host):
    nightly = Nightly(host, follow_up=[])
    nightly.change(around=2, x=2)
    nightly.night(expect=5)
    host.ctl("pause")
    client = host.spawn("run", nightly.folder, "--commits", f"{nightly.commits[0]}..main")
    wait_until(lambda: len(host.json("status")["queue"]) == 4, "the old commits to be queued")
    night = host.submit(nightly.folder)
    host.ctl("resume")
    client.communicate()
    (alert,) = settled_alerts(host)
    assert (alert["state"], alert["first_run"]) == ("open", 5)
    assert host.json("history", nightly.folder)["runs"][-1]["id"] == night


def test_ancestors_can_be_counted_in_a_remote_repository(host):
    history = History(host, stepping(1), source={"repo": f"file://{host.root}/repository", "ref": "main"})
    runs = host.run(history.folder, "--commits", "main~3..main^")["runs"]
    assert [run["commit"] for run in runs] == history.commits[1:3]
    assert "has no commit" in host.refusal("run", history.folder, "--commits", "main~9..main")
