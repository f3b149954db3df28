"""A pytest plugin that gets a job's figures out of pytest-benchmark and pytest-codspeed."""

from __future__ import annotations

import os
import sys
import time
from typing import Any

import pytest

FOLDER = os.environ["SWEEPD_PYTEST_OUTPUT"]
WANTED = os.environ.get("SWEEPD_BENCHMARKS", "").splitlines()
# A profile of one second has too few samples.
SECONDS_OF_PROFILE = 4

# A pytest that this one starts may not find this module. If it does, it is given the plugin again.
os.environ["PYTEST_PLUGINS"] = os.environ.get("PYTEST_PLUGINS", "").replace("sweepd_pytest", "").lstrip(",")
asking: list[str] = []


def is_typed(*options: str) -> bool:
    """What the user has typed stands, unlike a project's settings for its ordinary test runs."""
    return any(word.partition("=")[0] in options for word in sys.argv[1:])


def is_run_of_benchmarks(option: Any) -> bool:
    named = " ".join([*option.file_or_dir, option.keyword or "", option.markexpr or ""]).lower()
    return "bench" in named or getattr(option, "benchmark_only", False) or getattr(option, "codspeed", False)


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Any:
    option = config.option
    if hasattr(option, "benchmark_skip") and not getattr(option, "codspeed", False):
        option.benchmark_skip = is_typed("--benchmark-skip")
        option.benchmark_enable = option.benchmark_enable or not is_typed("--benchmark-disable")
    if hasattr(option, "codspeed_max_time") and "SWEEPD_PROFILED" in os.environ:
        option.codspeed_max_time = max(option.codspeed_max_time or 0, SECONDS_OF_PROFILE)
    # Neither harness measures in xdist's workers.
    has_typed_workers = is_typed("--numprocesses") or any(word.startswith("-n") for word in sys.argv[1:])
    if getattr(option, "numprocesses", None) and not has_typed_workers and is_run_of_benchmarks(option):
        option.numprocesses = 0
        option.dist = "no"
    yield


def name_in_file(name: str) -> str:
    """The harnesses start a test's path at different folders."""
    file, _, test = name.partition("::")
    return f"{os.path.basename(file)}::{test}"


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[Any]) -> None:
    wanted = set(map(name_in_file, WANTED))
    if wanted and wanted <= {name_in_file(item.nodeid) for item in items}:
        items[:] = [item for item in items if name_in_file(item.nodeid) in wanted]
    fixtures = {"benchmark", "codspeed_benchmark"}
    asking.extend(item.nodeid for item in items if fixtures & set(getattr(item, "fixturenames", ())))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: Any) -> None:
    """Under a profiler the whole test is repeated, since it may fix its own rounds, and may need its set-up."""
    if "SWEEPD_PROFILED" not in os.environ or asking != [item.nodeid] or getattr(item.config.option, "codspeed", False):
        return
    from _pytest.runner import runtestprotocol

    end = time.monotonic() + SECONDS_OF_PROFILE
    while time.monotonic() < end:
        if not all(report.passed for report in runtestprotocol(item, log=False, nextitem=item.parent)):
            break
    getattr(getattr(item.config, "_benchmarksession", None), "benchmarks", []).clear()


def pytest_fixture_setup(fixturedef: Any, request: Any) -> None:
    """A test may ask for it as it runs."""
    if fixturedef.argname == "benchmark" and not asking:
        asking.append(request.node.nodeid)


def save(benchmarks: list[Any]) -> None:
    from pytest_benchmark.utils import safe_dumps

    record = {"machine_info": {}, "benchmarks": [one.as_dict(include_data=False) for one in benchmarks]}
    with open(f"{FOLDER}/pytest-benchmark-{len(os.listdir(FOLDER))}.json", "w", encoding="utf-8") as file:
        file.write(safe_dumps(record))


def is_saved_by_the_command(option: Any) -> bool:
    target = getattr(option, "benchmark_json", None)
    path = target.name if target and hasattr(target, "write") else target or ""
    return bool(path) and os.path.realpath(path).startswith(os.path.realpath(FOLDER) + "/")


def why_no_figures(config: Any) -> str:
    if "PYTEST_XDIST_WORKER" in os.environ:
        return "xdist turns timing off; add -n 0"
    if hasattr(config.option, "codspeed") and not hasattr(config, "_benchmarksession"):
        return "pytest-codspeed times nothing without --codspeed; add that"
    return "each was skipped, or never called the fixture"


def pytest_sessionfinish(session: Any) -> None:
    config = session.config
    timed = [one for one in getattr(getattr(config, "_benchmarksession", None), "benchmarks", ()) if one]
    if timed and not is_saved_by_the_command(config.option):
        save(timed)
    is_codspeeds = getattr(config.option, "codspeed", False) and "PYTEST_XDIST_WORKER" not in os.environ
    is_untimed_by_choice = is_typed("--benchmark-disable", "--benchmark-skip", "--collect-only", "--co")
    has_harness = hasattr(config, "_benchmarksession") or hasattr(config.option, "codspeed")
    if asking and has_harness and not (timed or is_codspeeds or is_untimed_by_choice):
        with open(f"{FOLDER}/.harness-problem", "w", encoding="utf-8") as file:
            file.write(f"tests such as {asking[0]} ask for a benchmark, and none was timed: {why_no_figures(config)}")
