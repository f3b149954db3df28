import contextlib
import csv
import http.client
import json
import select
import shutil
import socket
import subprocess
import urllib.parse
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.browser import POINTS, run_dashboard, visit
from support.history import History, stepping
from support.host import BLOCK, PATIENCE, RESULT
from support.measuring import write_launches
from support.nightly import Nightly

expect.set_options(timeout=PATIENCE * 1000)
HOSTILE = "</script><b>x"
BEFORE = {"steady": 0.00131, HOSTILE: 2e-6, "=1+1": 3, "gain": 0.5}
AFTER = {**BEFORE, HOSTILE: 3e-6, "=1+1": 3.3, "gain": 0.4}


def results(table):
    return "".join(json.dumps({"benchmark": name, "value": value}) + "\n" for name, value in table.items())


def two_configs(host, run="", **settings):
    files = {"a.out": results(BEFORE), "b.out": results(AFTER)}
    return host.sweep(f'cp $SWEEP_CONFIG.out "$SWEEP_OUTPUT/r.jsonl"; {run}', "ab", files, repeat=5, **settings)


def names(page):
    return page.locator("td.name button").all_text_contents()


def is_drawn(page, charts):
    return [points > 2 for points in page.evaluate(POINTS)] == [True] * charts


def fetch(url, path="/", method="GET", **headers):
    connection = http.client.HTTPConnection(urllib.parse.urlsplit(url).netloc)
    connection.request(method, path, headers=headers)
    reply = connection.getresponse()
    return reply.status, reply.read().decode()


@pytest.fixture(params=["report", "dashboard"])
def open_run(request, host, browser):
    """Runs a sweep, and gives its page."""
    run = host.run(two_configs(host, score={"method": "geomean"}))
    if request.param == "report":
        with visit(browser, Path(run["published"], "report.html").as_uri()) as page:
            yield page
    else:
        with run_dashboard(host) as url, visit(browser, f"{url}runs/1", url) as page:
            yield page


def test_the_answer_comes_first_and_search_and_sort_work_and_are_in_the_link(open_run):
    page = open_run
    expect(page.locator("h1")).to_have_text(f"Failed: {HOSTILE} regressed against a (+50.0%), and 1 more regressed.")
    assert "succeeded" in page.inner_text("header") and "has not ended" not in page.inner_text("main")
    assert names(page) == [HOSTILE, "=1+1", "gain", "steady"] and page.locator("main b", has_text="x").count() == 0
    assert is_drawn(page, 1) and page.locator("table .interval .bar").count() == 4
    assert all(text in page.inner_text("main") for text in ("1.31 ms", "3.00 µs", "geomean"))
    page.get_by_role("button", name="Value").press("Enter")
    assert names(page) == ["=1+1", "gain", "steady", HOSTILE]
    page.get_by_role("searchbox").fill("REGRESSED")
    page.reload()
    expect(page.locator("td.name button")).to_have_text(["=1+1", HOSTILE])
    with page.expect_download() as saved:
        page.get_by_text("Save as CSV").click()
    rows = csv.DictReader(Path(saved.value.path()).read_text("utf-8-sig").splitlines())
    assert [(row["benchmark"], row["ratio"]) for row in rows] == [("'=1+1", "1.1"), (HOSTILE, "1.5")]
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.wait_for_function("() => document.documentElement.scrollWidth <= 360")


def test_failures_disturbances_and_the_gpu_are_shown(rig, machine, browser):
    machine.set(0, under_load={"clocks_event_reasons.active": "0x40"})
    noisy = r"printf '\e[31m<i>early\n```\nlate'; false"
    run = f"case $SWEEP_CONFIG in hot) {machine.load};; bad) {noisy};; esac; {RESULT}"
    settings = {"machine": {"gpus": [0], "reruns": 1, "monitor": "100ms"}, "hooks": machine.hooks}
    rig.run(rig.sweep(run, ["a", "bad", "hot"], **settings), expect=1)
    for name in ("r.html", "r.md"):
        rig.ctl("report", 1, "-o", name)
    with visit(browser, (rig.root / "r.html").as_uri()) as page:
        expect(page.locator("h1")).to_contain_text("x is missing from bad. 2 of 3 tasks did not succeed.")
        assert page.inner_text("details[open] pre") == "<i>early\n```\nlate"
        assert page.locator("summary", has_text="thermal").count() == 2
        assert {"GPU clocks", "GPU power", "GPU temperature"} <= set(page.locator("figcaption").all_text_contents())
    markdown = (rig.root / "r.md").read_text()
    assert markdown.startswith("**Failed: x is missing") and "\n    <i>early\n    ```\n    late\n" in markdown


def test_one_config_is_compared_with_its_last_run_and_has_a_history(host, browser):
    sweep = host.sweep("""echo "{\\"benchmark\\": \\"x\\", \\"value\\": $V}" > "$SWEEP_OUTPUT/r.json\"""")
    for value in [1] * 5 + [2] * 4:
        host.run(sweep, "--var", f"V={value}")
    with visit(browser, (sweep / "results/run1/report.html").as_uri()) as page:
        expect(page.locator("h1")).to_contain_text("nothing to compare with")
    with visit(browser, (sweep / "results/run9/report.html").as_uri()) as page:
        expect(page.locator("h1")).to_contain_text("run 8")
        # A launch of each side; then the nine runs, and the mark on the step.
        assert page.evaluate(POINTS) == [2, 10] and "2.00× at run 6" in page.inner_text("main")
    host.ctl("report", 2, 9, "-o", "r.md")
    assert "run 2" in (host.root / "r.md").read_text().partition("\n")[0]
    assert "a folder that exists" in host.refusal("report", 1, "-o", "absent/r.html")


def test_a_night_s_page_keeps_the_level_apart_from_the_last_run(host, browser):
    nightly = Nightly(host, table={"x": 1})
    nightly.change(x=2)
    first, second = nightly.night(expect=3), nightly.night(expect=3)
    with visit(browser, Path(second["published"], "report.html").as_uri()) as page:
        expect(page.locator("td[data-label=Baseline]")).to_have_text("1.00 s")
        text = page.inner_text("main")
        assert "The baseline is each benchmark's level" in text and "Identical configs" not in text
        assert f"run {first['id']}: 2.00 s" in text and f"What differed from run {first['id']}" in text


def test_the_answer_names_a_failed_baseline_a_failed_hook_and_a_cancel(host):
    def markdown():
        host.ctl("report", "last", "-o", "r.md")
        return (host.root / "r.md").read_text()

    host.run(two_configs(host, "[ $SWEEP_CONFIG = b ]"), expect=1)
    assert markdown().startswith("**Undecided: steady was not judged (the baseline has no valid samples of it; ")
    assert "'sweepctl logs 1'" in markdown()
    host.run(host.sweep(hooks={"setup": "echo '  first'; echo last; false"}), expect=1)
    assert "The run failed: setup hook: exit 1: last**" in markdown() and "\n      first\n    last\n" in markdown()
    host.ctl("pause")
    host.ctl("cancel", host.submit(host.sweep()))
    assert markdown().startswith("**There are no results. It was cancelled after 0 of 1 task.")


def test_a_link_to_a_row_far_down_draws_only_that_one_more(host, browser):
    host.ctl("import", write_launches(host.root / "in", 1, 500))
    host.ctl("report", 1, "-o", "r.html")
    with visit(browser, (host.root / "r.html").as_uri() + "#open=400") as page:
        assert names(page)[0] == "suite/model_400" and len(names(page)) == 51 and page.evaluate(POINTS) == [1]


def test_a_bisection_shows_its_commits_and_the_culprit(host, browser):
    history = History(host, stepping(1, 1.2))
    history.bisect()
    with visit(browser, (history.folder / "run1/report.html").as_uri()) as page:
        expect(page.locator("h1")).to_have_text(f'Commit {history.commits[4][:12]} ("Change") made x worse (+20.0%).')
        assert "1.20 s" in page.locator("tr", has_text="◇ culprit").inner_text() and page.evaluate(POINTS)[0] > 2


def test_the_dashboard_follows_the_queue_and_a_log_to_the_end(host, browser):
    with run_dashboard(host, token=True) as url, visit(browser, url, url.partition("?")[0]) as page:
        assert "token" not in page.url
        expect(page.locator("main")).to_contain_text("There are no runs yet")
        sweep = host.sweep(f"echo '<b>é'; {BLOCK}; echo next; until [ -e end ]; do sleep 0.02; done; {RESULT}")
        host.submit(sweep)
        expect(page.locator("h1")).to_have_text("Run 1 of sweep1 is running.")
        page.get_by_role("link", name="Run 1").first.click()
        expect(page.locator("pre.log")).to_contain_text("<b>é")
        sweep.release()
        expect(page.locator("pre.log")).to_contain_text("<b>é\nnext")
        sweep.write({"end": ""})
        expect(page.locator("header")).to_contain_text("succeeded")
        page.get_by_text("Show the log").click()
        expect(page.locator("pre.log")).to_contain_text("<b>é\nnext")


def test_the_dashboard_needs_a_token_that_lasts(host):
    with run_dashboard(host, token=True) as url:
        token = url.partition("?token=")[2]
        for path in ("/", "/runs/1", "/metrics", "/api/runs", "/api/runs/1/logs", "/nothing", f"/?token={token[:-1]}"):
            assert fetch(url, path)[0] == 401
        assert fetch(url, "/metrics", Authorization="Bearer " + token[::-1])[0] == 401
        assert fetch(url, "/metrics", Authorization="Bearer " + token)[0] == 200
    host.restart()
    with run_dashboard(host, token=True) as url:
        assert fetch(url, f"/api/runs?token={token}")[0] == 200
    assert (host.state / "dashboard-token").stat().st_mode & 0o077 == 0


def test_silent_connections_do_not_stall_the_dashboard(host):
    with run_dashboard(host) as url, contextlib.ExitStack() as stack:
        address = urllib.parse.urlsplit(url)
        idle = [stack.enter_context(socket.create_connection((address.hostname, address.port))) for _ in range(100)]
        for connection in idle[::2]:
            connection.sendall(b"GET /api/status HTTP/1.1\r\n")
        assert fetch(url, "/api/status")[0] == 200
        assert select.select(idle, [], [], 0)[0] == [], "it answered only once it had dropped others"


def test_the_dashboard_is_read_only_and_checks_the_host_header(host):
    with run_dashboard(host, "--allow-host", "Bench.example") as url:
        hosts = ["localhost:1", "[::1]:1", "bench.example:80", "other.example", "localhost.other.example", ""]
        assert [fetch(url, "/api/status", Host=name)[0] for name in hosts] == [200] * 3 + [403] * 3
        assert fetch(url, "/api/status", "POST")[0] == 405 and fetch(url, "/api/cancel")[0] == 404
        assert fetch(url, "/api/runs/9/report") == (404, host.json("status", 9, expect=2)["error"])
        assert "may be in use" in host.ctl("dashboard", "--listen", urllib.parse.urlsplit(url).netloc, expect=1).stderr
        host.kill()
        assert fetch(url, "/metrics")[0] == 503
        host.start()
        assert fetch(url, "/metrics")[0] == 200
    assert "--listen must be" in host.refusal("dashboard", "--listen", "nowhere")


def test_metrics_count_what_happened(host):
    sweep = host.sweep("[ $SWEEP_CONFIG = a ]", "ab", env={"backend": "none", "install": "true"})
    for _ in range(2):
        host.run(sweep, expect=1)
    host.ctl("pause")
    host.submit(sweep)
    host.ctl("metrics", "-o", "sweepd.prom")
    lines = (host.root / "sweepd.prom").read_text().splitlines()
    found = {name[len("sweepd_") :]: int(value) for name, value in (line.split() for line in lines if line[0] != "#")}
    wanted = {"queue_depth": 1, 'queue_held{reason="paused"}': 1, 'queue_held{reason="other"}': 0, "outbox_backlog": 0}
    assert found.items() >= {**wanted, 'attempts_total{outcome="failed"}': 2, 'tasks{state="queued"}': 2}.items()
    assert found['environment_lookups_total{outcome="hit"}'] >= 2 and found['environment_lookups_total{outcome="miss"}']
    assert found["disk_free_bytes"] > found["database_size_bytes"] > 0


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")
def test_promtool_accepts_the_metrics(host):
    with run_dashboard(host) as url:
        for text in (fetch(url, "/metrics")[1], host.ctl("metrics").stdout):
            assert "sweepd_queue_depth 0\n" in text
            subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)
