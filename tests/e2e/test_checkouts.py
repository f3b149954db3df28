import pytest

from support.host import TRACE, job
from support.packages import Repository


@pytest.fixture
def repository(folder):
    made = Repository(folder / "project")
    made.first = made.commit({"version": "one\n"})
    made.git("tag", "-a", "-m", "v1", "v1")
    made.second = made.commit({"version": "two\n"}, date="2024-03-01T00:00:00Z")
    return made


@pytest.mark.parametrize("scheme", ["", "file://"])
@pytest.mark.parametrize("ref", ["v1", "abbreviated", "HEAD"])
def test_jobs_run_in_a_private_checkout_of_the_ref(host, repository, scheme, ref):
    version, commit = ("two", repository.second) if ref == "HEAD" else ("one", repository.first)
    source = {
        "repo": f"{scheme}{repository.path}",
        "ref": ref.replace("abbreviated", commit[:10]),
        "build": "cp version built",
    }
    sweep = host.sweep(f"echo $(cat built) $SWEEP_COMMIT $(git rev-parse HEAD) {TRACE}", source=source)
    run = host.run(sweep)
    assert sweep.lines() == [f"{version} {commit} {commit}"]
    assert (run["environments"][0]["commit"], run["warnings"]) == (commit, [])
    assert run["tasks"][0]["environment"] == run["environments"][0]["id"]
    assert repository.git("status", "--porcelain") == ""


def test_the_ref_is_pinned_at_submission_and_builds_are_reused_by_commit(host, repository):
    sweep = host.sweep(
        f"cat version {TRACE}", source={"repo": "../../project", "ref": "main", "build": f"echo build {TRACE}"}
    )
    host.ctl("pause")
    runs = [host.submit(sweep), host.submit(sweep)]
    repository.git("checkout", "-q", "--detach")
    loose = repository.commit({"version": "three\n"})
    runs.append(host.submit(sweep, "--set", f"source.ref={loose}"))
    repository.git("branch", "-f", "main", repository.first)
    repository.git("tag", "kept", repository.second)
    host.ctl("resume")
    host.wait(runs[-1])
    assert sweep.lines() == ["build", "two", "two", "build", "three"]


def test_an_unknown_commit_is_refused_and_the_next_sweep_runs(host, repository):
    assert "no branch, tag or commit 'deadbeef'" in host.refusal(
        "submit", host.sweep(source={"repo": str(repository.path), "ref": "deadbeef"})
    )
    failing = host.submit(host.sweep(source={"repo": f"file://{repository.path}", "ref": "deadbeef" * 5}))
    host.run(host.sweep())
    assert "deadbeef" in host.wait(failing, expect=1)["tasks"][0]["reason"]


def test_submodules_companions_and_the_order_of_building(host, repository, folder):
    main = Repository(folder / "main")
    main.git("submodule", "add", "-q", "../project", "vendored")
    main.commit({}, date="2024-02-01T00:00:00Z")
    sweep = host.sweep(
        f'cat version "$SWEEP_SOURCE_MY_LIB/version" "$SWEEP_SOURCE/vendored/version" {TRACE}',
        source={"repo": str(main.path), "submodules": True, "build": f"echo source {TRACE}"},
        companions={
            "my-lib": {"repo": str(repository.path), "build": f"echo companion {TRACE}"},
            "dated": {"repo": str(repository.path), "follow_date": True},
        },
        workdir="dated",
        env={"backend": "none", "install": f"echo install {TRACE}"},
    )
    host.run(sweep)
    assert sweep.lines() == ["source", "companion", "install", "one", "two", "two"]


def test_a_damaged_mirror_is_fetched_again(host, repository):
    sweep = host.sweep("[ $(cat version) = two ]", "ab", source={"repo": str(repository.path)})
    host.run(sweep, "--only", "a")
    [mirror] = host.state.glob("users/*/cache/downloads/git-*")
    (mirror / "refs/tags/sweepd-checkout.lock").touch()
    host.run(sweep, "--only", "b")


def test_a_failed_build_fails_its_config_with_the_reason(host, repository):
    source = {"repo": str(repository.path), "build": '[ $SWEEP_CONFIG = b ] || { echo "missing header"; exit 2; }'}
    run = host.run(host.sweep(configs="ab", source=source), expect=1)
    assert [(task["state"], task["reason"]) for task in run["tasks"]] == [
        ("env-failed", "source.build: exit 2: missing header"),
        ("succeeded", None),
    ]


def test_new_files_in_a_checkout_last_for_the_run_and_edits_do_not_outlive_their_task(host, repository):
    jobs = [
        job("[ ! -e made ]; touch made", "make"),
        job("[ -e made ]; echo edited >> version", "edit"),
        job("[ $(cat version) = two ]; touch made", "read"),
    ]
    sweep = host.sweep(configs="ab", source={"repo": str(repository.path)}, jobs=jobs)
    for _ in range(2):
        assert ["changed source/version" in warning for warning in host.run(sweep)["warnings"]] == [True, True]
