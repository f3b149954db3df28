"""A root daemon with unprivileged submitters. The users are bare ids; no account is created."""

import os

import pytest

from support.host import BLOCK, RESULT, copy_programs, job, states, wait_until
from support.services import AWS_KEYS

GROUP = 61000
ALICE, BOB = ({"user": uid, "group": uid, "extra_groups": [GROUP], "env": {"HOME": "/"}} for uid in (61001, 61002))


@pytest.fixture
def shared(root_only, new_host, folder):
    host = new_host(binaries=copy_programs(folder))
    host.start(env={"AWS_SECRET_ACCESS_KEY": "daemons-own"})
    os.chown(host.socket, 0, GROUP)
    (host.root / "secret.json").write_text('{"benchmark": "roots-own", "value": 1}')
    (host.root / "secret.json").chmod(0o600)
    (host.root / "vault").mkdir(0o700)
    return host


def sweep_of(host, user, *arguments, **settings):
    sweep = host.sweep(*arguments, **settings)
    for path in [sweep.path, *sweep.path.rglob("*")]:
        os.chown(path, user["user"], user["group"])
    return sweep


def test_commands_run_as_the_submitter_and_host_hooks_as_the_daemon(shared):
    who = "echo $(id -u) $(id -G) > /dev/stdout"
    shared.configure(hooks={"setup": "id -u", "after_job": 'id -u; echo "$BASH_ENV$LEAK$SWEEP_OUTPUT"'})
    hooks = {"setup": f"export BASH_ENV=/dev/null; {who}", "before_job": f"export LEAK=x; {who}", "teardown": who}
    sweep = sweep_of(
        shared,
        ALICE,
        f'{who}; echo x > "$SWEEP_OUTPUT/x"',
        hooks=hooks,
        vars={"LEAK": "y"},
        env={"backend": "none", "install": who},
    )
    shared.run(sweep, **ALICE)
    lines = [
        line
        for entry in shared.json("logs", 1)
        for line in entry["text"].splitlines()
        if not line.startswith("sweepd:")
    ]
    alice = "61001 61001 61000"
    assert lines == ["0", alice, alice, alice, alice, "0", "", alice]
    assert {path.stat().st_uid for path in (sweep / "results").rglob("*")} == {61001}


@pytest.mark.parametrize("link", ["sweep.yaml", "configs/a.txt", "more.txt"])
def test_a_link_in_the_sweep_reads_nothing_that_the_submitter_could_not(shared, link):
    sweep = sweep_of(shared, ALICE, configs={"a": "-r ../more.txt"}, files={"more.txt": ""}, env={})
    (sweep / link).unlink()
    (sweep / link).symlink_to(shared.root / "secret.json")
    message = shared.refusal("run", sweep, **ALICE)
    assert "Permission denied" in message and "roots-own" not in message


def test_links_in_outputs_and_results_give_no_rights(shared):
    vault = shared.root / "vault"
    (vault / "keep.json").write_text('{"benchmark": "roots-own", "value": 1}')
    swap = f'rmdir "$SWEEP_OUTPUT" "$TMPDIR"; ln -s {vault} "$SWEEP_OUTPUT"; ln -s {vault} "$TMPDIR"'
    sweep = sweep_of(
        shared, ALICE, jobs=[job(f'ln -s {shared.root}/secret.json "$SWEEP_OUTPUT"', "file"), job(swap, "folder")]
    )
    (sweep / "results").symlink_to(vault)
    run = shared.run(sweep, expect=1, **ALICE)
    assert states(run)[0] == "bad-output" and "cannot publish" in run["warnings"][-1]
    assert "roots-own" not in shared.ctl("results", 1, "--all").stdout
    shared.ctl("gc", "--older-than", "0s", "--keep-last", "0")
    assert [path.name for path in vault.iterdir()] == ["keep.json"]


def test_a_job_reaches_neither_the_daemons_secrets_nor_another_users_environments(shared):
    shared.run(sweep_of(shared, BOB, "echo $VIRTUAL_ENV; python -m pip --version", env={}), **BOB)
    forbidden = [
        f"/proc/{shared.daemon.pid}/environ",
        "/proc/$PPID/environ",
        shared.state / "sweepd.db",
        shared.state / "private/2/submitter.json",
        shared.json("env", "list", **BOB)[0]["path"] + "/env/pyvenv.cfg",
    ]
    probes = "".join(f"cat {path} 2>&1 | cat >> trace || true\n" for path in forbidden)
    sweep = sweep_of(shared, ALICE, probes + '[ -z "$AWS_SECRET_ACCESS_KEY" ]')
    shared.run(sweep, **ALICE)
    assert [line.endswith("Permission denied") for line in sweep.lines()] == [True] * len(forbidden)
    assert shared.json("env", "list", **ALICE) == []


def test_passwords_in_the_hosts_hooks_stay_with_the_host(shared):
    shared.configure(hooks={"setup": ": https://svc:hosts-own@example.invalid"})
    sweep = sweep_of(shared, ALICE, "echo 'https://svc:****@example.invalid' >> trace; false")
    shared.run(sweep, expect=1, **ALICE)
    shared.ctl("retry", 1, **ALICE)
    shared.wait(1, expect=1)
    assert sweep.lines() == ["https://svc:****@example.invalid"] * 2


def test_only_the_owner_or_root_changes_a_run(shared):
    sweep = sweep_of(shared, ALICE, BLOCK)
    run = shared.submit(sweep, "--key", "k", **ALICE)
    for arguments in (
        ["cancel", run],
        ["retry", run],
        ["env", "shell", run, "default"],
        ["backup", "/tmp/never-written.db"],
    ):
        shared.ctl(*arguments, expect=4, **BOB)
    assert shared.submit(sweep_of(shared, BOB), "--key", "k", **BOB) != run
    shared.ctl("pause")
    shared.ctl("resume", expect=4, **BOB)
    shared.ctl("cancel", run)
    shared.wait(run, expect=130, **BOB)
    assert shared.json("gc", "--older-than", "0s", "--keep-last", "0", **BOB)["runs"] == []


def test_the_sockets_group_decides_who_may_connect(shared):
    assert "socket's group" in shared.ctl("status", expect=4, **{**ALICE, "extra_groups": []}).stderr


def test_an_unprivileged_daemon_lends_its_rights_to_nobody(shared, new_host):
    host = new_host(binaries=shared.binaries)
    os.chown(host.root, 61001, 61001)
    host.start(user=61001, group=GROUP, extra_groups=[])
    host.run(sweep_of(host, ALICE, "(setsid sleep 600 &); [ $(id -u) = 61001 ]"), **ALICE)
    assert "only for its own user" in host.ctl("run", sweep_of(host, BOB), expect=4, **BOB).stderr


def test_two_peoples_sweeps_of_one_name_share_no_history(shared):
    sweep = shared.sweep(RESULT, name="nightly", publish="none")
    for user in (ALICE, BOB, ALICE):
        shared.run(sweep, **user)
    assert [shared.json("compare", run)["baseline_run"] for run in (2, 3)] == [None, 1]
    assert [run["id"] for run in shared.json("history", "nightly", **BOB)["runs"]] == [2]
    assert "--user" in shared.refusal("history", "nightly")
    assert [run["id"] for run in shared.json("history", "nightly", "--user", ALICE["user"])["runs"]] == [1, 3]


def test_a_dry_run_needs_the_right_to_upload_and_a_target_may_list_its_users(shared, bucket):
    shared.configure(uploads={"open": bucket.target("s3"), "closed": bucket.target("s3", users=[BOB["user"]])})
    shared.run(sweep_of(shared, ALICE, RESULT), **ALICE)
    shared.run(sweep_of(shared, BOB, RESULT), **BOB)
    assert bucket.name not in shared.ctl("upload", 1, "--dry-run", "--to", "open", expect=4, **BOB).stdout
    assert bucket.name in shared.ctl("upload", 1, "--dry-run", "--to", "open", **ALICE).stdout
    assert "is only for 61002" in shared.ctl("upload", 1, "--to", "closed", expect=4, **ALICE).stderr
    assert bucket.name in shared.ctl("upload", 2, "--dry-run", "--to", "closed", **BOB).stdout


def test_check_notices_a_sweep_that_cannot_be_published_into(shared):
    assert "cannot publish" in shared.json("check", shared.sweep(), **ALICE)["warnings"][0]
    assert shared.json("check", shared.sweep(publish="none"), **ALICE)["warnings"] == []


def test_the_daemons_credentials_serve_only_root_and_the_listed_users(root_only, new_host, folder, bucket):
    targets = {"open": bucket.target(), "listed": bucket.target(users=[str(ALICE["user"])])}
    host = new_host(binaries=copy_programs(folder), uploads=targets).start(env=AWS_KEYS)
    os.chown(host.socket, 0, GROUP)
    sweep = sweep_of(host, ALICE, RESULT, upload={"to": ["open"]})
    assert "sweepd's own credentials" in host.ctl("run", sweep, "--upload", expect=None, **ALICE).stderr
    assert host.json("list") == []

    # A restart forgets what she lent, and the daemon's own do not take its place.
    host.ctl("pause")
    run = host.submit(sweep, "--upload", **ALICE | {"env": AWS_KEYS})
    host.kill()
    host.start(env=AWS_KEYS).ctl("resume")
    os.chown(host.socket, 0, GROUP)
    wait_until(lambda: host.json("status", run)["uploads"][0]["state"] == "waiting", "the upload to be tried")
    assert bucket.writes() == []
    host.ctl("upload", run)
    host.ctl("upload", host.run(sweep, **ALICE)["id"], "--to", "listed", **ALICE)
    host.run(sweep, "--upload", **ALICE | {"env": AWS_KEYS})
    assert len(bucket.writes()) == 3
