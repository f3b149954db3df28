import os
import pty
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support.host import BIN, BLOCK, REPOSITORY, is_alive, wait_until

RESULT = """echo "{\\"benchmark\\": \\"b\\", \\"value\\": 0.00$SWEEP_CONFIG}" > "$SWEEP_OUTPUT/r.json\""""


def help_of(*words):
    return subprocess.check_output([BIN / "sweepctl", *words, "--help"], text=True)


def commands(*words):
    listed = re.findall(r"^  (\w+) ", help_of(*words).partition("Subcommands:")[2].partition("Example:")[0], re.M)
    return [found for name in listed for found in commands(*words, name)] or [words]


@pytest.mark.parametrize("words", commands(), ids=" ".join)
def test_every_command_has_an_example_and_is_documented(words):
    text = help_of(*words)
    assert f"Example:\n  sweepctl {' '.join(words)}" in text
    for page in ("docs/cli.md", "systemd/man/sweepctl.1", "systemd/sweepctl.bash"):
        content = (REPOSITORY / page).read_text().replace("\\-", "-")
        assert [word for word in (*words, *re.findall(r"--[a-z-]+", text)) if word not in content] == [], page


def test_usage_errors_exit_2_and_an_absent_daemon_4(new_host):
    host = new_host()
    assert "did you mean 'status'" in host.ctl("stauts", expect=2).stderr
    assert "SWEEP is required" in host.ctl("run", expect=2).stderr
    assert "does not answer" in host.json("status", expect=4)["error"]
    assert "there is no run 9" in host.start().ctl("status", 9, expect=2).stderr


def test_in_a_pipe_run_prints_plain_lines_and_a_table(host):
    result = host.ctl(
        "run", host.sweep(f"{RESULT}; [ $SWEEP_CONFIG != 3 ] || {{ printf '\\e[31mboom\\n'; false; }}", "123"), expect=1
    )
    assert "[2/3] 2 bench: succeeded" in result.stderr
    assert not re.search("[\x1b\r]", result.stdout + result.stderr)
    rows = [re.split(" {2,}", line) for line in result.stdout.split("\n\n")[-2].splitlines()[:5]]
    assert result.stdout.startswith("Failed: b is missing from 3.\nRun 1 ")
    assert rows == [
        ["CONFIG", "DIFFERS FROM BASELINE", "STATE", "MAIN FIGURE", "NOTE"],
        ["1", "(baseline)", "succeeded", "1.00 ms", "-"],
        ["2", "-", "succeeded", "2.00 ms (2.00x)", "-"],
        ["3", "-", "failed", "-", "[1]"],
        ["[1] exit 1: boom"],
    ]


def test_on_a_terminal_run_shows_live_progress(host):
    sweep = host.sweep(f"[ $SWEEP_CONFIG = a ] || {{ {BLOCK}; }}", "ab")
    screen, terminal = pty.openpty()
    client = host.spawn("run", sweep, stdout=terminal, stderr=terminal, env={"TERM": "xterm"})
    shown = b""
    while not re.search(rb"\r\x1b\[Ktask 2 of 2, \S+ elapsed, about \S+ left: b bench", shown):
        shown += os.read(screen, 4096)
    sweep.release()
    while b"MAIN FIGURE" not in shown:
        shown += os.read(screen, 4096)
    assert client.wait() == 0


@pytest.mark.parametrize(
    "arguments, how, state",
    [
        ([], signal.SIGINT, "cancelled"),
        ([], signal.SIGTERM, "cancelled"),
        (["--key", "k"], signal.SIGINT, "succeeded"),
        ([], signal.SIGHUP, "succeeded"),
        ([], signal.SIGKILL, "succeeded"),
    ],
)
def test_only_an_interrupt_without_a_key_cancels(host, arguments, how, state):
    sweep = host.sweep(BLOCK)
    client = host.spawn("run", sweep, *arguments)
    sweep.await_block()
    client.send_signal(how)
    client.communicate()
    assert client.returncode in (130, -how)
    sweep.release()
    assert host.wait(1, expect=None)["state"] == state


def test_logs_can_be_followed_and_filtered(host):
    sweep = host.sweep(f"echo early $SWEEP_CONFIG > /dev/stderr; {BLOCK}; printf 'late \\xff'", "ab")
    follower = host.spawn("logs", host.submit(sweep), "-f", text=False)
    assert [follower.stdout.readline(), follower.stdout.readline()] == [b"==> a bench <==\n", b"early a\n"]
    sweep.release()
    assert follower.communicate()[0] == b"late \xff\n==> b bench <==\nearly b\nlate \xff\n"
    assert [entry["text"] for entry in host.json("logs", 1, "--config", "b")] == ["early b\nlate \ufffd"]


def test_check_runs_nothing(host):
    sweep = host.sweep("touch ran", "ab", repeat=2, hooks={"setup": "touch ran"})
    assert len(host.json("check", sweep)["tasks"]) == 4
    assert host.json("list") == [] and not (sweep / "ran").exists()


def test_init_writes_a_sweep_that_runs_and_overwrites_nothing(warm_host):
    warm_host.ctl("init", "starter")
    run = warm_host.run("starter", "--set", "repeat=1")
    assert [row["config"] for row in warm_host.json("results", run["id"]) if row["benchmark"] == "sort"] == [
        "baseline",
        "candidate",
    ]
    assert "is a sweep already" in warm_host.refusal("init", "starter")


@pytest.mark.skipif(Path("/run/sweepd/sweepd.sock").exists(), reason="a system daemon would answer instead")
def test_the_private_daemon_starts_clean_follows_its_host_file_and_exits_when_idle(new_host):
    host = new_host()
    state = host.root / ("long" * 30)
    host.environment.update(
        SWEEPD_SOCKET="",
        SWEEPD_STATE_DIR=str(state),
        SWEEPD_CONFIG=str(host.file),
        GITHUB_TOKEN="t",
        RUNNER_TRACKING_ID="r",
    )
    # A slow fourth launch would otherwise be confirmed, since its variables differ.
    sweep = host.sweep("echo $V >> trace", follow_up=[])
    racers = [host.spawn("run", sweep) for _ in range(3)]
    assert [racer.communicate() and racer.returncode for racer in racers] == [0, 0, 0]
    host.configure(defaults={"vars": {"V": "new"}})
    host.run(sweep)
    assert sweep.lines() == ["", "", "", "new"]
    pid = host.json("status")["pid"]
    assert not re.search(b"TOKEN|RUNNER", Path(f"/proc/{pid}/environ").read_bytes())
    wait_until(lambda: not is_alive(pid), "the idle daemon to exit")
    host.file.write_text("limts: {}")
    assert "host.yaml:1: unknown key 'limts'" in host.ctl("status", expect=2).stderr
