"""Which runs are on a line, in what order, and how its history is shown."""

import csv
import io
import json

import pytest
import yaml

from support.browser import POINTS, run_dashboard, visit
from support.nightly import Nightly, settled_alerts
from support.services import DIRECT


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
        assert page.get_by_role("table").get_by_role("link", name="Run").all_inner_texts() == ["Run 3", "Run 2"]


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
        {**row, "run": run["id"], "date": run["submitted_at"], "commit": run["commit"], "vars.BETTER": "lower"}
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
        assert page.locator("select").input_value() == "bench y time" and page.evaluate(POINTS)[0] > 2
        page.locator("select").select_option("bench x time")
        page.locator("figcaption", has_text="bench x time").wait_for()
        assert nightly.commits[-1][:12] in page.inner_text("main")
        page.get_by_role("link", name="Run 5").first.click()
        page.get_by_text("Alert 1 is confirmed, since run 5: y time +50.0%.").wait_for()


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
