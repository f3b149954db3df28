"""What `cmake --install` produces."""

import shutil
import subprocess

import pytest

from support.host import BUILD


def output_of(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    result = subprocess.run(command, text=True, capture_output=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


@pytest.fixture
def prefix(folder):
    output_of("cmake", "--install", BUILD, "--prefix", folder / "prefix")
    return folder / "prefix"


def test_an_installation_runs_a_sweep_and_a_second_keeps_the_host_file(prefix, new_host):
    host = new_host(binaries=prefix / "bin").start()
    assert host.run(host.sweep())["state"] == "succeeded"
    (prefix / "etc/sweepd/sweepd.yaml").write_text("# mine")
    output_of("cmake", "--install", BUILD, "--prefix", prefix)
    assert (prefix / "etc/sweepd/sweepd.yaml").read_text() == "# mine"


def test_units_and_man_pages_are_sound(prefix):
    units = sorted((prefix / "lib/systemd/system").iterdir())
    assert len(units) == 4
    assert "sweepd" not in output_of("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", *units)
    for page in prefix.glob("share/man/*/*"):
        assert "warning" not in output_of("man", "--warnings", "--local-file", page)


@pytest.mark.parametrize(
    "line, offered", [("re", "retry resume results read report"), ("env s", "shell"), ("run x --l", "--label")]
)
def test_bash_completes_commands_and_flags(prefix, line, offered):
    script = '. "$0"; COMP_WORDS=(sweepctl "$@"); COMP_CWORD=$#; _sweepctl; echo "${COMPREPLY[*]}"'
    assert (
        output_of("bash", "-c", script, prefix / "share/bash-completion/completions/sweepctl", *line.split()).strip()
        == offered
    )
