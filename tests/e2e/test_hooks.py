import pytest

from support.host import BLOCK, TRACE, is_alive, states

HOOKS = ("setup", "before_job", "after_job", "teardown")


def tracing(owner, **extra):
    return {hook: f"echo {owner}-{hook} {TRACE}; {extra.get(hook, 'true')}" for hook in HOOKS}


def test_the_hosts_hooks_run_around_the_sweeps(new_host):
    host = new_host(hooks=tracing("host")).start()
    sweep = host.sweep(f"echo job {TRACE}", "ab", hooks=tracing("own"))
    host.run(sweep)
    attempt = ["host-before_job", "own-before_job", "job", "own-after_job", "host-after_job"]
    assert sweep.lines() == ["host-setup", "own-setup", *attempt, *attempt, "own-teardown", "host-teardown"]


def test_exports_reach_what_follows(new_host):
    host = new_host(hooks={"setup": "export A=host PATH=/host/bin:$PATH", "before_job": "export B=$A-job"}).start()
    hooks = {
        "setup": "export C='two\nlines'; unset GONE; exit 0",
        "before_job": "trap true EXIT; export D=$SWEEP_CONFIG E=hook",
        "teardown": f'echo "$A" {TRACE}',
    }
    env = {"backend": "none", "install": f'echo "$A" $C {TRACE}', "activate": "export E=activate"}
    sweep = host.sweep(
        f'echo "$A $B" $C "$D $E ${{GONE-unset}} $PATH" {TRACE}', hooks=hooks, vars={"GONE": "x"}, env=env
    )
    host.run(sweep, env={"PATH": "/mine:/usr/bin"})
    assert sweep.lines() == [
        "host two lines",
        "host host-job two lines default hook unset /host/bin:/mine:/usr/bin",
        "host",
    ]


def test_a_changed_export_rebuilds_but_a_new_token_does_not_and_is_not_logged(host):
    sweep = host.sweep(
        "echo $API_TOKEN", hooks={"setup": ". ./site.sh"}, env={"backend": "none", "install": f"echo $CUDA {TRACE}"}
    )
    for cuda, token in [(11, "first-token"), (11, "second-token"), (12, "second-token")]:
        sweep.write({"site.sh": f"export CUDA={cuda} API_TOKEN={token}"})
        host.run(sweep)
    assert sweep.lines() == ["11", "12"]
    assert host.files_holding("-token") == []


def test_what_setup_starts_lives_until_teardown_even_across_a_restart(host):
    alive = 'kill -0 "$(cat server)"'
    sweep = host.sweep(
        f"{alive}; {BLOCK}",
        "ab",
        hooks={"setup": f"echo up {TRACE}; setsid sleep 600 & echo $! > server", "teardown": alive},
    )
    run = host.submit(sweep)
    sweep.await_block()
    host.restart()
    sweep.release()
    assert host.wait(run)["warnings"] == []
    assert sweep.lines() == ["up"]
    assert not is_alive(sweep.await_number("server"))


@pytest.mark.parametrize(
    "hook, state, trace",
    [
        ("setup", "skipped", ["own-setup", "own-teardown"]),
        ("before_job", "failed", ["own-setup", "own-before_job", "own-after_job", "own-teardown"]),
        ("after_job", "failed", ["own-setup", "own-before_job", "job", "own-after_job", "own-teardown"]),
        ("teardown", "succeeded", ["own-setup", "own-before_job", "job", "own-after_job", "own-teardown"]),
    ],
)
def test_a_failing_hook_fails_the_run_and_clean_up_still_runs(host, hook, state, trace):
    sweep = host.sweep(f"echo job {TRACE}", hooks=tracing("own", **{hook: "echo broken; false; echo unreachable"}))
    run = host.run(sweep, expect=1)
    assert (states(run), sweep.lines()) == ([state], trace)
    assert (run["reason"] or run["tasks"][0]["reason"]) == f"{hook} hook: exit 1: broken"


@pytest.mark.parametrize("blocked, last", [("setup", ["own-setup"]), ("job", ["own-after_job"])])
def test_a_cancel_still_cleans_up(host, blocked, last):
    sweep = host.sweep(BLOCK, "ab", hooks=tracing("own", **{blocked: BLOCK}))
    run = host.submit(sweep)
    sweep.await_block()
    host.ctl("cancel", run)
    assert states(host.wait(run, expect=130)) == ["cancelled", "cancelled"]
    assert sweep.lines()[-2:] == [*last, "own-teardown"]
