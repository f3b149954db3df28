"""`explain RUN`, with the real py-spy, perf and PyTorch. nsys is a stand-in, unless scripts/test-nvidia names it."""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest

from support.browser import visit
from support.history import JOB, History
from support.host import BLOCK, REPOSITORY, SYSTEM_PATH, TRACE, job
from support.nightly import Nightly, settled_alerts
from support.packages import Repository
from support.traces import lengthen, model_trace, nsight_export, rename

HOSTILE = "</script><b>x"
# A benchmark's value in `times` is also its thousands of samples.
SELF_PROFILING = (
    JOB
    + """
[ -z "$SWEEP_PROFILE" ] || awk '{print "main;work_" $1, $2 * 1000}' times > "$SWEEP_OUTPUT/stacks.txt\""""
)
PYTHON = """
import os, time
def steady():
    end = time.perf_counter() + 0.2
    while time.perf_counter() < end:
        for _ in range(1000): pass
def tokenize(seconds):
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        for _ in range(1000): pass
steady()
tokenize(float(os.environ["COST"]))
"""
CPP = """
#include <cstdlib>
#include <ctime>
volatile long sink;
// For a CPU time, as a count of iterations takes several times longer in some launches of a busy host.
#define SPIN(seconds, step) for (auto end = clock() + (seconds) * CLOCKS_PER_SEC; clock() < end;) \\
  for (long i = 0; i < 1000000; ++i) sink = i + step
namespace mesh {
__attribute__((noinline)) void steady() { SPIN(0.05, 0); }
__attribute__((noinline)) void refine(double seconds) { SPIN(seconds, 1); }
}
int main(int, char** argv) { mesh::steady(); mesh::refine(std::atof(argv[1])); }
"""
TORCH = """
import os, torch
torch.set_num_threads(1)
size = int(float(os.environ["COST"]) * 1000)
a, b = torch.rand(size, size), torch.rand(200_000)
schedule = torch.profiler.schedule(wait=0, warmup=1, active=5, repeat=1)
with torch.profiler.profile(schedule=schedule, with_stack=True) as profiler:
    for _ in range(6):
        torch.nn.functional.linear(a, a)
        b.exp()
        profiler.step()
profiler.export_chrome_trace(os.environ["SWEEP_OUTPUT"] + "/trace.json.gz")
"""


def costly(host, run, files=None, fast=0.1, slow=0.7, **keys):
    """Its measured launches only report COST, so that they are quick and their verdict is sure."""
    script = f"""echo "{{\\"benchmark\\": \\"b\\", \\"value\\": $COST}}" > "$SWEEP_OUTPUT/r.json"
        [ -e measured ] || exit 0
        {run}"""
    entries = {"old": {"vars": {"COST": str(fast)}}, "new": {"vars": {"COST": str(slow)}}}
    settings = keys.pop("settings", {})
    sweep = host.sweep(jobs=[job(script, **keys)], files=files, entries=entries, baseline="old", repeat=4, **settings)
    run = host.run(sweep)
    (sweep / "measured").touch()
    return sweep, run


def stacks(slowed="slowed"):
    return (
        f"""awk -v n=$COST 'BEGIN {{ print "main;steady 500\\nmain;load;{slowed}", n * 1000 }}' > "$SWEEP_OUTPUT/p\""""
    )


def top_of(answer):
    return answer["causes"][0]["name"], answer["causes"][0]["why"]


def test_py_spy_names_a_slowed_python_function_and_its_launches_count_nowhere(host, path_with):
    sweep, run = costly(host, "./launch", {"launch": "#!/bin/sh\nsleep 0.5; python3 bench.py", "bench.py": PYTHON})
    (sweep / "launch").chmod(0o755)
    results, history = host.json("results", 1), host.json("history", sweep)
    answer = host.json("explain", 1, env=path_with("py-spy"))
    assert top_of(answer) == ("tokenize (bench.py)", "slower") and "chose py-spy" in answer["notes"][-1]
    assert (answer["kind"], answer["benchmark"], answer["config"], answer["reproduced"]) == ("cpu", "b", "new", True)
    order = [task["config"] for task in host.json("status", 2)["tasks"]]
    assert len(order) == 8 and all(order[at] != order[at + 1] for at in range(0, 8, 2))
    assert (host.json("results", 1), host.json("history", sweep)) == (results, history)
    assert host.json("status", "last")["id"] == 1 and "tokenize" in host.ctl("status", 1).stdout
    assert all(Path(one["file"]).exists() for one in answer["before_profiles"] + answer["after_profiles"])


def test_perf_names_a_slowed_cpp_function(host):
    probe = ["perf", "record", "-o", host.root / "probe", "-e", "cpu-clock", "true"]
    if not shutil.which("perf") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("perf cannot record here")
    sweep, _ = costly(host, "./bench $COST", {"bench.cpp": CPP}, fast=0.02, slow=0.4)
    subprocess.run(["g++", "-O1", "-fno-omit-frame-pointer", "-o", sweep / "bench", sweep / "bench.cpp"], check=True)
    answer = host.json("explain", "last")
    assert top_of(answer) == ("mesh::refine", "slower") and "chose perf" in answer["notes"][-1]


def test_pytorchs_profiler_names_a_slowed_operator(host):
    python = REPOSITORY / "build/tools/torch/bin/python"
    if not python.exists():
        pytest.skip("PyTorch is not installed")
    # The traces hold wall times, which the tests that run beside this one would make too noisy to name a cause.
    # Linux may share the CPUs among sessions first, so the job raises the priority of its own session too.
    script = f'[ "$SWEEP_PROFILE" = 1 ]; echo -20 > /proc/self/autogroup || true; nice -n -20 {python} bench.py'
    costly(host, script, {"bench.py": TORCH}, slow=0.9, profile="files")
    answer = host.json("explain", 1)
    assert (answer["kind"], answer["per"], top_of(answer)) == ("cpu", "step", ("aten::mm", "slower"))
    assert [frame["name"] for frame in answer["flame"]].count("aten::mm") == 1


NSYS = """#!/bin/bash
echo "$*" | head -n 1 >> "$SWEEP_DIR/trace"
mode=$1
until [ "$1" = -o ]; do shift; done
if [ $mode = profile ]; then "${@:3}"; touch "$2.nsys-rep"; exit; fi
[ -e "$3" ] && cp "$SWEEP_DIR/$SWEEP_CONFIG.db" "$2"
"""


def test_auto_takes_nsys_for_gpu_work_and_its_files_go_nowhere(rig, machine, browser):
    rig.configure(paths=machine.paths, uploads={"tracker": {"type": "github-issue", "repo": "a/b"}})
    sweep, run = costly(rig, "true", {"bin/nsys": NSYS}, settings={"machine": {"gpus": [0]}})
    (sweep / "bin/nsys").chmod(0o755)
    nsight_export(sweep / "old.db", rename(model_trace(), {"ampere": "ampere&amp;"}))
    nsight_export(sweep / "new.db", rename(lengthen(model_trace(), "sgemm", 3), {"ampere": "ampere&amp;"}))
    answer = rig.json("explain", 1, env={"PATH": f"{sweep / 'bin'}:{SYSTEM_PATH}"})
    assert (answer["kind"], top_of(answer)) == ("gpu", ("ampere&amp;_sgemm_128x64_nn", "slower"))
    assert "profile --trace=cuda,nvtx --cuda-graph-trace=node" in sweep.lines()[0]
    assert Path(answer["after_profiles"][0]["file"]).parent.stat().st_mode & 0o077 == 0
    assert [path for path in (sweep / "results").rglob("*") if "profile" in path.name] == []
    assert "stay on this host" in rig.refusal("upload", 2, "--to", "tracker")
    with visit(browser, Path(run["published"], "report.html").as_uri()) as page:
        assert page.locator(".kernels .label").first.text_content() == "ampere&amp;_sgemm_128x64_nn"
        before, after = (page.locator(f".pair .{side}").first.bounding_box()["width"] for side in ("before", "after"))
        assert after / before == pytest.approx(3, rel=0.02)


FORKING = """
#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>
#include <unistd.h>
int main() {
  nvtxMarkA("frontend");
  if (fork() == 0) { nvtxRangePushA("engine"); nvtxRangePop(); return 0; }
  wait(0);
}
"""


@pytest.mark.skipif("SWEEPD_NSYS" not in os.environ, reason="scripts/test-nvidia fetches the real nsys")
def test_the_real_nsys_follows_a_fork_leaves_orphans_and_keeps_the_umask(host):
    tools = Path(os.environ["SWEEPD_NSYS"]).parent
    script = f"umask {TRACE}; setsid sleep 600 & ./server"
    sweep, _ = costly(host, script, {"server.c": FORKING}, profile="nsys", timeout="30s")
    subprocess.run(["cc", "-I", tools / "nvtx/include", "-o", sweep / "server", sweep / "server.c", "-ldl"], check=True)
    reply = host.ctl("explain", 1, env={"PATH": f"{tools}:{SYSTEM_PATH}"}, umask=0o027, expect=1)
    assert "it holds no GPU work" in reply.stdout and set(sweep.lines()) == {"0027"}
    assert [task["attempts"] for task in host.json("status", 2)["tasks"]] == [1] * 8
    with contextlib.closing(sqlite3.connect(next(host.state.rglob("profile.sqlite")))) as export:
        assert export.execute("SELECT text FROM NVTX_EVENTS ORDER BY start").fetchall() == [("frontend",), ("engine",)]


def test_the_regressed_row_shows_its_causes_and_a_flame_graph(host, browser):
    _, run = costly(host, stacks(HOSTILE), profile="files")
    assert HOSTILE in host.ctl("explain", 1).stdout
    with visit(browser, Path(run["published"], "report.html").as_uri()) as page:
        assert f"cause: {HOSTILE}" in page.locator("td.verdict").first.text_content()
        frames = page.locator("tr.detail .flame button")
        assert frames.all_text_contents() == ["all", "main", "load", HOSTILE, "steady"]
        frames.nth(2).click()
        assert frames.all_text_contents() == ["load", HOSTILE]
    host.ctl("report", 1, "-o", "report.md")
    assert "## Why b changed" in (host.root / "report.md").read_text()


def test_it_says_when_the_profiled_launches_do_not_show_the_regression(host):
    same = """echo '{"benchmark": "b", "value": 1}' > "$SWEEP_OUTPUT/r.json"; COST=1; """
    costly(host, same + stacks(), profile="files")
    answer = host.json("explain", 1)
    assert (answer["reproduced"], answer["causes"]) == (False, [])
    assert "do not show the regression" in answer["warnings"][0]


@pytest.mark.parametrize(
    ("profile", "run", "remedy"),
    [
        ("py-spy", "true", "pip install py-spy"),
        ("nsys", "true", "install Nsight Systems"),
        ("perf", "true", "perf_event_paranoid"),
        ("files", "true", "when SWEEP_PROFILE is 1"),
        ("files", "exit 7", "exit 7"),
    ],
)
def test_a_missing_profiler_or_permission_gets_the_remedy(host, profile, run, remedy):
    sweep, _ = costly(host, run, {"bin/perf": "#!/bin/sh\necho No permission >&2; exit 1"}, profile=profile)
    (sweep / "bin/perf").chmod(0o755)
    reply = host.ctl("explain", 1, env={"PATH": f"{sweep / 'bin'}:{SYSTEM_PATH}", "PIP_NO_INDEX": "1"}, expect=1)
    assert remedy in reply.stdout and remedy in host.json("status", 2)["reason"]


def test_what_cannot_be_explained_is_refused(host):
    costly(host, stacks(), fast=0.1001, slow=0.1001, profile="files")
    assert "nothing to explain" in host.refusal("explain", 1)
    assert "no time of a benchmark 'zz'" in host.refusal("explain", 1, "--benchmark", "zz")
    assert "is the baseline" in host.refusal("explain", 1, "--config", "old")
    assert "its verdict was unchanged" in host.json("explain", 1, "--benchmark", "b")["notes"][-1]
    assert "itself the explanation" in host.refusal("explain", 2)
    costly(host, "true", service={"run": "sleep 1000", "ready": "true"})
    assert "profile: files" in host.refusal("explain", 3)
    assert "py-spy" in host.refusal("check", host.sweep(jobs=[job("true", profile="pyspy")]))


def test_an_explanation_survives_a_restart(host):
    sweep, _ = costly(host, f"{BLOCK}; {stacks()}", profile="files")
    client = host.spawn("explain", 1, "--json")
    sweep.await_block()
    host.restart()
    sweep.release()
    assert top_of(json.loads(client.communicate()[0])) == ("slowed", "slower")


def test_a_bisections_culprit_is_explained(host):
    tables = [{"x": 1, "y": 1}] * 2 + [{"x": 1, "y": 2}] * 2
    History(host, tables, jobs=[job(SELF_PROFILING, profile="files")]).bisect()
    answer = host.json("explain", "last")
    assert (answer["benchmark"], top_of(answer), answer["reproduced"]) == ("y", ("work_y", "slower"), True)


@pytest.mark.parametrize("follow_up", [["explain"], ["confirm", "bisect", "explain"]])
def test_an_alert_gets_its_cause(host, follow_up):
    # Its own time must not raise an alert, so it is long beside the noise, and only a large change counts.
    prepare = job('sleep 0.3; echo ready > "$SWEEP_DIR/prepared-$SWEEP_RUN_ID"', "prepare")
    nightly = Nightly(
        host, follow_up=follow_up, compare={"min_effect": "30%"}, jobs=[prepare, job(SELF_PROFILING, profile="files")]
    )
    culprit = nightly.change(around=1, y=10)
    nightly.night(expect=3)
    (alert,) = settled_alerts(host)
    assert "work_y" in alert["cause"] and "work_y" in host.ctl("alerts").stdout
    assert (
        len(alert["follow_ups"]) == len({"confirm", *follow_up})
        and (nightly.folder / f"prepared-{alert['follow_ups'][-1]}").exists()
    )
    assert (culprit in nightly.folder.lines()[-2:]) == ("bisect" in follow_up)
    assert host.json("status", 5)["explanations"][0]["benchmark"] == "y"


def test_ab_explains_and_the_cause_goes_into_the_comment(host, folder, github):
    host.configure(uploads={"comment": {"type": "github-comment"}})
    repository = Repository(folder / "repository")
    repository.commit({"times": "x 1\n", "before": ""})
    (repository.path / "times").write_text("x 2\n")
    sweep = host.sweep(jobs=[job(SELF_PROFILING, profile="files")], vars={"BETTER": "lower"})
    on_ci = {"GITHUB_ACTIONS": "true", "GITHUB_REPOSITORY": "acme/widgets", "GITHUB_RUN_ID": "1", **github.env}
    words = ["ab", "HEAD", "--sweep", sweep, "--rounds", 4, "--explain", "--upload", "--fail-on-regression"]
    reply = host.ctl(*words, cwd=repository.path, env={**on_ci, "GITHUB_REF": "refs/pull/2/merge"}, expect=3)
    assert "is work_x in main, which takes longer" in reply.stdout
    (comment,) = github.comments
    assert "work\\_x" in comment["body"]
    (repository.path / "times").write_text("x 1\n")
    assert host.json(*words[:-2], cwd=repository.path)["explanations"] == []
