"""Pass rates beside the summaries of the real pytest, its plugins and CTest."""

import re
import subprocess
import sys

import pytest

from support.host import SYSTEM_PATH, write_files

TESTS = {
    "test_exit.py": "import pytest\ndef test_a(): pass\ndef test_b(): assert 0\ndef test_c(): pytest.exit('enough')\n",
    "test_reruns.py": """
tries = []
def test_steady(): pass
def test_flaky():
    tries.append(1)
    assert len(tries) > 2
def test_bad(): assert 0
""",
    "test_teardown.py": """
import pytest
@pytest.fixture
def leaky():
    yield
    raise OSError
def test_passes(leaky): pass
def test_fails(leaky): assert 0
@pytest.mark.xfail
def test_known(): assert 0
""",
    "test_subtests.py": """
def test_sound(subtests):
    for n in range(3):
        with subtests.test(n=n): pass
def test_half(subtests):
    for n in range(4):
        with subtests.test(n=n): assert n < 2
""",
    "test_gpu.py": "import cuda_extension\n",
}
CMAKE = """
cmake_minimum_required(VERSION 3.22)
project(tests NONE)
enable_testing()
foreach(name passes needs_file needs_fixture disabled)
  add_test(NAME ${name} COMMAND true)
endforeach()
add_test(NAME fails COMMAND false)
add_test(NAME skips COMMAND false)
add_test(NAME not_built COMMAND not_built)
set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 1)
set_tests_properties(disabled PROPERTIES DISABLED 1)
set_tests_properties(needs_file PROPERTIES REQUIRED_FILES absent)
set_tests_properties(fails PROPERTIES FIXTURES_SETUP data)
set_tests_properties(needs_fixture PROPERTIES FIXTURES_REQUIRED data)
"""


def counts_in(host, report):
    found = {row["metric"]: row["value"] for row in host.json("results", host.json("import", report)["id"])}
    return found["total_pass"], found["total_fail"]


def output_of(folder, *command):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, env={"PATH": SYSTEM_PATH}).stdout


@pytest.mark.parametrize(
    ("arguments", "by_test"),
    [
        ("test_reruns.py --reruns 2", None),
        ("test_teardown.py", None),
        ("test_exit.py", None),
        ("test_reruns.py test_gpu.py --continue-on-collection-errors", None),
        ("test_reruns.py test_gpu.py", None),
        ("test_subtests.py", (1, 1)),  # The JSON report does not hold subtests.
    ],
)
def test_both_of_pytests_reports_agree_with_its_summary(host, folder, arguments, by_test):
    write_files(folder, TESTS)
    reports = ["--junitxml=r.xml", "--json-report", "--json-report-file=r.json"]
    summary = output_of(folder, sys.executable, "-m", "pytest", "-q", *reports, *arguments.split()).splitlines()[-1]
    said = tuple(
        sum(map(int, re.findall(rf"(\d+) (?:{words})", summary))) for words in ("(?:subtests )?passed", "failed|error")
    )
    assert said[1] > 0, summary
    assert (counts_in(host, folder / "r.xml"), counts_in(host, folder / "r.json")) == (said, by_test or said)


def test_what_ctest_could_not_start_has_failed(host, folder):
    write_files(folder, {"CMakeLists.txt": CMAKE})
    output_of(folder, "cmake", "-B", "build")
    assert "4 tests failed out of 6" in output_of(folder / "build", "ctest", "--output-junit", "r.xml")
    assert counts_in(host, folder / "build/r.xml") == (1, 4)
