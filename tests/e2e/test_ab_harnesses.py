"""The real harnesses, with no flags for sweepd. They come from PyPI, and Google Benchmark from the system."""

import subprocess
from pathlib import Path

import pytest

from support.host import SYSTEM_PATH, SYSTEM_PYTHON, write_files
from support.packages import NETWORK, Repository

WORK = """def inner():
    for _ in range({}): pass
def run():
    sum(range(1000))
    inner()
"""
SETTINGS = """[pytest]
pythonpath = .
filterwarnings = error
addopts = --benchmark-skip --benchmark-max-time=0.02 -n 2
"""
FILES = {
    "pytest.ini": SETTINGS,
    "benchmarks/test_work.py": "import work\ndef test_work(benchmark):\n    benchmark.pedantic(work.run, rounds=20)\n",
    "benchmarks/__init__.py": "",
    "tests/test_plain.py": "def test_plain():\n    pass\n",
    "suite/__init__.py": "",
    "suite/times.py": "import work\ndef time_work():\n    work.run()\n",
    "asv.conf.json": '{"version": 1, "repo": ".", "environment_type": "virtualenv", "benchmark_dir": "suite"}',
    "Makefile": "bench:\n\tpytest benchmarks\n",
    "tox.ini": "[testenv]\nskip_install = true\nallowlist_externals = pytest\ncommands = pytest benchmarks\n",
}
CODSPEED = "pytest benchmarks -o addopts= -p no:benchmark --codspeed --codspeed-warmup-time 0 --codspeed-max-time 0.05"


def measured(host):
    rows = [row for row in host.json("results", "last") if row["main"]]
    return {row["benchmark"] for row in rows}, {row["config"]: row["value"] for row in rows}


@pytest.mark.registry
def test_python_harnesses_hand_over_their_figures_and_explain_names_the_function(host, folder):
    prefix = folder / "venv"
    subprocess.run([SYSTEM_PYTHON, "-m", "venv", prefix], check=True)
    packages = ["pytest-benchmark", "pytest-codspeed", "pytest-xdist", "asv", "tox"]
    subprocess.run([prefix / "bin/pip", "install", "-q", "--no-compile", *packages], check=True)
    repo = Repository(folder / "repo")
    repo.commit({**FILES, "work.py": WORK.format(1000)})
    write_files(repo.path, {"work.py": WORK.format(200_000)})
    write_files(next(prefix.glob("lib/*/site-packages")), {"work.pth": f"{repo.path}\n"})
    shell = {**NETWORK, "VIRTUAL_ENV": str(prefix), "PATH": f"{prefix}/bin:{SYSTEM_PATH}"}

    def ab(command, rounds=1, **options):
        return host.ctl("ab", "main", "--rounds", rounds, "--", command, cwd=repo.path, env=shell, **options).stdout

    for command in ("make bench", "tox -q", CODSPEED, "asv run -a rounds=1 -a repeat=3 -a warmup_time=0"):
        ab(command)
        (name,), times = measured(host)
        assert name.endswith("_work") and times["head"] > 5 * times["base"], command
    assert "compares its wall time" in ab("pytest tests -n0")
    assert "xdist turns timing off" in ab("pytest benchmarks -n 1 -W ignore", expect=1)

    ab("pytest benchmarks", rounds=4)
    found = host.json("explain", "last", env=shell)
    assert (found["per"], found["causes"][0]["name"]) == ("call", "inner (work.py)")


PROGRAM = """#include <benchmark/benchmark.h>
#include <cstdlib>
int main(int count, char** words) {
  const double time = std::atof(words[2]);
  benchmark::RegisterBenchmark(words[1], [time](benchmark::State& state) {
    for (auto _ : state) state.SetIterationTime(time);
  })->UseManualTime()->Iterations(1);
  benchmark::Initialize(&count, words);
  benchmark::RunSpecifiedBenchmarks();
}
"""


@pytest.mark.skipif(not Path("/usr/include/benchmark/benchmark.h").exists(), reason="Google Benchmark is not installed")
def test_every_program_that_ctest_starts_keeps_its_results(host, folder):
    write_files(folder, {"timed.cpp": PROGRAM})
    subprocess.run(["c++", "timed.cpp", "-o", "timed", "-lbenchmark", "-lpthread"], cwd=folder, check=True)
    repo = Repository(folder / "repo")
    tests = f"add_test(a {folder}/timed parse {{}})\nadd_test(b {folder}/timed render 0.2001)\n".format
    repo.commit({"CTestTestfile.cmake": tests(0.1001)})
    write_files(repo.path, {"CTestTestfile.cmake": tests(0.3001)})
    host.ctl("ab", "main", "--", "ctest", cwd=repo.path)
    rows = host.json("compare", 1)["comparisons"]
    assert [(row["benchmark"].split("/")[0], row["verdict"]) for row in rows] == [
        ("parse", "regressed"),
        ("render", "unchanged"),
    ]
    command = [folder / "timed", "parse", "1", "--benchmark_filter=typo"]
    assert "filter matches no benchmark" in host.ctl("ab", "main", "--", *command, cwd=repo.path, expect=1).stdout
