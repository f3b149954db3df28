"""The daemon as a service: its socket, its signals and its database."""

import contextlib
import json
import os
import socket
import sqlite3
import subprocess
from pathlib import Path

import pytest

from support.host import BLOCK, wait_until


def ask(connection, data):
    connection.sendall(data)
    return json.loads(connection.makefile().readline())


def test_it_takes_systemds_socket_tells_readiness_and_logs_for_the_journal(new_host):
    host = new_host()
    with (
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager,
        socket.socket(socket.AF_UNIX) as listener,
        host.log.open("w") as log,
    ):
        manager.bind(str(host.root / "notify"))
        listener.bind(str(host.socket))
        listener.listen()
        status = os.fstat(log.fileno())
        variables = {
            "NOTIFY_SOCKET": manager.getsockname(),
            "LISTEN_FDS": "1",
            "JOURNAL_STREAM": f"{status.st_dev}:{status.st_ino}",
        }
        activate = ["/bin/bash", "-c", 'LISTEN_PID=$$ exec "$@" 3<&0 </dev/null', "bash", *host.daemon_command()[:-2]]
        host.daemon = subprocess.Popen(activate, stdin=listener, stderr=log, env=variables)
        assert manager.recv(100) == b"READY=1"
        host.run(host.sweep('[ -z "$NOTIFY_SOCKET$LISTEN_FDS" ]'))
    assert host.log.read_text().startswith("<6>sweepd ")


def test_sighup_reloads_the_host_file_and_keeps_the_old_one_if_it_is_bad(host):
    host.configure(defaults={"vars": {"V": "reloaded"}})
    host.file.write_text("defaults: {repaet: 2}")
    host.reload(expecting="host.yaml:1: unknown key 'repaet'")
    host.run(host.sweep('[ "$V" = reloaded ]'))


def test_a_second_daemon_leaves_the_first_alone(host):
    for arguments, part in [
        ([], "another sweepd is using"),
        (["--state-dir", host.root / "other"], "another sweepd answers"),
    ]:
        result = subprocess.run([*host.daemon_command(), *arguments], capture_output=True, text=True)
        assert result.returncode != 0 and part in result.stderr
    host.run(host.sweep())


def test_a_newer_database_is_refused_and_untouched(host):
    host.run(host.sweep())
    host.kill()
    # Leaves the change in the write-ahead log, as a newer sweepd that was killed would.
    script = (
        "import os, sqlite3, sys; d = sqlite3.connect(sys.argv[1]); d.execute('PRAGMA user_version = 999'); os._exit(0)"
    )
    subprocess.run(["python3", "-c", script, host.state / "sweepd.db"], check=True)
    files = [host.state / "sweepd.db", host.state / "sweepd.db-wal"]
    before = [file.read_bytes() for file in files]
    result = subprocess.run(host.daemon_command(), capture_output=True, text=True)
    assert result.returncode == 2 and "newer sweepd" in result.stderr
    assert [file.read_bytes() for file in files] == before


@pytest.mark.parametrize(
    "line, part",
    [
        (b"\x00\xff rubbish", "JSON"),
        (b"[1]", "one JSON object"),
        (b"[" * 100_000, "limit of 64 levels"),
        (b'{"version": 2, "command": "status"}', "protocol version 2"),
        (b'{"version": 1, "command": "explode"}', "no command 'explode'"),
        (b'{"version": 1, "command": "submit", "sweep": ["x"]}', '"sweep" must be text'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_rubbish_gets_an_error_and_the_connection_goes_on(warm_host, line, part):
    with warm_host.connect() as connection:
        assert part in ask(connection, line + b"\n")["error"]["message"]
        assert "queue" in ask(connection, b'{"version": 1, "command": "status"}\n')["result"]


def test_an_oversized_request_is_refused_before_it_ends(host):
    with host.connect() as connection:
        with contextlib.suppress(ConnectionError):
            connection.sendall(b" " * (64 << 20))
        assert "limit of 1 MiB" in json.loads(connection.recv(4096))["error"]["message"]


def test_clients_that_stall_hold_up_nobody_and_are_forgotten_when_they_leave(host):
    sweep = host.sweep(BLOCK)
    run = host.submit(sweep)
    sweep.await_block()
    descriptors = Path(f"/proc/{host.daemon.pid}/fd")
    before = len(list(descriptors.iterdir()))
    with contextlib.ExitStack() as stack:
        for _ in range(100):
            stack.enter_context(host.connect()).sendall(b'{"version": 1, "comm')
        stack.enter_context(host.connect()).sendall(b'{"version": 1, "command": "status", "run": 1}\n' * 2000)
        watcher = stack.enter_context(host.connect())
        request = {"version": 1, "command": "watch", "run": run}
        request["situation"] = ask(watcher, json.dumps(request).encode() + b"\n")["result"]["situation"]
        watcher.sendall(json.dumps(request).encode() + b"\n")
        assert host.json("status", run)["state"] == "running"
    wait_until(lambda: len(list(descriptors.iterdir())) <= before, "the connections to be closed")


def test_backup_copies_the_live_database(host):
    sweep = host.sweep(f"[ $SWEEP_CONFIG = a ] || {{ {BLOCK}; }}", "ab")
    host.submit(sweep)
    sweep.await_block()
    host.ctl("backup", "copy.db")
    with contextlib.closing(sqlite3.connect(host.root / "copy.db")) as copy:
        assert copy.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert copy.execute("SELECT state FROM tasks").fetchall() == [("succeeded",), ("running",)]
    assert "exists already" in host.ctl("backup", "copy.db", expect=2).stderr
