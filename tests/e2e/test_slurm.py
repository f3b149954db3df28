import collections
import fcntl
import itertools
import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import slurm
from support.goals import capacities, queue_of, serving
from support.history import JOB, History, stepping
from support.host import BLOCK, RESULT, SYSTEM_PATH, TRACE, copy_programs, job, states, wait_until, write_files
from support.images import USER, Image, apptainer_variables, hand_over
from support.packages import Repository, make_wheel
from support.services import AWS_KEYS
from support.serving import FETCH, served, server_pids

WHERE = f"echo $SWEEP_CONFIG $SWEEP_ROUND $SLURMD_NODENAME $SLURM_JOB_ID {TRACE}"
# n2 is 20% slower, and the config `slow` 5%.
NOISY = """python3 -IS -c 'import os, random
random.seed(os.environ["SWEEP_CONFIG"] + os.environ["SWEEP_ROUND"])
cost = (1.2 if os.environ["SLURMD_NODENAME"] == "n2" else 1) * (1.05 if os.environ["SWEEP_CONFIG"] == "slow" else 1)
print("benchmark,value", f"x,{cost * random.gauss(1, 0.002)}", sep="\\n")' > "$SWEEP_OUTPUT/r.csv\""""


@pytest.fixture(scope="module")
def running_cluster():
    if reason := slurm.obstacle():
        pytest.skip(reason)
    with tempfile.TemporaryDirectory(prefix="sweepd-slurm-") as root:
        os.chmod(root, 0o755)
        with slurm.Cluster(Path(root)) as started:
            yield started


@pytest.fixture
def cluster(running_cluster):
    running_cluster.mend()
    return running_cluster


@pytest.fixture
def front(folder, cluster):
    with slurm.submit_host(folder / "front", cluster) as host:
        yield host


def launches(sweep):
    return [line.split() for line in sweep.lines()]


def nodes_by_round(run):
    nodes = collections.defaultdict(set)
    for task in run["tasks"]:
        nodes[task["round"]].add(task["node"])
    return nodes


def wrapping(host, tool, script):
    """Variables under which `tool` is this script, in which $REAL is the real one."""
    write_files(host.root, {f"bin/{tool}": f"#!/bin/bash\nREAL=/usr/bin/{tool}\n{script}\n"})
    (host.root / "bin" / tool).chmod(0o755)
    return {"PATH": f"{host.root}/bin:{SYSTEM_PATH}"}


def test_a_sweep_with_venvs_hooks_and_gpus_spreads_over_the_nodes(folder, cluster, machine, path_with):
    with slurm.submit_host(
        folder / "front", cluster, paths={**machine.paths, "shared": str(folder / "shared")}
    ) as front:
        meet = "touch $SLURMD_NODENAME; until [ -e n1 -a -e n2 ]; do sleep 0.02; done"
        run = f"""{meet}; python -c 'import lib; print(lib.VALUE)'; echo $FIRST $EACH $TOKEN; {WHERE}; {RESULT}"""
        hooks = {"setup": "export FIRST=once", "before_job": "export EACH=$SLURMD_NODENAME"}
        env = {"pip_args": ["--no-index", "--find-links", "wheels"]}
        settings = {"env": env, "hooks": hooks, "pass_env": ["TOKEN"], "slurm": {"gpus": 1, "time_limit": "90s"}}
        sweep = front.sweep(run, {"a": "lib==1.0", "b": "lib==2.0"}, repeat=2, **settings)
        for version in ("1.0", "2.0"):
            make_wheel(sweep / "wheels", "lib", version)
        done = front.run(sweep, env={**path_with("uv"), "TOKEN": "not-for-keeping"})
        assert sorted(map(sorted, nodes_by_round(done).values())) == [["n1"], ["n2"]]
        assert len({tuple(launch[1:]) for launch in launches(sweep)}) == 2
        assert "\n2.0\nonce n2 " in front.ctl("logs", 1, "--config", "b").stdout
        card = machine.state()["gpus"][0]["uuid"]
        assert {(row["node"], row["gpu"]) for row in front.json("results", 1)} == {("n1", card), ("n2", card)}
        assert all(attempt["samples"]["gpus"]["0"] for attempt in front.json("monitor", 1))
        assert done["host"]["node"] == "n1, n2" and done["tasks"][0]["output"].startswith(str(folder / "shared"))
        assert (sweep / "results/run1/b/bench/2/r.json").exists() and front.files_holding(
            "not-for-keeping", folder
        ) == []
        assert "TimeLimit=00:02:00" in cluster.call("scontrol", "show", "job", launches(sweep)[0][3])


def test_configs_bring_their_own_commit_and_variables_to_the_nodes(front, folder):
    repo = Repository(folder / "repo")
    repo.commit({"value": "committed"})
    write_files(repo.path, {"value": "edited"})
    sweep = front.sweep(
        f'echo $SWEEP_CONFIG $(cat "$SWEEP_SOURCE/value") $FLAG {TRACE}', configs=[], source={"repo": str(repo.path)}
    )
    entries = "configs:\n  old: {ref: HEAD}\n  new: {ref: WORKTREE, vars: {FLAG: set}}\n"
    sweep.write({"sweep.yaml": (sweep / "sweep.yaml").read_text() + entries})
    assert front.run(sweep)["tasks"][0]["node"] in ("n1", "n2")
    assert sorted(sweep.lines()) == ["new edited set", "old committed"]


def test_a_slower_node_raises_no_alarm_and_hides_no_loss(front):
    run = front.run(front.sweep(NOISY, ["base", "same", "slow"], repeat=8))
    assert {task["node"] for task in run["tasks"]} == {"n1", "n2"}
    slow, same = front.json("compare", 1)["comparisons"]
    assert (slow["config"], slow["verdict"], same["verdict"]) == ("slow", "regressed", "unchanged")
    assert 1.04 < slow["low"] < slow["high"] < 1.06


def test_a_killed_daemon_adopts_its_jobs_and_their_logs(front, cluster):
    sweep = front.sweep(f"echo early; {BLOCK}; echo late; {WHERE}", repeat=4, slurm={"max_allocations": 3})
    before = cluster.jobs()
    front.submit(sweep)
    wait_until(lambda: "2 running" in (text := front.ctl("status").stdout) and "1 pending (" in text, "a full cluster")
    wait_until(lambda: "early" in front.ctl("logs", 1).stdout, "a live log")
    assert len(cluster.jobs().keys() - before) == 3
    front.restart()
    sweep.release()
    assert [task["attempts"] for task in front.wait(1)["tasks"]] == [1] * 4
    assert len(cluster.jobs().keys() - before) == len(sweep.lines()) == 4
    assert [entry["text"] for entry in front.json("logs", 1)] == ["early\nlate\n"] * 4


def test_a_log_past_its_limit_keeps_its_start_and_its_end(front):
    front.configure(limits={"log": "4KiB"})
    front.run(front.sweep("seq 100000"))
    (log,) = front.json("logs", 1)
    assert log["text"].startswith("1\n2\n") and log["text"].endswith("\n100000\n") and len(log["text"]) < 4200


@pytest.mark.parametrize("moment", ["after", "during"])
def test_a_death_between_sbatch_and_the_commit_submits_nothing_twice(front, cluster, moment):
    sweep = front.sweep(WHERE)
    pause = BLOCK.replace("$SWEEP_DIR", str(sweep.path))
    order = f'$REAL "$@"; {pause}' if moment == "after" else f'{pause}; $REAL "$@" > /dev/null'
    before = cluster.jobs()
    front.submit(sweep, env=wrapping(front, "sbatch", f'[[ $* != *--test-only* ]] || exec $REAL "$@"; {order}'))
    sweep.await_block()
    asked = wrapping(front, "squeue", f'echo >> {sweep.path}/asked; exec $REAL "$@"')
    front.restart()
    wait_until(lambda: len(sweep.lines("asked")) > 1, "the new daemon to look")
    sweep.release()
    front.wait(1, env=asked)
    assert len(cluster.jobs().keys() - before) == len(sweep.lines()) == 1


def test_a_dead_node_repeats_only_the_unfinished_round_with_its_pairs(front, cluster):
    stall = f"[ $SWEEP_ROUND != 2 -o $(grep -c ' 2 n' trace) != 2 ] || {{ {BLOCK}; }}"
    sweep = front.sweep(f"{WHERE}; {stall}; {RESULT}", "ab", repeat=2, slurm={"max_allocations": 1})
    front.submit(sweep)
    sweep.await_block()
    dead = launches(sweep)[-1][2]
    cluster.fail_node(dead)
    run = front.wait(1)
    assert [task["attempts"] for task in run["tasks"]] == [1, 1, 2, 2] and nodes_by_round(run)[2] == {"n1", "n2"} - {
        dead
    }
    (lost,) = [attempt for attempt in front.json("monitor", 1) if attempt["state"] == "lost"]
    assert f"on {dead} ended as NODE_FAIL" in lost["reason"]


def start_a_job_that_ends_cleanly_on_sigterm(front):
    sweep = front.sweep(f"trap 'exit 0' TERM; {WHERE}; {RESULT}; ({BLOCK}) & wait")
    front.submit(sweep)
    sweep.await_block()
    return sweep, *launches(sweep)[0][2:]


@pytest.mark.parametrize("ending", ["CANCELLED", "PREEMPTED", "TIMEOUT"])
def test_a_job_that_slurm_ends_is_repeated_even_if_it_exits_0(front, cluster, ending):
    sweep, node, number = start_a_job_that_ends_cleanly_on_sigterm(front)
    commands = {
        "CANCELLED": ["scancel", number],
        "PREEMPTED": ["sbatch", "-p", "urgent", "-w", node, "--exclusive", "-o", os.devnull, "--wrap", "true"],
        "TIMEOUT": ["scontrol", "update", f"JobId={number}", "EndTime=now+1"],
    }
    cluster.call(*commands[ending])
    wait_until(lambda: len(sweep.lines()) == 2, "another job")
    sweep.release()
    front.wait(1)
    first, second = front.json("monitor", 1)
    assert (first["state"], second["state"]) == ("lost", "succeeded") and f"ended as {ending}" in first["reason"]


def is_suspended(front):
    listing = subprocess.check_output(["ps", "-ww", "-C", "sweepd-node", "-o", "stat=,args="], text=True)
    return any(line.startswith("T") and str(front.root) in line for line in listing.splitlines())


def test_a_job_that_slurm_suspends_is_disturbed(front, cluster):
    sweep, _, number = start_a_job_that_ends_cleanly_on_sigterm(front)
    cluster.call("scontrol", "suspend", number)
    wait_until(lambda: is_suspended(front), "the job to stop")
    sweep.release()
    cluster.call("scontrol", "resume", number)
    front.wait(1)
    assert [attempt["state"] for attempt in front.json("monitor", 1)] == ["disturbed", "succeeded"]


def test_a_cancel_reaches_the_nodes_and_a_retry_keeps_the_pairs(front, cluster):
    hooks = {"after_job": "echo >> cleaned", "teardown": "touch torn"}
    sweep = front.sweep(f"{WHERE}; [ $(wc -l < trace) != 2 ] || {{ {BLOCK}; }}", "ab", repeat=2, hooks=hooks)
    front.submit(sweep, "--set", "slurm.options=[--nodelist=n1]")
    sweep.await_block()
    front.ctl("cancel", 1)
    assert states(front.wait(1, expect=130)) == ["succeeded", "cancelled", "cancelled", "cancelled"]
    assert cluster.jobs("pending,running,completing") == {} and (sweep / "torn").exists()
    front.ctl("retry", 1)
    assert [task["attempts"] for task in front.wait(1)["tasks"]] == [2, 2, 1, 1]


def test_the_run_timeout_ends_running_and_pending_jobs(front, cluster):
    settings = {"timeout": "8s", "hooks": {"teardown": "touch torn"}, "slurm": {"options": ["--nodelist=n1"]}}
    sweep = front.sweep("sleep 600", "ab", repeat=2, **settings)
    run = front.run(sweep, expect=1)
    # The node may start the round's second task before the daemon's cancel reaches it.
    assert states(run) in (["timed-out", second, "skipped", "skipped"] for second in ("skipped", "timed-out"))
    assert "timeout of 8s" in run["reason"]
    assert cluster.jobs("pending,running,completing") == {} and (sweep / "torn").exists()


def test_results_and_logs_are_uploaded_from_the_shared_folder(folder, cluster, bucket):
    settings = {
        "paths": {"shared": str(folder / "shared")},
        "uploads": {"v3": bucket.target(), "all": bucket.target("s3")},
    }
    with slurm.submit_host(folder / "front", cluster, **settings) as front:
        sweep = front.sweep(f"echo $SLURMD_NODENAME; {RESULT}", repeat=2, upload={"to": ["v3", "all"]})
        run = front.run(sweep)
        # MinIO is outside the cluster's network.
        front.network = []
        front.restart()
        front.ctl("upload", 1, env=AWS_KEYS)
    nodes = sorted(task["node"] for task in run["tasks"])
    logs = [bucket.get(key)["Body"].read().decode().strip() for key in bucket.writes() if key.endswith("log")]
    assert sorted(logs) == nodes and sum(key.endswith("r.json") for key in bucket.writes()) == 2
    records = [record for record in bucket.records() if record["model"]["name"] == "x"]
    assert sorted(record["runners"][0]["extra_info"]["hostname"] for record in records) == nodes


def test_a_retry_that_is_cancelled_before_it_starts_loses_nothing(front, cluster):
    first = front.run(front.sweep(f"[ $SWEEP_CONFIG != c ]; {RESULT}", "abc", repeat=2), expect=1)
    cluster.set_partition("DOWN")
    front.ctl("retry", 1)
    wait_until(lambda: len(front.json("status", 1)["allocations"]) == 2, "the jobs")
    front.ctl("cancel", 1)
    assert states(front.wait(1, expect=130)) == [state.replace("failed", "cancelled") for state in states(first)]


def test_a_drained_partition_is_waited_for_and_a_pause_takes_pending_jobs_back(front, cluster):
    cluster.set_partition("DRAIN")
    sweep = front.sweep(WHERE, repeat=2)
    front.submit(sweep)
    assert "partition not available" in front.await_hold("waiting for Slurm")
    cluster.set_partition("DOWN")
    wait_until(lambda: len(cluster.jobs("pending")) == 2, "the jobs")
    front.ctl("pause")
    wait_until(lambda: not front.json("status", 1)["allocations"], "the jobs to go")
    cluster.set_partition("UP")
    assert cluster.jobs("pending,running") == {} and sweep.lines() == []
    front.ctl("resume")
    assert [task["attempts"] for task in front.wait(1)["tasks"]] == [1, 1]


def test_a_node_without_the_shared_folder_is_left_out(front, cluster):
    cluster.fail_node("n2")
    cluster.start_node("n2", f"mount -t tmpfs none {front.state}")
    cluster.mend()
    try:
        run = front.run(front.sweep(RESULT, "ab", repeat=6))
    finally:
        cluster.fail_node("n2")
    assert {task["node"] for task in run["tasks"]} == {"n1"} and "going on without n2" in run["warnings"][0]


def test_a_round_that_never_fits_is_given_up_after_four_jobs(front):
    sweep = front.sweep(f"{WHERE}; [ $SWEEP_CONFIG = a ] || {{ scancel $SLURM_JOB_ID; sleep 600; }}", "abc")
    assert states(front.run(sweep, expect=1)) == ["succeeded", "lost", "skipped"] and len(sweep.lines()) == 8


def test_no_result_counts_from_an_environment_that_another_node_damaged(front, path_with):
    seen = """python -c 'import lib; print("benchmark,value", f"{lib.VALUE},1", sep="\\n")' > "$SWEEP_OUTPUT/r.csv\""""
    harm = """[ $SWEEP_ROUND != 1 ] || echo 'VALUE = "damaged"' > $(python -c 'import lib; print(lib.__file__)')"""
    sweep = front.sweep(
        f"{seen}; {harm}", {"a": "lib==1.0"}, repeat=4, env={"pip_args": ["--no-index", "-f", "wheels"]}
    )
    make_wheel(sweep / "wheels", "lib", "1.0")
    front.run(sweep, env=path_with("uv"))
    assert [row["benchmark"] for row in front.json("results", 1) if row["metric"] == "time"] == ["1.0"] * 4


def test_files_that_a_task_adds_to_its_environment_stay_while_another_node_uses_it(front, path_with):
    wait = f"if [ $SWEEP_ROUND = 2 ]; then {BLOCK}; else until [ -e blocked ]; do sleep 0.02; done; fi"
    sweep = front.sweep(
        f"touch $VIRTUAL_ENV/made$SWEEP_ROUND; {wait}; ls $VIRTUAL_ENV/made$SWEEP_ROUND", repeat=2, env={}
    )
    front.submit(sweep, env=path_with("uv"))
    wait_until(lambda: "succeeded" in states(front.json("status", 1)), "the first round")
    sweep.release()
    assert states(front.wait(1)) == ["succeeded"] * 2


def test_a_controller_that_is_down_is_waited_for(front, cluster):
    sweep = front.sweep(f"{WHERE}; {BLOCK}", repeat=2, slurm={"max_allocations": 1})
    front.submit(sweep)
    sweep.await_block()
    cluster.stop("controller")
    sweep.release()
    assert "Unable to contact" in front.await_hold("waiting for Slurm")
    cluster.start_controller()
    assert [task["attempts"] for task in front.wait(1)["tasks"]] == [1, 1]


def test_slurms_reasons_are_shown_and_it_is_asked_only_while_something_is_out(front):
    refused = front.run(front.sweep(env={"install": "touch built"}, slurm={"partition": "absent"}), expect=1)
    assert "invalid partition" in refused["reason"].lower() and refused["environments"] == []
    counting = wrapping(front, "squeue", f'echo "$*" >> {front.root}/asked; exec $REAL "$@"')
    run = front.submit(front.sweep(repeat=3, slurm={"partition": "closed"}), env=counting)
    wait_until(lambda: "3 pending (PartitionDown)" in front.ctl("status").stdout, "the reason")
    assert front.ctl("status", run).stdout.count("PartitionDown") == 3
    front.ctl("cancel", run)
    assert [task["attempts"] for task in front.wait(run, expect=130)["tasks"]] == [0] * 3
    asked = (front.root / "asked").read_text()
    front.run(front.sweep(), "--set", "executor=local", env=counting)
    assert (front.root / "asked").read_text() == asked and asked.splitlines()[0].count("sweepd-") == 3


def test_failures_timeouts_and_disturbances_are_judged_as_on_one_host(folder, cluster, machine):
    machine.set(1, under_load={"clocks_event_reasons.active": "0x40"})
    with slurm.submit_host(folder / "front", cluster, paths=machine.paths) as front:
        run = f"case $SWEEP_CONFIG in bad) echo boom; false;; hot) {machine.load};; late) sleep 600;; esac"
        settings = {"machine": {"gpus": [1], "reruns": 1}, "hooks": machine.hooks, "jobs": [job(run, timeout="2s")]}
        tasks = front.run(front.sweep(configs=["a", "bad", "hot", "late"], **settings), expect=1)["tasks"]
    found = [(task["state"], task["attempts"]) for task in tasks]
    assert found == [("succeeded", 2), ("failed", 1), ("disturbed", 2), ("timed-out", 1)]
    assert tasks[1]["reason"] == "exit 1: boom"


def test_a_bisection_stays_on_one_node_and_begins_again_if_that_dies(front, cluster):
    slower = JOB.replace("$value", '$(awk "BEGIN { print $value * (1 + 0.2 * ${SLURMD_NODENAME#n}) }")')
    pause = f'echo $SLURMD_NODENAME >> "$SWEEP_DIR/nodes"; [ $(wc -l < "$SWEEP_DIR/nodes") != 5 ] || {{ {BLOCK}; }}'
    history = History(front, stepping(1, 1.1, length=2), jobs=[job(f"{pause}; {slower}")])
    client = front.spawn("bisect", history.configure(), "--json")
    history.folder.await_block()
    cluster.fail_node(history.folder.lines("nodes")[0])
    wait_until(lambda: len(history.folder.lines("nodes")) > 5, "the other node")
    cluster.mend()
    result = json.loads(client.communicate()[0])
    assert history.pairs(result) == [[1, 2]] and result["result"][0]["changes"][0]["ratio"] == pytest.approx(1.1)
    assert len(list(itertools.groupby(history.folder.lines("nodes")))) == 2


def test_jobs_are_submitted_as_their_user_and_what_needs_root_is_refused(front, cluster):
    front.binaries = copy_programs(front.root)
    front.restart()
    front.socket.chmod(0o666)
    sweep = front.sweep('id -un > "$SWEEP_DIR/trace"; echo $SLURM_JOB_USER ' + TRACE)
    sweep.path.chmod(0o777)
    nobody = {"user": "nobody", "group": "nogroup", "extra_groups": []}
    front.run(sweep, **nobody)
    assert sweep.lines() == ["nobody"] * 2
    assert "--cpu-freq" in front.refusal("run", sweep, "--set", "machine.governor=performance")
    front.configure(hooks={"before_job": "true"})
    assert "Prolog" in front.refusal("run", sweep, **nobody)


def test_images_and_their_services_run_on_the_nodes_and_a_timeout_leaves_nothing(folder, cluster):
    variables = apptainer_variables(folder / "tools", folder / "home")
    settings = {"binaries": copy_programs(folder), "paths": {"shared": str(folder / "shared")}}
    with slurm.submit_host(folder / "front", cluster, **settings) as front:
        front.socket.chmod(0o666)
        service = {"run": 'exec python3 -m http.server --bind 127.0.0.1 --directory /etc "$SWEEP_PORT"'}
        fetch = f"""python3 -c "import urllib.request as u, widget; u.urlopen('http://127.0.0.1:$SWEEP_PORT/marker')
print('$SWEEP_CONFIG', widget.VALUE, '$SLURMD_NODENAME')" {TRACE}; {RESULT}"""
        # The nodes have process ids of their own, so a lock shows whether the process lives.
        hang = """python3 -c 'import fcntl, os, signal, time
os.setsid(); signal.signal(15, signal.SIG_IGN); held = open(os.environ["SWEEP_CONFIG"] + ".lock", "w")
fcntl.flock(held, fcntl.LOCK_EX); time.sleep(999)' & wait"""
        sweep = front.sweep(
            jobs=[job(fetch, service=service), job(hang, "hang", timeout="4s", grace="0.2s")],
            entries={name: {"image": f"oci-archive:{name}.tar"} for name in ("old", "new")},
            files={"old.tar": Image(widget="1.0").archive(), "new.tar": Image(widget="2.0").archive()},
            env={},
        )
        run = front.run(hand_over(sweep), env=variables, expect=1, **USER)
        outcomes = sorted((task["job"], task["state"]) for task in run["tasks"])
        assert outcomes == [("bench", "succeeded")] * 2 + [("hang", "timed-out")] * 2
        node = run["tasks"][0]["node"]
        assert launches(sweep) == [["old", "1.0", node], ["new", "2.0", node]]
        assert {row["config"] for row in front.json("results", 1) if row["job"] == "bench"} == {"old", "new"}
        for name in ("old", "new"):
            with (sweep / f"{name}.lock").open() as held:
                fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_a_database_on_a_network_file_system_is_refused(rig, machine):
    write_files(
        machine.procfs, {"self/mountinfo": f"1 0 8:1 / / rw - ext4 sda rw\n2 1 0:5 / {rig.root} rw - nfs4 s:/ rw\n"}
    )
    assert "paths.shared" in rig.refusal("run", rig.sweep(executor="slurm"))
    rig.run(rig.sweep())


def test_without_slurm_the_run_fails_and_says_so(host):
    sweep = host.sweep(executor="slurm")
    host.kill()
    host.start(env={"PATH": "/absent"})
    assert "sbatch is not on PATH" in host.run(sweep, env={"PATH": "/absent"}, expect=1)["reason"]


def test_the_cells_of_a_service_share_an_allocation_and_its_log_comes_back(front):
    crash = "[ $SWEEP_CONFIG$SWEEP_ROUND$SWEEP_MATRIX_N != a11 ] || { kill $(<pid-a1); sleep 600; }"
    jobs = [served(f"{FETCH}; {WHERE}; echo took 5 ms; {crash}", matrix={"n": [1, 2, 3]})]
    jobs[0]["service"]["run"] = "echo $$ > pid-$SWEEP_CONFIG$SWEEP_ROUND; " + jobs[0]["service"]["run"]
    jobs[0]["extract"] = [{"regex": r"took (\d+) ms", "unit": "ms"}]
    sweep = front.sweep(configs="ab", jobs=jobs, repeat=2)
    run = front.run(sweep, expect=1)
    (failed,) = [task for task in run["tasks"] if task["state"] != "succeeded"]
    assert "service: it died" in failed["reason"] and len(server_pids(sweep)) == 5
    assert len({(number, allocation) for _, number, _, allocation in launches(sweep)}) == 2
    logs = [step["text"] for step in front.json("logs", 1) if step["title"].startswith("service of ")]
    assert [text.count("GET / ") for text in logs] == [3] * 4
    assert [row["value"] for row in front.json("results", 1) if row["main"] and not row["partial"]] == [0.005] * 11


def test_an_allocation_with_several_cards_uses_slots(folder, cluster, machine):
    with slurm.submit_host(folder / "front", cluster, paths=machine.paths) as front:
        meet = (
            "touch $SLURM_JOB_ID.$SWEEP_SLOT; until [ -e $SLURM_JOB_ID.0 -a -e $SLURM_JOB_ID.1 ]; do sleep 0.02; done"
        )
        jobs = [job(meet, matrix={"n": [1, 2, 3, 4]})]
        sweep = front.sweep(configs="ab", jobs=jobs, slurm={"gpus": 2}, machine={"gpus_per_task": 1})
        places = {(task["cell"], task["node"], *task["gpus"]) for task in front.run(sweep)["tasks"]}
        assert len(places) == 4 and {card for *_, card in places} == {gpu["uuid"] for gpu in machine.state()["gpus"]}
        assert "raise slurm.gpus" in front.refusal("check", sweep, "--set", "machine.gpus_per_task=4")


def test_a_rounds_loads_share_an_allocation_and_a_server(front):
    code = queue_of('40 if config == "base" else 30')
    jobs = [serving(code, "echo $SWEEP_ROUND $SLURM_JOB_ID >> allocations")]
    sweep = front.sweep(configs=["base", "head"], jobs=jobs, repeat=2)
    run = front.run(sweep)
    assert capacities(front) == {"base": [pytest.approx(40, rel=0.02)] * 2, "head": [pytest.approx(30, rel=0.02)] * 2}
    assert len(server_pids(sweep)) == 4 and len(set(sweep.lines("allocations"))) == 2
    assert sum(task["attempts"] for task in run["tasks"]) == len(sweep.lines())


def test_a_race_of_capacities_runs_on_slots_of_a_node_and_can_be_cancelled(folder, cluster, machine):
    with slurm.submit_host(folder / "front", cluster, paths=machine.paths) as front:
        users = {"key": "rate", "from": 1, "to": 6, "whole": True}
        second = f"[ $(wc -l < trace) -lt 3 ] || {{ {BLOCK}; }}"
        jobs = [serving(queue_of("a + 0.5"), second, matrix={"a": [2, 4]}, capacity=users, best={})]
        sweep = front.sweep(jobs=jobs, slurm={"gpus": 2}, machine={"gpus_per_task": 1})
        run = front.submit(sweep)
        sweep.await_block()
        front.ctl("cancel", run)
        assert states(front.wait(run, expect=None)) == ["cancelled"] * 2
        sweep.release()
        front.ctl("retry", run)
        (best,) = front.wait(run)["best"]
        assert (best["winner"], best["value"], best["is_settled"]) == ({"a": 4}, 4, True)
