"""Debian's Chromium, headless."""

import contextlib
import json
import shutil

from playwright.sync_api import sync_playwright

# How many points each chart has drawn within its bounds.
POINTS = """() => [...document.querySelectorAll(".plot")].map(plot => {
    const box = plot.getBoundingClientRect();
    return [...plot.querySelectorAll(".point")].map(point => point.getBoundingClientRect())
        .filter(({x, y, width}) => width > 0 && x > box.left && x < box.right && y > box.top && y < box.bottom).length
})"""


@contextlib.contextmanager
def run_chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--no-proxy-server"])
        yield browser
        browser.close()


@contextlib.contextmanager
def visit(browser, url, origin=None, **options):
    """Fails on an error in the console, and on a request for anything but the page and what is under `origin`."""
    page = browser.new_page(**options)
    problems = []
    page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error.stack))
    allowed = origin or url.partition("#")[0]
    page.on("request", lambda request: request.url.startswith(allowed) or problems.append(request.url))
    try:
        page.goto(url)
        yield page
    finally:
        page.close()
        assert problems == []


@contextlib.contextmanager
def run_dashboard(host, *options, token=False):
    """Without `token`, its URL is one that paths can be added to."""
    options += () if token else ("--no-token",)
    server = host.spawn("dashboard", "--listen", "127.0.0.1:0", "--json", *options)
    try:
        yield json.loads(server.stdout.readline())["url"]
    finally:
        server.terminate()
        server.communicate()
