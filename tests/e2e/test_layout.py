"""The rules that CMake holds the daemon's folders to."""

import shutil
import subprocess

import pytest

from support.host import REPOSITORY, SYSTEM_PATH, write_files


@pytest.mark.parametrize(
    ("uses", "complaint"),
    [
        ({"a": "b", "b": "c", "c": ""}, None),
        ({"a": "b", "b": "c", "c": "a"}, "in a cycle: a -> b -> c -> a"),
        ({"a": "b", "b": "", "c": ""}, "daemon/a/a.cpp includes a header of c, which is not among the USES of a"),
    ],
)
def test_cmake_refuses_a_cycle_and_an_include_from_a_folder_that_is_not_used(folder, uses, complaint):
    top = f"""
        cmake_minimum_required(VERSION 3.22)
        project(layout NONE)
        set(CMAKE_UNITY_BUILD ON)
        include({REPOSITORY}/cmake/folders.cmake)
        {" ".join(f"sweepd_folder({name} USES {used}){chr(10)}" for name, used in uses.items())}
        sweepd_check_folders()
    """
    write_files(folder, {"CMakeLists.txt": top, "daemon/a/a.cpp": '#include "daemon/c/c.hpp"\n'})
    cmake = shutil.which("cmake", path=SYSTEM_PATH)
    result = subprocess.run([cmake, "-S", folder, "-B", folder / "build"], capture_output=True, text=True)
    assert (result.returncode == 0) == (complaint is None), result.stderr
    assert (complaint or "") in " ".join(result.stderr.split())
