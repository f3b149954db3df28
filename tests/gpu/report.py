"""A pytest plug-in that keeps the checks within their time, and writes their report."""

import os
import platform
import signal
import subprocess
import time
from pathlib import Path

import pytest

# In seconds. What is left of eight minutes is for clearing up.
LIMIT_OF_ALL = 420
LIMIT_OF_ONE = 240  # That of `explain` starts PyTorch ten times.
LIMIT_OF_CLEARING = 30


def describe_cards():
    query = ["nvidia-smi", "--query-gpu=index,name,driver_version,persistence_mode,mig.mode.current", "--format=csv"]
    try:
        return subprocess.run(query, capture_output=True, text=True, timeout=30).stdout.strip()
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"nvidia-smi: {error}"


class Report:
    def __init__(self, file):
        self.file = Path(file)
        self.start = time.monotonic()
        self.cards = describe_cards()
        self.rows = {}
        self.failures = []

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self):
        return (yield from self.within(self.time_for_one()))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self):
        return (yield from self.within(self.time_for_one()))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self):
        return (yield from self.within(LIMIT_OF_CLEARING))

    def time_for_one(self):
        return max(0.001, min(LIMIT_OF_ONE, self.start + LIMIT_OF_ALL - time.monotonic()))

    def within(self, left):
        signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"no result within {left:.0f} s"))
        signal.setitimer(signal.ITIMER_REAL, left)
        try:
            return (yield)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)

    def pytest_runtest_logreport(self, report):
        if report.passed and report.when != "call":
            return
        notes = [str(value) for _, value in report.user_properties]
        if report.skipped:
            notes = [report.longrepr[2].removeprefix("Skipped: ")]
        if report.failed:
            notes = [" ".join(report.longrepr.reprcrash.message.split())[:300]]
            self.failures.append(f"{report.nodeid}\n{report.longreprtext}\n{report.capstdout}")
        check = report.head_line.removeprefix("test_").replace("_", " ")
        self.rows[check] = (report.outcome, f"{report.duration:3.0f} s", "".join(f"\n{'':15}{note}" for note in notes))
        self.write()

    def write(self):
        outcomes = [outcome for outcome, *_ in self.rows.values()]
        counts = ", ".join(f"{outcomes.count(kind)} {kind}" for kind in ("passed", "failed", "skipped"))
        lines = [
            f"{counts}, in {time.monotonic() - self.start:.0f} s",
            f"Linux {platform.release()} on {platform.machine()}, as user {os.geteuid()}",
            self.cards,
            "",
            *(f"{outcome:7} {took}  {check}{notes}" for check, (outcome, took, notes) in self.rows.items()),
        ]
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_text("\n".join(lines) + "\n")
        details = self.file.with_name("gpu-failures.txt")
        details.unlink(missing_ok=True)
        if self.failures:
            details.write_text("\n\n".join(self.failures))

    def pytest_terminal_summary(self, terminalreporter):
        self.write()
        terminalreporter.write_line(f"{self.file.read_text()}\nThe report is in {self.file}")
