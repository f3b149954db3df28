import itertools
import json
import os
import signal

import pytest

from support.history import JOB, History, stepping
from support.host import BLOCK, RESULT, TRACE, is_alive, job, states, wait_until, write_files
from support.serving import FETCH, SERVER, served, server_pids


def test_cells_share_a_service_in_an_order_that_varies(host):
    service = {
        "run": f"echo start $SWEEP_CONFIG $SWEEP_ROUND $SWEEP_MATRIX_TP ${{SWEEP_MATRIX_RATE-none}} {TRACE}; {SERVER}",
        "reset": f"echo reset {TRACE}",
        "restart_on": ["tp"],
    }
    cell = f"{FETCH}; echo cell $SWEEP_MATRIX_TP $SWEEP_MATRIX_RATE {TRACE}"
    matrix = {"rate": [1, 4, 16], "tp": [1, 2]}
    sweep = host.sweep(configs="ab", jobs=[job(cell, service=service, matrix=matrix)], repeat=2)
    run = host.run(sweep)
    lines = [line.split() for line in sweep.lines()]
    assert [line[0] for line in lines] == ["start", "cell", "reset", "cell", "reset", "cell"] * 8
    groups = [lines[at : at + 6] for at in range(0, len(lines), 6)]
    assert {tuple(group[0][1:]) for group in groups} == set(itertools.product("ab", "12", "12", ["none"]))
    for start, *rest in groups:
        rates = ["1", "4", "16"] if start[2] == "1" else ["16", "4", "1"]
        assert [line[1:] for line in rest[::2]] == [[start[3], rate] for rate in rates]
    assert [text for text in run["warnings"] if "does not get" not in text and "round" not in text] == []
    assert len(server_pids(sweep)) == 8 and not any(map(is_alive, server_pids(sweep)))
    logs = [step for step in host.json("logs", 1) if step["title"].startswith("service of ")]
    assert len(logs) == 8 and all(step["text"].count("GET / ") == 3 for step in logs)
    start_ups = [row for row in host.json("results", 1) if row["metric"] == "service_startup"]
    assert len(start_ups) == 8 and {(row["matrix"]["rate"], row["main"]) for row in start_ups} == {(1, False)}


def test_start_up_is_not_the_jobs_time_and_can_be_judged(host):
    # The service is ready only once the check has been tried several times.
    ready = f"echo try {TRACE}; [ $(wc -l < trace) -ge 8 ] && date +%s.%N > ready"
    service = {"run": "date +%s.%N > began; exec sleep 600", "ready": ready}
    metrics = {"service_startup": {"main": True}}
    sweep = host.sweep(jobs=[job("true", service=service, metrics=metrics)])
    host.run(sweep)
    values = {row["metric"]: row for row in host.json("results", 1)}
    assert values["service_startup"]["main"]
    assert values["service_startup"]["value"] >= float(sweep.lines("ready")[0]) - float(sweep.lines("began")[0])
    assert len(sweep.lines()) == 8


@pytest.mark.parametrize(
    ("service", "reason"),
    [
        ({"run": "echo no such model; exit 3"}, "died before it was ready: exit 3; its log ends: no such model"),
        ({"run": "echo loading; sleep 600", "timeout": "300ms"}, "not ready within 300ms (nothing listens"),
        ({"run": "sleep 600", "ready": "echo 503; false", "timeout": "1s"}, "'ready' gave exit 1: 503"),
        ({"run": "sleep 600", "ready": "sleep 600", "timeout": "300ms"}, "'ready' does not end"),
        ({"run": "sleep 600", "ready": "no-such-tool"}, "no-such-tool: command not found"),
    ],
)
def test_a_service_that_is_never_ready_fails_each_cell(host, service, reason):
    service = {**service, "run": f"echo $$ >> pids; {service['run']}"}
    sweep = host.sweep(jobs=[job(f"echo ran {TRACE}", service=service, matrix={"n": [1, 2]})])
    run = host.run(sweep, expect=1)
    assert states(run) == ["failed", "failed"] and all(reason in task["reason"] for task in run["tasks"])
    assert sweep.lines() == [] and len(server_pids(sweep)) == 2 and not any(map(is_alive, server_pids(sweep)))


def test_its_death_ends_the_task_at_once_and_the_next_cell_gets_a_new_one(host):
    script = f"{FETCH}; if [ $SWEEP_MATRIX_N = 2 ]; then {BLOCK}; fi"
    sweep = host.sweep(jobs=[served(script, matrix={"n": [1, 2, 3]})])
    run = host.submit(sweep)
    sweep.await_block()
    os.kill(server_pids(sweep)[0], signal.SIGKILL)
    run = host.wait(run, expect=1)
    assert states(run) == ["succeeded", "failed", "succeeded"] and len(server_pids(sweep)) == 2
    assert "it died: killed by SIGKILL; its log ends" in run["tasks"][1]["reason"]
    assert "GET / " in run["tasks"][1]["reason"]


@pytest.mark.parametrize(("script", "starts"), [("exit 1", 1), ("sleep 600", 2)])
def test_only_a_cell_that_was_cut_off_costs_a_restart(host, script, starts):
    jobs = [served(f"[ $SWEEP_MATRIX_N = 2 ] || {script}", matrix={"n": [1, 2]}, timeout="2s")]
    sweep = host.sweep(jobs=jobs)
    assert states(host.run(sweep, expect=1))[1] == "succeeded" and len(server_pids(sweep)) == starts


@pytest.mark.parametrize("then", ["tail --pid $(<pids) -s 0.02 -f /dev/null", "sleep 600"])
def test_a_server_that_dies_under_a_living_wrapper_is_replaced(host, then):
    script = f"{FETCH}; [ $SWEEP_MATRIX_N = 2 ] || {{ kill $(<pids); {then}; }}"
    service = {"run": "python3 -m http.server -b 127.0.0.1 $SWEEP_PORT & echo $! >> pids; wait; sleep 600"}
    run = host.run(host.sweep(jobs=[job(script, service=service, matrix={"n": [1, 2]})]), expect=1)
    assert states(run) == ["failed", "succeeded"] and "no longer listens" in run["tasks"][0]["reason"]


def test_a_check_that_hangs_is_tried_again_and_a_retry_keeps_the_service(host):
    service = {"run": SERVER, "ready": "[ -e tried ] || { touch tried; sleep 600; }", "timeout": "4s"}
    sweep = host.sweep(jobs=[job("[ -e failed ] || { touch failed; false; }", service=service, retries=1)])
    assert host.run(sweep)["tasks"][0]["attempts"] == 2 and len(server_pids(sweep)) == 1


def test_a_server_may_put_itself_into_the_background(host):
    service = {"run": "setsid python3 -m http.server -b 127.0.0.1 $SWEEP_PORT & echo $! >> pids"}
    sweep = host.sweep(jobs=[job(FETCH, service=service, matrix={"n": [1, 2]})])
    assert host.run(sweep)["warnings"] == []
    assert [is_alive(pid) for pid in server_pids(sweep)] == [False]


@pytest.mark.parametrize("while_starting", [False, True])
def test_it_survives_a_restart_of_the_daemon(host, while_starting):
    service = {"run": f"{BLOCK}; {SERVER}" if while_starting else SERVER}
    sweep = host.sweep(jobs=[job(f"{BLOCK}; {FETCH}", service=service, matrix={"n": [1, 2, 3]})])
    run = host.submit(sweep)
    sweep.await_block()
    host.restart()
    sweep.release()
    assert states(host.wait(run)) == ["succeeded"] * 3
    assert [is_alive(pid) for pid in server_pids(sweep)] == [False]


def test_a_pause_and_a_cancel_stop_it(host):
    sweep = host.sweep(jobs=[served(BLOCK, matrix={"n": [1, 2]})])
    run = host.submit(sweep)
    sweep.await_block()
    host.ctl("pause")
    sweep.release()
    wait_until(lambda: not is_alive(server_pids(sweep)[0]), "the service to stop")
    for name in ("go", "blocked"):
        (sweep / name).unlink()
    host.ctl("resume")
    sweep.await_block()
    host.ctl("cancel", run)
    assert states(host.wait(run, expect=130)) == ["succeeded", "cancelled"]
    assert [is_alive(pid) for pid in server_pids(sweep)] == [False, False]


def test_it_has_the_jobs_cards_and_is_no_stranger_on_them(rig, machine):
    service = {"run": f"echo $CUDA_VISIBLE_DEVICES {TRACE}; {SERVER}"}
    script = f"echo $CUDA_VISIBLE_DEVICES {TRACE}; {BLOCK}"
    sweep = rig.sweep(jobs=[job(script, service=service, matrix={"n": [1, 2]})], machine={"gpus": [1], "reruns": 0})
    run = rig.submit(sweep)
    sweep.await_block()
    machine.set(1, processes=[{"pid": str(server_pids(sweep)[0]), "process_name": "vllm", "used_memory": "9 MiB"}])
    sweep.release()
    assert states(rig.wait(run)) == ["succeeded"] * 2
    assert sweep.lines() == ["1"] * 3


def test_its_load_on_the_pinned_cpus_is_not_foreign(rig, machine):
    cpu = min(os.sched_getaffinity(0))
    write_files(machine.procfs, {"stat": f"cpu{cpu} 0 0 0 0\n"})
    spin = "python3 -c 'import time\nwhile time.process_time() < 0.6: pass'"
    service = {"run": f"mkfifo ask; read < ask; {spin}; touch go; sleep 600", "ready": "[ -p ask ]"}
    script = f"echo > ask; {BLOCK}; echo cpu{cpu} 60 0 0 0 > {machine.procfs}/stat"
    run = rig.run(rig.sweep(jobs=[job(script, service=service)], machine={"cpus": cpu, "reruns": 0}))
    assert states(run) == ["succeeded"]


def test_a_bisection_serves_each_commit_from_its_own_checkout(host):
    fetch = "python3 -c 'import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode(), end=\"\")'"
    script = JOB.replace("< times", f"< <({fetch} http://127.0.0.1:$SWEEP_PORT/times)")
    history = History(host, stepping(1, 1.2, length=2), jobs=[served(script)])
    assert history.pairs(history.bisect()) == [[1, 2]]


def test_mistakes_are_told_at_check(host):
    def sweep(**service):
        return host.sweep(jobs=[job(RESULT, matrix={"tp": [1]}, service={"run": "serve", **service})])

    assert "did you mean 'tp'" in host.refusal("check", sweep(restart_on=["TP"]))
    assert "add 'tp' to its 'restart_on'" in json.dumps(host.json("check", sweep(run="serve $SWEEP_MATRIX_TP")))
