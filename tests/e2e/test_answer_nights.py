"""A nightly's accepted answers, its alerts, and the commit that changed them."""

import json

from support.answers import kept_files, verdicts_of
from support.history import History
from support.host import RESULT, job
from support.nightly import BOTH, Nightly, settled_alerts
from support.services import GITHUB_JOB


def answering(number):
    return {"x": 1, "before": f'echo "sum {number}" > "$SWEEP_ANSWERS/sum.txt"'}


def scoring(right):
    line = '{\\"id\\": $at, \\"score\\": $((at <= RIGHT))}'.replace("RIGHT", str(right))
    return {"x": 1, "before": f'for at in $(seq 200); do echo "{line}"; done > "$SWEEP_ANSWERS/quiz.jsonl"'}


def test_other_answers_are_confirmed_bisected_and_red_until_they_are_accepted(host):
    nightly = Nightly(host, 3, answering(1.25), follow_up=BOTH)
    nightly.change(**answering(1.2500001))
    assert nightly.night()["gate"]["summary"].endswith("The answers are close.")
    host.ctl("gc", "--older-than", "0s", "--keep-last", "0")
    culprit = nightly.change(around=2, **answering(1.5))
    assert "sum.txt (line 1 differs, by 17%)" in nightly.night(expect=3)["gate"]["summary"]
    (alert,) = settled_alerts(host)
    assert (alert["state"], alert["culprit"], alert["last_good_run"]) == ("confirmed", culprit, 4)
    assert "sum.txt answer differs (line 1 differs" in host.ctl("alerts").stdout
    red = nightly.night(expect=3)["id"]
    assert "accepted the new answers" in host.json("ack", 1)[0]["news"][-1]
    assert host.json("compare", red)["gate"]["state"] == "passed"
    assert nightly.night()["gate"]["summary"].endswith("The answers are identical.") and len(settled_alerts(host)) == 1
    assert len([path for path in kept_files(host) if "accepted" in path.parts]) == 1


def test_an_answer_that_vanishes_alerts_and_recovers_and_a_pull_request_is_held_to_main(host, chat):
    host.configure(uploads={"chat": {"type": "webhook", "url": chat.hook}})
    script = f'{RESULT}; cp *.txt "$SWEEP_ANSWERS" || true'
    sweep = host.sweep(script, files={"sum.txt": "1"}, notify=["chat"])
    for _ in range(4):
        host.run(sweep)
    sweep.write({"sum.txt": "2"})
    pull = {**GITHUB_JOB, "GITHUB_REF": "refs/pull/7/merge"}
    assert "answers differ" in host.run(sweep, "--fail-on-regression", env=pull, expect=3)["gate"]["summary"]
    assert host.json("alerts") == []
    (sweep / "sum.txt").unlink()
    host.run(sweep, "--fail-on-regression", expect=3)
    (alert,) = host.json("alerts")
    assert (alert["state"], alert["benchmarks"][0]["difference"]) == ("open", "it is missing")
    assert "sum.txt answer differs (it is missing)" in json.dumps(chat.messages)
    sweep.write({"sum.txt": "1"})
    host.run(sweep, "--fail-on-regression")
    assert [alert["state"] for alert in host.json("alerts", "--all")] == ["recovered"]


def bisect_answers(host, tables):
    history = History(host, tables)
    refs = {"base": {"ref": history.commits[0]}, "head": {"ref": history.commits[-1]}}
    host.run(history.folder, "--set", f"configs={json.dumps(refs)}", "--set", "baseline=base", "--set", "repeat=4")
    return history, host.json("bisect", "--commits", 1, "base", "head", "--answers")


def test_bisect_finds_the_commit_that_changed_an_answer_past_rounding_slowness_and_a_crash(host):
    slow = {**answering(1.2500001), "x": 2}
    tables = [answering(1.25)] * 2 + [slow] * 2 + [{"before": "exit 1"}] + [slow] + [{**answering(1.5), "x": 2}] * 3
    history, result = bisect_answers(host, tables)
    assert history.pairs(result) == [[5, 6]] and result["result"][0]["changes"][0]["verdict"] == "different"
    host.ctl("report", 2, "--output", "report.md")
    assert "changed the answer sum.txt" in (host.root / "report.md").read_text()
    assert len(kept_files(host)) == 2


def test_bisect_finds_the_commit_that_lost_a_score(host):
    history, result = bisect_answers(host, [scoring(160)] * 2 + [scoring(159)] * 2 + [scoring(130)] * 3)
    assert history.pairs(result) == [[3, 4]]


def test_bisect_refuses_answers_that_do_not_differ(host):
    history = History(host, [answering(1)] * 2)
    refs = {"base": {"ref": history.commits[0]}, "head": {"ref": history.commits[-1]}}
    host.run(history.folder, "--set", f"configs={json.dumps(refs)}")
    assert "nothing to follow" in host.refusal("bisect", "--commits", 1, "base", "head", "--answers")


def test_a_retry_of_a_night_leaves_the_accepted_answers_as_they_were(host):
    jobs = [job(f'{RESULT}; cp sum.txt "$SWEEP_ANSWERS"'), job(f"{RESULT}; [ ! -e broken ]", "other")]
    sweep = host.sweep(files={"sum.txt": "1.25"}, jobs=jobs)
    for _ in range(2):
        host.run(sweep)
    sweep.write({"sum.txt": "1.2500001", "broken": ""})
    host.run(sweep, expect=1)
    (sweep / "broken").unlink()
    host.ctl("retry", 3)
    host.wait(3)
    assert verdicts_of(host, 3) == {"sum.txt": "close"}
    sweep.write({"sum.txt": "99.5"})
    assert host.run(sweep)["gate"]["alerts"] == [1]
