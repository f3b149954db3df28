"""Who hears of a nightly's alerts, and who may look after them."""

import json
import os
import re
import shutil
import subprocess
import time

import pytest
import yaml

from support.history import JOB
from support.host import BLOCK, REPOSITORY, job, wait_until
from support.nightly import BOTH, Nightly, settled_alerts
from support.packages import Repository

NOBODY = 65534
WEBHOOK = {"chat": {"type": "webhook", "url_env": "CHAT_URL"}}
SEND = """import socket, sys
client = socket.socket(socket.AF_UNIX)
client.connect(sys.argv[1])
client.sendall(sys.argv[2].encode() + b"\\n")
print(client.makefile().readline())"""


def await_events(chat, *events):
    wait_until(lambda: len(chat.messages) >= len(events), "the messages")
    assert chat.events() == list(events)


def test_a_team_hears_of_an_alert_from_its_confirmation_to_its_end(new_host, chat):
    host = new_host(uploads=WEBHOOK).start(env={"CHAT_URL": chat.hook})
    name = "<!channel>@all[a](b)"
    nightly = Nightly(host, table={name: 1}, notify=["chat"], follow_up=BOTH)
    culprit = nightly.change(around=2, **{name: 1.2})
    host.submit(nightly.folder)
    await_events(chat, "confirmed", "culprit")
    (alert,) = settled_alerts(host)
    first, second = (message["text"] for message in chat.messages)
    assert chat.messages[1]["alert"] == {**alert, "following_up": False} and culprit[:12] in second
    assert "+20.0%" in first and "sweepctl ack 1" in first and f"{nightly.commits[0][:12]}.." in first
    assert not any(mark in first for mark in ("<!", "@all", "](")) and "&lt;!channel&gt;" in first
    host.ctl("ack", 1, "--note", "@here")
    await_events(chat, "confirmed", "culprit", "acknowledged")
    assert "@here" not in chat.messages[2]["text"] and len({message["id"] for message in chat.messages}) == 3
    assert host.files_holding(chat.SECRET) == []


def test_a_message_outlasts_an_outage_and_a_restart_with_one_id(new_host, chat):
    host = new_host(uploads={"chat": {"type": "webhook", "url": chat.hook}}).start()
    nightly = Nightly(host, notify="chat", follow_up=[])
    nightly.change(x=2)
    nightly.night(expect=5)
    chat.faults = ["reset"] + [503] * 1000
    nightly.night(expect=3)
    wait_until(lambda: "503" in (host.json("status", 6)["uploads"][0]["reason"] or ""), "a failed try")
    assert chat.SECRET not in host.ctl("status", 6).stdout + json.dumps(host.json("status"))
    host.kill()
    chat.faults.clear()
    host.start()
    nightly.change(x=1)
    nightly.night()
    await_events(chat, "opened", "recovered")
    assert len({json.loads(request.body)["id"] for request in chat.requests}) == 2 < len(chat.requests)


def test_an_import_silences_nothing(new_host, chat):
    host = new_host(uploads={"chat": {"type": "webhook", "url": chat.hook}}).start()
    nightly = Nightly(host, notify="chat")
    nightly.change(x=2)
    nightly.night(expect=3)
    (host.root / "other.json").write_text(json.dumps([{"benchmark": "z", "value": 1}]))
    host.ctl("import", "other.json", "--sweep", "sweep1")
    assert len(host.json("history", nightly.folder)["runs"]) == 6
    host.ctl("ack", 1)
    await_events(chat, "confirmed", "acknowledged")


def test_a_failed_night_is_told_through_the_submitters_url_but_a_pull_request_is_not(host, chat):
    host.configure(uploads=WEBHOOK)
    sweep = host.sweep("exit 7", notify=["chat"])
    host.run(sweep, env={"GITHUB_RUN_ID": "1", "GITHUB_REF": "refs/pull/3/merge"}, expect=1)
    assert "CHAT_URL is not set" in host.run(sweep, expect=1)["warnings"][0]
    wait_until(lambda: host.json("status", 2)["uploads"][0]["state"] == "waiting", "the message to wait")
    host.ctl("upload", 2, "--to", "chat", env={"CHAT_URL": chat.hook})
    assert [(message["event"], message["run"]) for message in chat.messages] == [("run-failed", 2)]
    assert "sweepctl logs 2" in chat.messages[0]["text"]


def test_mistakes_in_notify_are_refused(host):
    host.configure(uploads={**WEBHOOK, "issues": {"type": "github-issue", "repo": "o/r"}})
    for settings, message in [
        ({"notify": ["caht"]}, "did you mean 'chat'"),
        ({"notify": ["issues"]}, "'notify' takes webhooks"),
        ({"upload": {"to": ["chat"]}}, "name it under 'notify'"),
        ({"team": "no-such-group"}, "no group 'no-such-group'"),
    ]:
        assert message in host.refusal("run", host.sweep(**settings))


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


def test_an_open_alert_is_filed_once_when_the_sweep_begins_to_upload_always(host, github):
    host.configure(uploads={**WEBHOOK, "issues": {"type": "github-issue", "repo": "o/r"}})
    nightly = Nightly(host)
    nightly.change(x=2)
    assert nightly.night(expect=3)["uploads"] == []
    settings = yaml.safe_load((nightly.folder / "sweep.yaml").read_text())
    nightly.folder.write({"sweep.yaml": yaml.safe_dump({**settings, "upload": {"always": True}})})
    for _ in range(2):
        (upload,) = nightly.night(env=github.env, expect=3)["uploads"]
        assert upload["reason"] == "the issue of alert 1 goes with run 5"
        assert ["2.00x" in issue["title"] for issue in github.issues[2:]] == [True]


def test_prometheus_shows_when_each_sweep_last_ran(host):
    began = int(time.time())
    host.run(host.sweep(name="good"))
    host.run(host.sweep("false", name="bad"), expect=1)
    lines = [line.split() for line in host.ctl("metrics").stdout.splitlines() if line.startswith("sweepd_sweep_last")]
    assert [name for name, _ in lines] == [
        'sweepd_sweep_last_run_timestamp_seconds{sweep="bad"}',
        'sweepd_sweep_last_run_timestamp_seconds{sweep="good"}',
        'sweepd_sweep_last_success_timestamp_seconds{sweep="good"}',
    ]
    assert all(began <= int(value) <= time.time() for _, value in lines)


@pytest.mark.parametrize("is_member", [True, False])
def test_a_team_may_ack_cancel_retry_and_explain(root_only, host, is_member):
    script = f'[ ! -e "$SWEEP_DIR/armed" ] || {{ {BLOCK}; }}; echo "$(id -u) $LANG" >> "$SWEEP_DIR/who"; {JOB}'
    nightly = Nightly(host, team="4242", jobs=[job(script, profile="files")])
    nightly.change(x=2)
    nightly.night(expect=3)
    (nightly.folder / "armed").touch()
    run = host.submit(nightly.folder)
    nightly.folder.await_block()
    os.chmod(host.socket, 0o666)
    host.binaries = shutil.copytree(host.binaries, host.root / "bin")
    caller = {"user": NOBODY, "extra_groups": [4242] if is_member else [], "env": {"LANG": "callers"}}
    status = 0 if is_member else 4
    host.ctl("ack", 1, expect=status, **caller)
    host.ctl("cancel", run, expect=status, **caller)
    nightly.folder.release()
    host.wait(run, expect=None)
    host.ctl("retry", run, expect=status, **caller)
    request = json.dumps({"version": 1, "command": "explain", "run": 5, "group": "owners"})
    assert '"denied"' in subprocess.check_output(
        ["python3", "-c", SEND, host.socket, request], text=True, cwd="/", **caller | {"env": {"PATH": os.defpath}}
    )
    explained = host.ctl("explain", 5, expect=None, **caller)
    assert (explained.returncode == 4) != is_member
    assert settled_alerts(host)[0]["state"] == ("acknowledged" if is_member else "confirmed")
    assert {run["user"] for run in host.json("list")} == {"root"} and len(host.json("list")) == 7 + is_member
    assert not any("callers" in line or not line.startswith("0") for line in nightly.folder.lines("who"))


def test_the_walk_through_leads_from_the_timers_command_to_the_messages_that_it_shows(new_host, chat):
    page = (REPOSITORY / "docs/nightly.md").read_text()
    host_file, sweep_file = (yaml.safe_load(text) for text in re.findall(r"^```yaml\n(.*?)^```", page, re.M | re.S))
    host = new_host()
    host.configure(uploads=host_file["uploads"], sweep_root=str(host.root))
    host.start(env={"CHAT_URL": chat.hook})
    engine = Repository(host.root / "engine")
    sweep_file["source"]["repo"] = str(engine.path)
    host.sweep(name="nightly", **sweep_file | {"team": str(os.getgid())})

    def land(number, seconds):
        record = json.dumps({"benchmark": "decode", "value": seconds})
        engine.commit({"bench": f"#!/bin/sh\necho '{record}' # {number}\n"})

    land(0, 0.05)
    (engine.path / "bench").chmod(0o755)
    for number in range(1, 22):
        land(number, 0.05)
    host.ctl(*re.search(r"sweepctl (run nightly --commits .*)", page)[1].split())
    for number in range(7):
        land(number, 0.05 if number < 4 else 0.056)
    unit = (REPOSITORY / "systemd/sweepd-nightly@.service").read_text()
    host.ctl(*re.search(r"sweepctl (.*)", unit)[1].replace("%i", "nightly").split(), cwd="/")
    await_events(chat, "confirmed", "culprit")

    def blurred(text):
        return re.sub(r" on \S+\.$", "", re.sub(r"[0-9a-f]{12}", "COMMIT", text.strip()))

    shown = re.findall(r"^```text\n(.*?)^```", page, re.M | re.S)
    assert [blurred(message["text"]) for message in chat.messages] == [blurred(text) for text in shown]
    assert host.ctl("ack", 1, "--note", "the price of exact rounding").stdout in page
    await_events(chat, "confirmed", "culprit", "acknowledged")
