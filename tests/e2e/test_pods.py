"""--history: a sweep's past and its alerts, for hosts that do not last."""

import contextlib
import csv
import gzip
import io
import json
import re
import shutil
import subprocess

import pytest

from support.browser import POINTS, run_dashboard, visit
from support.host import BLOCK, REPOSITORY, SYSTEM_PATH, job, wait_until
from support.machine import Machine, t4
from support.nightly import BOTH, Nightly, settled_alerts
from support.pods import Pod, Project, access_to, essence, outcome_of
from support.services import GITHUB_JOB

# By night: what that day's commit changes. The second loss is accepted on the morning of night 15.
STORY = {6: {"x": 1.2}, 9: {"x": 1}, 12: {"y": 2.5}, 18: {"x": None}}


@pytest.fixture(params=["folder", "bucket"])
def place(request, folder):
    """Its address, and the variables that give access to it."""
    if request.param == "folder":
        return folder / "place", {}
    bucket = request.getfixturevalue("bucket")
    return f"s3://{bucket.name}/perf/a b", access_to(bucket)


def quiet_nights(project, *place, count=4, **options):
    for _ in range(count):
        with Pod(project, *place, **options) as pod:
            assert pod.night()["status"] == 0


def nights_at_once(project, *place, **options):
    with contextlib.ExitStack() as stack:
        pods = [stack.enter_context(Pod(project, *place, **options)) for _ in range(4)]
        return [outcome_of(client) for client in [pod.begin_night() for pod in pods]]


def webhook(chat):
    return {"uploads": {"chat": {"type": "webhook", "url": chat.hook}}}


def test_twenty_nights_in_fresh_pods_give_the_alerts_of_one_host(folder, host, place, chat):
    project = Project(folder, follow_up=BOTH)
    lasting = project.sweep_on(host, project.repository.path)
    project.settings["notify"] = ["chat"]
    for night in range(1, 21):
        project.change()
        project.change(**STORY.get(night, {}))
        if night == 15:
            host.ctl("ack", 2, "--note", "worth it")
            with Pod(project, *place, **webhook(chat)) as pod:
                assert pod.ask("ack", 2, "--note", "worth it")[0]["state"] == "acknowledged"
        expected = host.run(lasting, "--fail-on-regression", expect=None)
        alerts = settled_alerts(host)
        with Pod(project, *place, **webhook(chat)) as pod:
            run = pod.night()
            assert (run["id"], run["gate"]["summary"]) == (expected["id"], expected["gate"]["summary"]), run["said"]
            told = pod.ask("alerts", "--all")
        assert essence(told) == essence(alerts)
        assert [(one["first_run"], one["news"]) for one in told] == [(one["first_run"], one["news"]) for one in alerts]
    assert [alert["state"] for alert in told] == ["recovered", "acknowledged", "confirmed"]
    events = ["confirmed", "culprit", "recovered", "confirmed", "culprit", "acknowledged", "confirmed", "culprit"]
    assert chat.events() == events
    assert "'sweepctl ack 3 --history " in chat.messages[-1]["text"]


def test_four_pods_at_once_lose_no_run_and_open_each_alert_once(folder, host, place, chat):
    project = Project(folder)
    lasting = project.sweep_on(host, project.repository.path)
    project.settings["notify"] = ["chat"]
    for night in range(1, 21):
        project.change(**STORY.get(night, {}))
        runs = nights_at_once(project, *place, **webhook(chat))
        expected = [host.run(lasting, "--fail-on-regression", expect=None) for _ in runs]
        assert sorted(run["gate"]["state"] for run in runs) == sorted(run["gate"]["state"] for run in expected), runs
    with Pod(project, *place) as pod:
        assert essence(pod.ask("alerts", "--all")) == essence(settled_alerts(host))
        assert [track["count"] for track in pod.ask("history", "nightly")["benchmarks"]] == [68, 80]
    assert chat.events() == ["confirmed", "recovered", "confirmed", "confirmed"]


def test_a_confirmation_that_died_with_its_pod_is_taken_up_by_the_next(folder):
    project, place = Project(folder), folder / "place"
    quiet_nights(project, place)
    project.change(x=2, before=f'[ ! -e "$SWEEP_DIR/doomed" ] || [ $SWEEP_ROUND = 1 ] || {{ {BLOCK}; }}')
    with Pod(project, place) as pod:
        pod.folder.write({"doomed": ""})
        client = pod.begin_night()
        pod.folder.await_block()
        client.kill()
        client.communicate()
    with Pod(project, place) as pod:
        run = pod.night()
    assert (run["status"], [(alert["id"], alert["state"], alert["first_run"]) for alert in run["alerts"]]) == (
        3,
        [(1, "confirmed", 5)],
    )


def test_a_shallow_clone_confirms_against_a_commit_that_it_lacks(folder):
    project, place = Project(folder), folder / "place"
    quiet_nights(project, place, clone=["--depth=1"])
    project.change(x=2)
    with Pod(project, place, clone=["--depth=1"]) as pod:
        (alert,) = pod.night()["alerts"]
    assert alert["state"] == "confirmed"


def test_each_kind_of_card_has_its_own_level_and_alerts_never_share_a_number(folder, host, browser):
    project, place = Project(folder, follow_up=[]), folder / "place"
    cards = {name: Machine(folder / name, gpus=[t4(name=name)]).paths for name in ("Tesla T4", "NVIDIA H100")}
    for time, name in ((1, "Tesla T4"), (3, "NVIDIA H100")):
        project.change(x=time)
        with Pod(project, place, paths=cards[name]) as pod:
            first = pod.night()
        assert first["gate"]["state"] == "no-baseline" and first["history"]["kind"].startswith(name)
        quiet_nights(project, place, paths=cards[name])
    assert "those on Tesla T4" in first["said"]
    project.change(x=9)
    for name in [*cards] * 3:
        with Pod(project, place, paths=cards[name]) as pod:
            pod.night()
    alerts = host.json("alerts", "--history", place)
    assert [(alert["id"], round(alert["benchmarks"][0]["level"])) for alert in alerts] == [(1, 1), (2, 3)]
    assert "needs --history" in host.refusal("ack", 1)
    track = host.json("history", "nightly", "--history", place, "--kind", "t4", "--benchmark", "x")["benchmarks"][0]
    assert track["values"] == [1] * 5 + [9] * 3
    rows = list(csv.DictReader(io.StringIO(host.ctl("export", "nightly", "--history", place, "--csv").stdout)))
    assert len({row["run"] for row in rows}) == 16 and len({row["kind"] for row in rows}) == 2
    with run_dashboard(host, "--history", place) as url, visit(browser, url) as page:
        page.get_by_role("row").filter(has_text="Tesla T4").get_by_role("link", name="nightly").click()
        page.wait_for_selector(".plot .point")
        lines = page.locator(".nights .legend span").all_inner_texts()
        assert [line.split(",")[0] for line in lines[:2]] == list(cards) and page.evaluate(POINTS)[0] > 0


def entries_of(place):
    return sorted(place.glob("sweeps/*/*/entries/*"))


DAMAGE = {
    "is damaged or cut off": lambda place: entries_of(place)[1].write_bytes(entries_of(place)[1].read_bytes()[:-9]),
    "does not start as": lambda place: entries_of(place)[0].write_bytes(b""),
    "from a newer sweepd; this one": lambda place: entries_of(place)[0].write_bytes(b"sweepd-entry 2\n"),
    "has format 2": lambda place: (place / "sweepd-history.json").write_text('{"format": 2, "id": "a"}'),
    "sweepd-history.json is missing": lambda place: (place / "sweepd-history.json").unlink(),
    "Not a directory": lambda place: shutil.rmtree(place) or place.write_text(""),
    "mount it or create it": lambda place: shutil.rmtree(place.parent),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_folder_that_cannot_be_read_leaves_the_gate_undecided_and_is_left_alone(folder, cause):
    project, place = Project(folder), folder / "volume/place"
    place.parent.mkdir()
    quiet_nights(project, place, count=2)
    DAMAGE[cause](place)
    before = sorted(folder.glob("volume/**/*"))
    with Pod(project, place) as pod:
        run = pod.night()
        assert (run["status"], run["state"], run["gate"]["state"]) == (5, "succeeded", "undecided")
        assert cause in run["gate"]["summary"] and cause in pod.ctl("alerts", "--history", place, expect=None).stderr
        assert pod.json("compare", run["id"])["gate"]["state"] == "undecided"
    assert sorted(folder.glob("volume/**/*")) == before


def test_a_bucket_that_cannot_be_read_leaves_the_gate_undecided_and_no_key_is_kept(folder, bucket):
    project, access = Project(folder), access_to(bucket)
    for name, more, cause in [
        (bucket.name, {"AWS_SECRET_ACCESS_KEY": "wrong-secret"}, "SignatureDoesNotMatch"),
        (bucket.name, {"AWS_SECRET_ACCESS_KEY": ""}, "needs AWS_ACCESS_KEY_ID"),
        ("no-such-bucket", {}, "NoSuchBucket"),
    ]:
        with Pod(project, f"s3://{name}/p", access | more) as pod:
            run = pod.night()
        assert run["status"] == 5 and cause in run["gate"]["summary"]
    assert bucket.writes() == []
    with Pod(project, f"s3://{bucket.name}", access) as pod:
        assert pod.night()["status"] == 0 and not pod.files_holding(access["AWS_SECRET_ACCESS_KEY"])
        assert "neither" in pod.refusal("run", pod.folder, "--history", "gs://b/p")
    assert len(bucket.writes()) == len(set(bucket.writes())) == 3


def test_deleted_entries_and_bundles_cost_one_undecided_night_and_no_alert(folder):
    project, place = Project(folder), folder / "place"
    quiet_nights(project, place)
    project.change(x=2)
    with Pod(project, place) as pod:
        assert pod.night()["status"] == 3
    for path in [*entries_of(place)[:4], *place.glob("sweeps/*/*/runs/*")]:
        path.unlink()
    with Pod(project, place) as pod:
        run = pod.night()
        assert run["status"] == 3 and "4 of the entries" in run["said"]
        pod.ask("ack", 1)
    for path in place.glob("sweeps/*/*/runs/*"):
        path.unlink()
    for status in (5, 0):
        with Pod(project, place) as pod:
            assert pod.night()["status"] == status


def test_an_edited_place_cannot_reach_the_alerts_of_the_hosts_own_sweeps(folder, host):
    nightly = Nightly(host)
    nightly.change(x=2)
    own = nightly.night(expect=3)["alerts"]
    place = shutil.copytree(REPOSITORY / "tests/fixtures/travel-1/place", folder / "place")
    last = entries_of(place)[-1]
    opening, _, packed = last.read_bytes().partition(b"\n")
    edited = re.sub(rb'"raised_by":\d+', b'"raised_by":5.0', gzip.decompress(packed).replace(b'"5":', b'"55":'))
    last.write_bytes(opening + b"\n" + gzip.compress(edited))
    assert len(host.json("alerts", "--history", place)) == 1 and host.json("alerts", nightly.folder) == own


def test_a_pull_request_is_held_to_the_place_and_moves_no_level(folder):
    project, place = Project(folder, repeat=4), folder / "place"
    quiet_nights(project, place)
    project.change(x=2)
    with Pod(project, place, {**GITHUB_JOB, "GITHUB_REF": "refs/pull/7/merge"}) as pod:
        run = pod.night()
        assert (run["status"], run["alerts"], len(entries_of(place))) == (3, [], 4)
    with Pod(project, place) as pod:
        assert len({row["run"] for row in pod.ask("export", "nightly")}) == 5


def test_accepted_answers_travel_and_an_array_past_the_limit_never_passes_for_close(folder):
    project, place = Project(folder), folder / "place"

    def night(number, large=0):
        array = f"""python3 -c 'import sys; n = 33 << 20; head = b"\\x93NUMPY\\1\\0v\\0" + \\
            str(dict(descr="|u1", fortran_order=False, shape=(n,))).encode().ljust(117) + b"\\n"
sys.stdout.buffer.write(head + bytes([{large}]) * n)' > "$SWEEP_ANSWERS/large.npy\""""
        project.change(before=f'echo "sum {number}" > "$SWEEP_ANSWERS/sum.txt"\n{array if large else ""}')
        with Pod(project, place) as pod:
            return pod.night()

    for _ in range(3):
        night(1.25)
    assert night(1.2500001)["gate"]["summary"].endswith("The answers are close.")
    (alert,) = night(1.5)["alerts"]
    assert (alert["state"], alert["last_good_run"]) == ("confirmed", 4) and night(1.5)["status"] == 3
    with Pod(project, place) as pod:
        pod.ask("ack", 1)
    run = night(1.5, large=1)
    assert run["status"] == 0 and "only the hash of 1 answer" in run["said"]
    assert night(1.5, large=1)["status"] == 0 and night(1.5, large=2)["status"] != 0
    assert max(path.stat().st_size for path in place.rglob("*")) < 2**20


def test_a_lasting_host_keeps_a_place_apart_from_its_own_sweep(folder, host):
    project, place = Project(folder), folder / "place"
    sweep = project.sweep_on(host, project.repository.path)
    for _ in range(3):
        project.change()
    assert len(host.run(sweep, "--history", place, "--commits", "main~3..main")["runs"]) == 3
    own = host.run(sweep)
    assert own["gate"]["state"] == "no-baseline"
    quiet_nights(project, place, count=1)
    project.change(x=2)
    run = host.run(sweep, "--history", place, "--fail-on-regression", expect=3)
    assert [track["runs"] for track in host.json("history", sweep)["benchmarks"]] == [[own["id"]]] * 2
    with Pod(project, place) as pod:
        assert essence(pod.ask("alerts")) == essence(run["alerts"]) and pod.json("list")[-1]["state"] == "succeeded"
        assert "only the medians" in pod.refusal("compare", 1, 2) and "another host" in pod.refusal("retry", 1)


def test_a_run_of_an_older_commit_that_ends_later_takes_its_place_ahead(folder):
    project, place = Project(folder, jobs=[job(f'[ ! -e "$SWEEP_DIR/slow" ] || {{ {BLOCK}; }}')]), folder / "place"
    commits = [project.change()]
    quiet_nights(project, place, count=1)
    commits.append(project.change())
    with Pod(project, place) as slow:
        slow.folder.write({"slow": ""})
        client = slow.begin_night()
        slow.folder.await_block()
        commits.append(project.change())
        with Pod(project, place) as pod:
            pod.night()
        slow.folder.release()
        run = outcome_of(client)
        assert "its commit is older" in run["said"] and slow.json("compare", run["id"])["baseline_run"] == 1
    with Pod(project, place) as pod:
        assert [run["commit"] for run in pod.ask("history", "nightly")["runs"]] == commits


def test_one_issue_follows_an_alert_through_several_pods(folder, github):
    project, place = Project(folder), folder / "place"
    settings = {"uploads": {"issues": {"type": "github-issue", "repo": "o/r"}}, "env": github.env}
    quiet_nights(project, place)
    for value, status in ((2, 3), (2, 3), (1, 0)):
        project.change(x=value)
        with Pod(project, place, **settings) as pod:
            assert pod.night("--upload")["status"] == status
    (issue,) = github.issues[2:]
    assert issue["state"] == "closed" and "--history" in issue["body"]


def test_the_action_passes_the_place_on(folder, host):
    variables = {"PATH": f"{host.binaries}:{SYSTEM_PATH}", "SWEEPD_SOCKET": host.socket}
    variables |= {"INPUT_SWEEP": host.sweep().path, "INPUT_HISTORY": folder / "place"}
    subprocess.run([REPOSITORY / ".github/actions/sweep/run.sh"], env=variables, check=True, capture_output=True)
    wait_until(lambda: entries_of(folder / "place"))
    assert json.loads((folder / "place/sweepd-history.json").read_text())["format"] == 1
