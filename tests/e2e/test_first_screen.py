"""The terminal and the pages lead with the answer, and fit the screen."""

import contextlib
import fcntl
import os
import pty
import re
import shlex
import struct
import termios
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support import scenes
from support.browser import run_dashboard, visit
from support.goals import measuring
from support.host import PATIENCE, RESULT, job
from support.measuring import write_launches
from support.nightly import Nightly

expect.set_options(timeout=PATIENCE * 1000)
PAINT = re.compile(r"\x1b\[[\d;]+m")


def on_terminal(host, *command, columns=80, **variables):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    client = host.spawn(*command, stdout=terminal, env={"TERM": "xterm", **variables})
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):
        while piece := os.read(screen, 65536):
            shown += piece
    os.close(screen)
    client.communicate()
    return shown.decode().replace("\r\n", "\n")


@pytest.mark.parametrize("scene", scenes.SCENES, ids=lambda scene: scene.__name__)
def test_the_summary_and_the_published_report_open_with_the_answer(host, browser, scene):
    run, answer = scene(host), scenes.SCENES[scene]
    for command in ("status", "compare"):
        lines = host.ctl(command, run["id"]).stdout.splitlines()
        assert lines[0].startswith(answer) and lines[-1].startswith("'sweepctl ") and max(map(len, lines)) <= 120
        for columns in (80, 50):
            lines = on_terminal(host, command, run["id"], columns=columns, NO_COLOR="1").splitlines()
            assert [line for line in lines if len(line) > columns and not line.lstrip().startswith("/")] == []

    with visit(browser, Path(run["published"], "report.html").as_uri()) as page:
        assert page.inner_text("h1").startswith(answer)
        for width, height in ((1440, 900), (400, 800)):
            page.set_viewport_size({"width": width, "height": height})
            page.wait_for_function(f"() => document.documentElement.scrollWidth <= {width}")
            mark = page.locator("figure :is(.dot, .mark .point, td.winner)").first.bounding_box()
            assert mark["y"] + mark["height"] < height and mark["x"] + mark["width"] < width


def test_colour_marks_verdicts_on_a_terminal_unless_it_is_refused(host):
    scenes.regression(host)
    coloured = on_terminal(host, "compare", 1)
    assert coloured.startswith("\x1b[1;31mFailed:\x1b[0m") and "\x1b[1;32mimproved\x1b[0m" in coloured
    plain = PAINT.sub("", coloured)
    assert on_terminal(host, "compare", 1, NO_COLOR="1") == on_terminal(host, "compare", 1, TERM="dumb") == plain
    assert "\x1b" not in on_terminal(host, "compare", 1, "--json") + host.ctl("compare", 1).stdout


def test_the_next_command_works(host):
    def follow(*command):
        words = shlex.split(host.ctl(*command, expect=None).stdout.splitlines()[-1].split("'")[1])[1:]
        host.ctl(*words)
        return words[0:1] + [word for word in words if word.startswith("--")]

    cells = measuring('give("time", a * noise())', matrix={"a": [1, 2]})
    assert follow("run", host.sweep(jobs=[cells])) == ["compare", "--along"]
    assert follow("run", host.sweep("false")) == ["logs"]
    assert follow("status", scenes.passing(host)["id"]) == ["compare"]
    assert follow("compare", "last") == ["report"]
    nightly = Nightly(host, repeat=4)
    nightly.change(x=2)
    night = nightly.night(expect=3)
    assert follow("compare", night["id"] - 1, night["id"]) == ["compare", "--write-bisection"]
    assert follow("run", nightly.folder) == ["alerts"]
    assert follow("alerts") == ["ack"]


def test_a_young_sweep_says_when_judging_starts(host):
    nightly = Nightly(host, quiet=2)
    assert "judging starts at the fourth run" in nightly.night()["gate"]["summary"]
    assert host.ctl("status", "last").stdout.startswith("No baseline: ")
    assert nightly.night()["gate"]["state"] == "passed"


def test_the_doctor_is_suggested_only_if_the_noise_may_be_the_hosts(host):
    shared = 'factor = noise(0.15)\nfor at in range(4): give("time", factor * noise(0.001), benchmark=f"b{at}")'
    scenes.compared(host, shared)
    scenes.undecided(host)
    commands = [host.json("compare", run)["next_steps"][-1]["command"] for run in (1, 2)]
    assert commands == ["sweepctl doctor", "sweepctl report 2 -o report.html"]


def test_a_night_that_its_level_has_settled_keeps_no_doubt_about_its_timer(host):
    rows = host.json("compare", scenes.confirmed_alert(host)["id"])["comparisons"]
    assert [row["notes"] for row in rows if row["verdict"] == "unchanged"] == [[], []]


def test_a_row_is_open_although_the_most_doubtful_one_is_far_down(host, browser):
    code = """
for at in range(60):
    give("time", (1.01 if config == "head" else 1) * noise(0.02), benchmark=f"steady{at}")
give("time", [0.4, 0.5, 0.8, 0.9, 1.8, 2][int(round_) % 6] if config == "head" else noise(0.02), benchmark="wild")"""
    run = scenes.compared(host, code)
    with visit(browser, Path(run["published"], "report.html").as_uri()) as page:
        assert page.locator("figure .what").first.inner_text() == "wild"
        assert "wild" not in page.locator("td.name button").all_inner_texts()
        assert page.locator("td.name button[aria-expanded=true]").count() == 1


def test_a_failure_that_many_share_is_told_once(host, browser):
    failing = job(f'{RESULT}; echo "worker $$000 ran out of memory"; false', matrix={"n": [1, 2, 3]})
    run = host.run(host.sweep(jobs=[failing], configs="ab"), expect=1)
    with visit(browser, Path(run["published"], "report.html").as_uri()) as page:
        expect(page.locator("summary", has_text="out of memory")).to_have_text(re.compile(" and 5 more: exit 1"))
    assert host.ctl("run", host.sweep("echo boom; false", "abc"), expect=1).stdout.count("\nNote: exit 1: boom\n") == 1


def test_any_metric_can_be_chosen_and_has_the_verdicts_of_compare(host, browser):
    run = scenes.serving_cells(host)
    rows = host.json("compare", 1, "--metric", "p99_itl_ms", "--all")["comparisons"]
    with visit(browser, Path(run["published"], "report.html").as_uri()) as page:
        first = page.locator(".curves figure").first
        assert "llama70B" in first.inner_text() and "logarithmic" in first.locator(".legend").inner_text()
        assert set(first.locator(".labels text").all_text_contents()) >= {"1", "4", "16", "inf"}
        colours = page.locator('.series[data-label="head"]').evaluate_all(
            "all => all.map(one => getComputedStyle(one).color)"
        )
        assert len(colours) > 4 and len(set(colours)) == 1
        page.get_by_label("Metric").select_option("p99_itl_ms")
        page.reload()
        expect(page.locator("td.verdict .state")).to_have_count(13)
        shown = [text.split()[-1] for text in page.locator("td.verdict .state").all_inner_texts()]
        assert sorted(shown) == sorted(row["verdict"] for row in rows)
        assert all("p99_itl_ms" in text for text in page.locator(".curves figcaption").all_inner_texts())


def test_a_metric_that_a_page_has_no_room_for_comes_from_the_dashboard_or_a_command(host, browser):
    folder = write_launches(host.root / "in", 1, 1)
    lines = (f'{{"benchmark": "b{n}", "metric": "spare", "value": 1, "main": false}}\n' for n in range(31_000))
    with (folder / "0.jsonl").open("a") as file:
        file.writelines(lines)
    host.run(host.sweep(jobs=[job(f'cp {folder}/0.jsonl "$SWEEP_OUTPUT"', metrics={"spare": {"main": False}})]))
    with visit(browser, (host.root / "sweep1/results/run1/report.html").as_uri() + "#metric=spare") as page:
        expect(page.locator("p.notice code")).to_have_text("sweepctl report 1 --metric 'spare' -o report.html")
    with run_dashboard(host) as url, visit(browser, f"{url}runs/1#metric=spare", url) as page:
        expect(page.get_by_text("50 of 31000 shown")).to_be_visible()


def test_the_dashboard_shows_what_each_run_found_and_can_be_filtered(host, browser):
    for scene in (scenes.regression, scenes.passing, scenes.undecided, scenes.different_answers):
        scene(host)
    with run_dashboard(host) as url, visit(browser, url, url) as page:
        past = page.locator("section", has_text="Past runs").locator("tbody tr:visible")
        found = past.locator(".finding .state")
        expect(found).to_have_text(["✕ different answers", "? undecided", "✓ passed", "✕ regression"])
        assert past.locator('[data-label="State"] .faint').all_inner_texts() == ["● succeeded"] * 4
        page.get_by_label("found").select_option("failed")
        expect(found).to_have_text(["✕ different answers", "✕ regression"])
        page.get_by_role("searchbox").fill("SWEEP1")
        page.reload()
        expect(found).to_have_text(["✕ regression"])


def test_a_sweeps_page_draws_several_series_with_their_usual_range_and_links_its_commits(host, browser):
    commit = scenes.confirmed_alert(host)["environments"][0]["commit"]
    with run_dashboard(host) as url, visit(browser, f"{url}sweeps/1", url) as page:
        expect(page.locator(".plot .band")).to_have_count(3)
        assert page.locator("figcaption").first.inner_text().startswith("bench decode time")
        expect(page.locator(".finding .state").first).to_have_text("✕ regression")
        page.get_by_role("link", name=commit[:12]).click()
        expect(page.locator("h1")).to_contain_text("decode regressed")
