"""--on HOST, where the host lacks sweepd, has another release, or cannot be reached."""

import os
from pathlib import Path

import pytest

from support.host import RESULT
from support.remote import laptop_and_box


@pytest.fixture
def laptop(folder):
    with laptop_and_box(folder) as made:
        yield made


def copies(laptop):
    return [path for path in (laptop.home / ".cache/sweepd/programs").glob("*") if not path.name.startswith(".")]


def test_a_host_without_sweepd_gets_a_copy_once_even_if_the_first_is_cut_off(laptop):
    sweep = laptop.sweep(RESULT)
    laptop.wire.reset(up=2**20)
    assert "the connection was lost" in laptop.ctl("run", sweep, expect=4).stderr and copies(laptop) == []
    laptop.wire.reset()
    assert "box has no sweepd" in laptop.ctl("run", sweep).stderr and len(copies(laptop)) == 1
    laptop.wire.reset()
    assert laptop.run(sweep)["id"] == 2 and laptop.wire.counts["up"] < 30_000


def test_another_architecture_gets_the_remedy_and_nothing_is_copied(laptop):
    laptop.add_tool("uname", "echo Linux riscv64")
    said = laptop.ctl("status", expect=4).stderr
    assert "is Linux riscv64" in said and "SWEEPD_TARBALL" in said and copies(laptop) == []
    (laptop.root / "broken.tar.gz").write_text("not an archive")
    assert "cannot be set up on box" in laptop.ctl("status", env={"SWEEPD_TARBALL": "broken.tar.gz"}, expect=4).stderr
    assert list((laptop.home / ".cache/sweepd/programs").iterdir()) == []


@pytest.mark.skipif("SWEEPD_PACKAGES" not in os.environ, reason="run 'scripts/test portable'")
def test_a_tarball_that_the_user_names_is_copied_instead(laptop):
    laptop.add_tool("uname", "echo Linux riscv64")
    (tarball,) = Path(os.environ["SWEEPD_PACKAGES"]).resolve().glob("*.tar.gz")
    assert laptop.run(laptop.sweep(RESULT), env={"SWEEPD_TARBALL": tarball})["state"] == "succeeded"


def test_a_release_that_does_not_match_gets_the_remedy(laptop):
    own = laptop.ctl("--version").stdout.strip()
    for version, named in (("sweepctl 0.0.1", "sweepctl 0.0.1"), (own, "another build")):
        laptop.add_tool("sweepctl", f'[ "$1" = --version ] && echo {version}')
        said = laptop.ctl("status", expect=4).stderr
        assert f"box has {named} as {laptop.tools}/sweepctl" in said and "install the same release on both" in said


def test_a_host_that_cannot_be_reached_gets_the_remedy(laptop):
    (laptop.far / "authorized").write_text("")
    said = laptop.ctl("status", expect=4).stderr
    assert "Permission denied" in said and "check that 'ssh box' gives you a shell" in said
    assert "ssh, which is not on PATH" in laptop.ctl("status", env={"PATH": "/nowhere"}, expect=4).stderr


def test_a_host_is_never_taken_for_an_option_of_ssh(host):
    assert "--on takes a host" in host.ctl("--on=-oProxyCommand=touch x", "status", expect=2).stderr
