"""Real projects, built by their own tools. In each, real timing finds a slowdown in uncommitted work."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.host import SYSTEM_PATH, TRACE, write_files
from support.packages import BACKEND, NETWORK, Repository, make_conda_package, project_files, serve_index

# A change under this counts as none, so that a busy machine raises no alarm; the slowdowns are tenfold.
LENIENT = ["--set", "compare.min_effect=100%"]
TIMING = """import json, os, time, work
start = time.process_time()
work.run()
took = time.process_time() - start
json.dump({"benchmark": "work", "value": took}, open(os.environ["SWEEP_OUTPUT"] + "/r.json", "w"))
"""


def verdicts(host, repo, *words, env):
    host.ctl("ab", "main", *LENIENT, *words, cwd=repo.path, env=env)
    return {row["benchmark"]: row["verdict"] for row in host.json("compare", "last")["comparisons"]}


def require_found(host, repo, edit, *words, env, benchmark):
    """Returns the other benchmarks' verdicts."""
    same = verdicts(host, repo, "--rounds", 6, *words, env=env)
    assert same and not {"regressed", "improved", "missing"} & set(same.values())
    write_files(repo.path, edit)
    found = verdicts(host, repo, *words, env=env)
    assert found.pop(next(name for name in found if benchmark in name)) == "regressed"
    return found


def google_benchmark(name, limit):
    return f"""#include <benchmark/benchmark.h>
#include "limit.h"
static void {name}(benchmark::State& state) {{
  for (auto _ : state) for (int i = 0; i < {limit}; ++i) benchmark::DoNotOptimize(i);
}}
BENCHMARK({name})->MinTime(0.01);
BENCHMARK_MAIN();
"""


CMAKE = """cmake_minimum_required(VERSION 3.16)
project(demo CXX)
include_directories(first second)
foreach(name spin other)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} benchmark pthread)
endforeach()
"""


@pytest.mark.skipif(not Path("/usr/include/benchmark/benchmark.h").exists(), reason="Google Benchmark is not installed")
def test_a_cmake_project_with_google_benchmark_compiles_only_what_changed(host, folder):
    repo = Repository(folder / "repo")
    sources = {"spin.cpp": google_benchmark("spin", "LIMIT"), "other.cpp": google_benchmark("other", 1000)}
    sources["other.cpp"] = sources["other.cpp"].replace('#include "limit.h"', "")
    repo.commit(
        {**sources, "CMakeLists.txt": CMAKE, "second/limit.h": "#define LIMIT 1000\n", "pyproject.toml": "[tool.ruff]"}
    )
    log = folder / "compiled"
    write_files(folder, {"spy/c++": f'#!/bin/sh\necho "$@" >> {log}\nexec /usr/bin/c++ "$@"\n'})
    (folder / "spy/c++").chmod(0o755)
    build = f"echo $SWEEP_CONFIG >> {log}; cmake -B build && cmake --build build"
    # A new header that hides an old one is the edit that a careless cache misses.
    others = require_found(
        host,
        repo,
        {"first/limit.h": "#define LIMIT 10000\n"},
        *["--build", build, "--", "build/spin && build/other"],
        env={"PATH": f"{folder}/spy:{SYSTEM_PATH}"},
        benchmark="spin",
    )
    assert len(others) == 1 and "regressed" not in others.values()
    lines = log.read_text().splitlines()
    assert (lines.count("base"), lines.count("head")) == (1, 2)
    again = [line for line in lines[len(lines) - lines[::-1].index("head") :] if " -c " in line and " -E " not in line]
    assert any("spin.cpp" in line for line in again) and not any("other.cpp" in line for line in again)


EXTENSION = """#include <Python.h>
static PyObject *spin(PyObject *self, PyObject *none) {{ for (volatile int i = 0; i < {}; ++i); Py_RETURN_NONE; }}
static PyMethodDef methods[] = {{{{"spin", spin, METH_NOARGS, ""}}, {{0}}}};
static struct PyModuleDef module = {{PyModuleDef_HEAD_INIT, "_fast", "", -1, methods}};
PyMODINIT_FUNC PyInit__fast(void) {{ return PyModule_Create(&module); }}
"""
SETUP = """from setuptools import Extension, setup
setup(name="work", version="1", packages=["work"], ext_modules=[Extension("work._fast", ["fast.c"])])
"""


@pytest.mark.registry
def test_a_python_project_with_a_c_extension_and_pytest_benchmark(warm_host, folder):
    """pytest and setuptools come from PyPI."""
    repo = Repository(folder / "repo")
    repo.commit(
        {
            "setup.py": SETUP,
            "pytest.ini": "[pytest]\naddopts = --benchmark-max-time=0.01 --benchmark-disable\n",
            "fast.c": EXTENSION.format(10_000),
            "work/__init__.py": "from work._fast import spin\n",
            "conftest.py": "",
            "benchmarks/test_spin.py": "import work\ndef test_spin(benchmark):\n    benchmark(work.spin)\n",
        }
    )
    edit = {"fast.c": EXTENSION.format(200_000)}
    variables = {**NETWORK, "PIP_CONFIG_FILE": os.environ.get("PIP_CONFIG_FILE", "")}
    require_found(warm_host, repo, edit, "--", "pytest", "benchmarks/", env=variables, benchmark="test_spin")


def member(name, count, more=""):
    build = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    return {
        f"{name}/pyproject.toml": f'[project]\nname = "{name}"\nversion = "1.0"\n{more}{build}',
        f"{name}/backend.py": BACKEND.format(name=name, extra=""),
        f"{name}/{name}.py": f"def run():\n    sum(range({count}))\n",
    }


WORKSPACE = """[project]
name = "top"
version = "1"
requires-python = ">=3.8"
dependencies = ["work", "plain==1.0"]
[project.optional-dependencies]
cuda = ["gpu"]
[dependency-groups]
bench = ["harness"]
[tool.uv.workspace]
members = ["work"]
[tool.uv.sources]
work = {{workspace = true}}
gpu = {{index = "cuda"}}
[[tool.uv.index]]
url = "{}"
default = true
[[tool.uv.index]]
name = "cuda"
url = "{}"
explicit = true
"""


@pytest.fixture
def workspace(folder, index, path_with):
    variables = path_with("uv")
    with serve_index(folder / "cuda") as cuda:
        for name in ("plain", "harness", "gpu"):
            index.add(name, "1.0")
        cuda.add("gpu", "1.0", value="from the CUDA index")
        repo = Repository(folder / "repo")
        write_files(repo.path, {"pyproject.toml": WORKSPACE.format(index.url, cuda.url), **member("work", 100_000)})
        subprocess.run(["uv", "lock", "--quiet", "--no-cache"], cwd=repo.path, env=variables, check=True)
        repo.commit({"bench.py": TIMING})
        for name in ("plain", "harness"):
            index.add(name, "2.0")
        yield repo, variables


def test_a_project_without_a_lock_gets_its_extras(warm_host, folder, index):
    index.add("devtool", "3")
    repo = Repository(folder / "repo")
    repo.commit({f"my lib/{name}": text for name, text in project_files("work", "own", dev_extra="devtool").items()})
    env = {"project": {"path": "my lib", "extras": ["dev"]}, "pip_args": ["--index-url", index.url]}
    show = f'python -c "import work, devtool; print(work.VALUE, devtool.VALUE)" {TRACE}'
    sweep = warm_host.sweep(show, env=env, source={"repo": str(repo.path)})
    warm_host.run(sweep)
    assert sweep.lines() == ["own 3"]


def test_a_uv_workspace(warm_host, workspace):
    repo, variables = workspace
    words = ["--", "uv", "run", "python", "-P", "bench.py"]
    require_found(warm_host, repo, member("work", 2_000_000), *words, env=variables, benchmark="work")


def test_a_uv_lock_is_installed_exactly_and_its_wheels_are_shared(host, workspace):
    repo, variables = workspace
    show = "import {0}, os; print({0}.VALUE, os.stat({0}.__file__).st_ino, sep='|')".format
    names = ("plain", "gpu", "harness")
    script = "; ".join(f'(python -c "{show(name)}" 2>/dev/null || echo none) {TRACE}' for name in names)
    entries = {
        "bare": {"project": "."},
        "full": {"project": {"extras": ["cuda"], "groups": ["bench"]}},
        "pinned": {"project": ".", "packages": ["plain==2.0", "harness"]},
        "member": {"project": "work"},
    }
    url = (repo.path / "pyproject.toml").read_text().split('url = "')[1].split('"')[0]
    sweep = host.sweep(script, env={"pip_args": ["--index-url", url]}, source={"repo": str(repo.path)}, entries=entries)
    run = host.run(sweep, env=variables)
    seen = [line.split("|") for line in sweep.lines()]
    assert [line[0] for line in seen] == [
        *["1.0", "none", "none"],
        *["1.0", "from the CUDA index", "1.0"],
        *["2.0", "none", "2.0"],
        *["none", "none", "none"],
    ]
    assert seen[0] == seen[3]
    assert "gpu==1.0" in (sweep / "results/run1/full/full.lock.txt").read_text()
    assert {one["config"]: one["packages"].get("work") for one in run["environments"]}["member"] == "1.0"
    assert "project.extras=cuda" in host.ctl("status", 1).stdout


def test_a_stale_uv_lock_says_so(host, workspace):
    repo, variables = workspace
    manifest = repo.path / "pyproject.toml"
    manifest.write_text(manifest.read_text().replace("plain==1.0", "plain==2.0"))
    text = host.ctl("ab", "main", "--", "true", cwd=repo.path, env=variables, expect=1).stdout
    assert "head (WORKTREE) does not build: uv.lock is stale" in text and "run 'uv lock'" in text
    assert "uv is not on PATH" in host.ctl("ab", "main", "--", "true", cwd=repo.path, expect=1).stdout


def test_a_mirror_of_the_locks_index_is_no_stale_lock_and_groups_can_be_named(host, folder, index, path_with):
    variables = path_with("uv")
    repo = Repository(folder / "repo")
    manifest = '[project]\nname = "app"\nversion = "1"\n[dependency-groups]\nbench = ["dep"]\n'
    write_files(repo.path, {"pyproject.toml": manifest})
    index.add("dep", "1.0")
    subprocess.run(
        ["uv", "lock", "-q", "--no-cache", "--default-index", index.url], cwd=repo.path, env=variables, check=True
    )
    repo.commit({})
    with serve_index(folder / "mirror") as mirror:
        for version in ("1.0", "2.0"):
            mirror.add("dep", version)
        words = ["--rounds", 1, "--dep-group", "bench", "--", "python", "-c", "import dep"]
        host.ctl("ab", "main", *words, cwd=repo.path, env={**variables, "UV_DEFAULT_INDEX": mirror.url})
    assert [one["packages"]["dep"] for one in host.json("status", 1)["environments"]] == ["1.0", "1.0"]


def test_a_project_in_the_sweep_is_installed_again_after_an_edit(host, workspace):
    repo, variables = workspace
    script = f"python -P -c 'import inspect, work; print(inspect.getsource(work).split()[-1])' >> {host.root}/seen"
    sweep = host.sweep(script, env={"project": str(repo.path)})
    host.run(sweep, env=variables)
    write_files(repo.path, {"work/work.py": "def run():\n    pass\n"})
    host.run(sweep, env=variables)
    assert (host.root / "seen").read_text().split() == ["sum(range(100000))", "pass"]


PIXI = """[workspace]
channels = ["{}"]
platforms = ["linux-{}"]
[dependencies]
tool = "1.0.*"
[activation.env]
FROM_PIXI = "yes"
[feature.gpu.dependencies]
cuda = "*"
[environments]
gpu = ["gpu"]
"""


@pytest.fixture
def pixi_project(folder, path_with):
    variables = {**path_with("pixi"), "HOME": str(folder)}
    for name in ("tool", "cuda"):
        make_conda_package(folder / "channel", name, "1.0")
    repo = Repository(folder / "repo")
    platform = "64" if os.uname().machine == "x86_64" else os.uname().machine
    write_files(repo.path, {"pixi.toml": PIXI.format(f"file://{folder}/channel", platform)})
    subprocess.run([shutil.which("pixi"), "lock", "--quiet"], cwd=repo.path, env=variables, check=True)
    shutil.rmtree(repo.path / ".pixi", ignore_errors=True)
    repo.commit({"bench.py": TIMING, "work.py": "def run():\n    sum(range(100_000))\n"})
    make_conda_package(folder / "channel", "tool", "1.0.1")
    return repo, variables


def test_a_pixi_project(host, pixi_project):
    repo, variables = pixi_project
    edit = {"work.py": "def run():\n    sum(range(2_000_000))\n"}
    require_found(host, repo, edit, "--", "tool && pixi run python3 bench.py", env=variables, benchmark="work")


@pytest.mark.parametrize("place", ["checkout", "sweep"])
def test_a_pixi_lock_is_installed_exactly_with_its_environment(host, pixi_project, place):
    repo, variables = pixi_project
    path, source = (".", {"source": {"repo": str(repo.path)}}) if place == "checkout" else (str(repo.path), {})
    entries = {"plain": {"project": path}, "gpu": {"project": {"path": path, "environment": "gpu"}}}
    script = f'echo $(tool | cut -d" " -f1) $FROM_PIXI ${{ACTIVATED:+active}} $(type -P cuda | wc -l) {TRACE}'
    sweep = host.sweep(script, env={}, entries=entries, **source)
    run = host.run(sweep, env=variables)
    assert sweep.lines() == ["1.0 yes active 0", "1.0 yes active 1"] and run["warnings"] == []
    assert not (repo.path / ".pixi").exists()
    assert host.ctl("env", "shell", 1, "gpu", "--", "cuda", env=variables).stdout.startswith("1.0 ")


def test_a_job_that_edits_a_pixi_package_spoils_no_later_run(host, pixi_project):
    repo, variables = pixi_project
    script = f'cat "$CONDA_PREFIX/share/tool.txt" {TRACE}; echo spoilt >> "$CONDA_PREFIX/share/tool.txt"'
    sweep = host.sweep(script, env={"project": "."}, source={"repo": str(repo.path)}, repeat=2)
    host.run(sweep, env=variables)
    assert sweep.lines() == ["as packed"] * 2


def test_a_stale_pixi_lock_says_so(host, pixi_project):
    repo, variables = pixi_project
    manifest = repo.path / "pixi.toml"
    manifest.write_text(manifest.read_text().replace("1.0.*", "1.0.1.*"))
    text = host.ctl("ab", "main", "--", "true", cwd=repo.path, env=variables, expect=1).stdout
    assert "head (WORKTREE) does not build: pixi.lock is stale" in text and "run 'pixi lock'" in text
