"""Whatever kind of clone the source is, the checkout equals a fresh clone of its origin."""

import shutil

import pytest

from support.host import TRACE
from support.packages import Repository


@pytest.fixture
def origin(folder):
    made = Repository(folder / "server/project")
    made.git("config", "uploadpack.allowFilter", "true")
    made.git("config", "uploadpack.allowAnySHA1InWant", "true")
    made.first = made.commit({"version": "one\n", "deep/file": "deep\n"})
    made.commit({"version": "two\n"})
    return made


def read_in_checkout(host, repo, *files, **source):
    sweep = host.sweep(f"cat {' '.join(files)} {TRACE}", source={"repo": str(repo), **source})
    host.run(sweep)
    return sweep.lines()


@pytest.mark.parametrize(
    "options", ["--filter=blob:none", "--filter=tree:0", "--depth=1", "--depth=1 --filter=blob:none --sparse"]
)
def test_partial_shallow_and_sparse_clones(host, origin, folder, options):
    origin.git("clone", "-q", *options.split(), f"file://{origin.path}", folder / "clone")
    assert read_in_checkout(host, folder / "clone", "version", "deep/file") == ["two", "deep"]
    if "--depth" not in options:
        assert read_in_checkout(host, folder / "clone", "version", ref=origin.first) == ["one"]


def test_a_linked_worktree_gives_its_own_head(host, origin, folder):
    origin.git("worktree", "add", "-q", "--detach", folder / "linked", origin.first)
    assert read_in_checkout(host, folder / "linked", "version") == ["one"]


@pytest.mark.parametrize("address", ["../library", "{server}/library", "file://{server}/library"])
@pytest.mark.parametrize("recurse", [[], ["--recurse-submodules"]])
def test_submodules_however_their_addresses_are_written(host, origin, folder, address, recurse):
    server = origin.path.parent
    Repository(server / "inner").commit({"name": "inner\n"})
    library = Repository(server / "library")
    library.git("submodule", "-q", "add", "../inner")
    library.commit({"name": "library\n"})
    origin.git("submodule", "-q", "add", address.format(server=server), "third party/library")
    origin.commit({})
    origin.git("clone", "-q", *recurse, origin.path, folder / "clone")
    names = read_in_checkout(
        host, folder / "clone", "third*/library/name", "third*/library/inner/name", submodules=True
    )
    assert names == ["library", "inner"]


@pytest.fixture
def large_files(origin):
    if not shutil.which("git-lfs", path="/usr/bin"):
        pytest.skip("git-lfs is not installed")
    origin.git("lfs", "install", "--local")
    origin.git("lfs", "track", "*.bin")
    origin.commit({"weights.bin": "real\n"})
    return origin


def test_lfs_files_are_there_even_if_the_clone_left_them_out(host, large_files, folder):
    assert read_in_checkout(host, large_files.path, "weights.bin") == ["real"]
    skip = ["-c", "filter.lfs.process=git-lfs filter-process --skip"]
    large_files.git(*skip, "clone", "-q", f"file://{large_files.path}", folder / "clone")
    assert (folder / "clone/weights.bin").read_text() != "real\n"
    large_files.commit({"weights.bin": "newer\n"})
    large_files.git(*skip, "-C", folder / "clone", "pull", "-q")
    assert read_in_checkout(host, folder / "clone", "weights.bin") == ["newer"]


def test_a_missing_git_lfs_is_named(host, large_files, folder):
    (folder / "tools").mkdir()
    (folder / "tools/git").write_text('#!/bin/sh\ncase " $* " in *" lfs "*) exit 1;; esac\nexec /usr/bin/git "$@"\n')
    (folder / "tools/git").chmod(0o755)
    sweep = host.sweep(source={"repo": str(large_files.path)})
    run = host.run(sweep, env={"PATH": f"{folder}/tools:/usr/bin:/bin"}, expect=1)
    assert "weights.bin in Git LFS, and git-lfs is not on PATH" in run["tasks"][0]["reason"]
