"""--on HOST, through a real sshd."""

import json
import os
import random
import signal
import subprocess

import pytest

from support.host import BLOCK, RESULT, job, states, wait_until, write_files
from support.packages import Repository
from support.remote import UID, USER, laptop_and_box

BENCH = 'echo "{\\"benchmark\\": \\"x\\", \\"value\\": $(cat time)}" > "$SWEEP_OUTPUT/r.json"'
# Each side publishes what it has.
LISTING = """(find . -name .git -prune -o ! -type d -printf '%p %y %l\\n' | sort
find . -type f -executable ! -path '*/.git/*'
find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 cat) > "$SWEEP_OUTPUT/seen\""""


@pytest.fixture
def laptop(folder):
    with laptop_and_box(folder) as made:
        made.install()
        yield made


@pytest.fixture
def project(laptop):
    repository = Repository(laptop.root / "my project")
    repository.commit({"time": "1.0012", "bench": BENCH, ".gitignore": "ignored\n"})
    return repository


def ab(laptop, project, *arguments, **options):
    return json.loads(laptop.ctl("ab", "--json", *arguments, cwd=project.path, **options).stdout)


def seen_by(run):
    with (
        open(run["published"] + "/head/bench/1/seen", "rb") as head,
        open(run["published"] + "/base/bench/1/seen", "rb") as base,
    ):
        return base.read(), head.read()


def test_ab_takes_uncommitted_work_along_and_the_report_comes_back(laptop, project):
    write_files(project.path, {"time": "1.5012", "ignored": "s3cret"})
    arguments = ["ab", "main", "--rounds", 4, "--fail-on-regression", "--", "sh", "bench"]
    reply = laptop.ctl(*arguments, cwd=project.path, expect=3)
    report = reply.stdout.partition("The report is ")[2].partition("\n")[0]
    assert report.startswith(f"{laptop.root}/.local/share/sweepd/results/box/") and os.path.getsize(report) > 0
    assert "+49.9%" in reply.stdout and "'sweepctl --on box explain 1'" in reply.stdout
    assert laptop.json("status", 1)["user"] == USER and not (laptop.copy_of(project.path) / "ignored").exists()
    assert project.git("status", "--porcelain") == "M time" and not (laptop.root / ".local/state").exists()
    laptop.ctl("report", 1, "-o", "here.md")
    assert "regressed" in (laptop.root / "here.md").read_text()


def test_each_side_has_on_the_host_what_it_has_here_after_every_kind_of_edit(laptop, project, host):
    library = Repository(laptop.root / "library")
    library.commit({"code": "one"})
    project.git("submodule", "-q", "add", str(library.path), "sub")
    project.commit({"folder/file": "a", "kept": "b", "swap/inner": "c", "naïve $(x)\n'": "d"})
    project.git("branch", "start")
    top = project.path

    def swap_file_and_folder():
        subprocess.run(
            "rm -r swap kept; echo e > swap; mkdir kept; echo f > kept/g; mv folder real; ln -s real folder",
            shell=True,
            cwd=top,
            check=True,
        )

    def move_submodule():
        library.commit({"code": "two"})
        project.git("-C", "sub", "pull", "-q")

    def keep_size_and_time():
        before = (top / "time").stat()
        (top / "time").write_text("9.0012")
        os.utime(top / "time", ns=(before.st_atime_ns, before.st_mtime_ns))

    edits = [
        lambda: write_files(top, {"new": "h", os.fsdecode(b"\xff"): "i", "sub/code": "dirty"}),
        lambda: [(top / "new").unlink(), (top / "bench").chmod(0o755), project.git("-C", "sub", "checkout", "-q", ".")],
        keep_size_and_time,
        swap_file_and_folder,
        lambda: [move_submodule(), project.commit({})],
        lambda: [write_files(top, {"ignored": "j"}), project.git("add", "-f", "ignored")],
        lambda: write_files(top, {"later": "k"}),
        lambda: [write_files(top, {".git/info/exclude": "later\nswap\n"}), project.git("rm", "-q", "--cached", "swap")],
        lambda: [project.git("checkout", "-qf", "--detach", "start"), project.git("submodule", "-q", "update")],
    ]
    for edit in edits:
        edit()
        arguments = ["start", "--rounds", 1, "--", LISTING]
        assert seen_by(ab(laptop, project, *arguments)) == seen_by(ab(host, project, *arguments))


def test_any_name_of_a_commit_means_what_it_means_here_also_in_a_shallow_clone(laptop, project):
    commits = [project.commit({"time": f"{number}.0012"}) for number in range(2, 6)]
    project.git("clone", "-q", "--depth=2", f"file://{project.path}", "../clone")
    project.git("branch", "other", commits[0])
    project.path = laptop.root / "clone"
    project.git("checkout", "-qb", "work", "origin/main")
    project.commit({"time": "7.0012"})

    def base_of(name):
        run = ab(laptop, project, name, "--rounds", 1, "--", "true")
        return next(one["commit"] for one in run["environments"] if one["config"] == "base")

    assert [base_of(name) for name in ("@{u}", "origin/main~1", "origin...")] == [commits[3], commits[2], commits[3]]
    project.git("fetch", "-q", "--unshallow")
    assert base_of(commits[0][:8]) == commits[0]
    assert str(laptop.home) not in laptop.refusal("ab", "nothing", "--", "true", cwd=project.path)


def test_a_second_try_sends_only_what_changed(laptop, project):
    noise = random.Random(1)
    project.commit({f"src/{number}": noise.randbytes(1000) for number in range(1000)})
    write_files(project.path, {"untracked": noise.randbytes(2**20)})
    sent = []
    for edit in (
        lambda: None,
        lambda: write_files(project.path, {"src/7": "edited"}),
        lambda: project.git("commit", "-qam", "x"),
    ):
        edit()
        laptop.wire.reset()
        ab(laptop, project, "main", "--rounds", 1, "--", "true")
        sent.append(laptop.wire.counts["up"])
    assert sent[0] > 2 * 2**20 and max(sent[1:]) < 30_000


def test_a_sweep_takes_its_repository_and_what_it_names_and_is_one_sweep_there(laptop, project):
    write_files(laptop.root, {"tools/helper": BENCH, "unrelated": ""})
    sweep = laptop.sweep('sh "$SWEEP_DIR/../tools/helper"; cat "$SWEEP_DIR/data"', source={"repo": str(project.path)})
    sweep.write({"data": "", "results/run1/mine": ""})
    first = laptop.run(sweep)
    assert (
        first["published"] == str(sweep / "results/run1-2")
        and (sweep / "results/run1-2/default/bench/1/r.json").exists()
    )
    assert laptop.wait(1)["published"] == first["published"]
    project.commit({"time": "2.0012"})
    laptop.run(".", cwd=sweep.path)
    assert laptop.json("history", sweep)["benchmarks"][0]["values"] == [1.0012, 2.0012]
    assert sorted(os.listdir(laptop.copy_of(laptop.root))) == ["my project", sweep.path.name, "tools"]
    assert sorted(os.listdir(sweep / "results")) == ["run1", "run1-2", "run2"]
    config = f"start: main~1\nend: main\nthreshold: 5\ndirection: both\ntimeout: 1\nsweep: {sweep.path}"
    write_files(laptop.root, {"search/config.yaml": config})
    assert laptop.json("bisect", "search")["result"][0]["commit2"] == project.git("rev-parse", "main")


def test_a_path_into_the_laptops_tree_leads_to_each_sides_own_file(laptop, project):
    write_files(project.path, {"time": "2.0012"})
    project.path = project.path.rename(laptop.root / "proj")
    run = ab(
        laptop, project, "main", "--rounds", 1, "--", f'cat {project.path}/time ~/proj/time > "$SWEEP_OUTPUT/seen"'
    )
    assert seen_by(run) == (b"1.00121.0012", b"2.00122.0012")


def test_retry_takes_the_mended_files_and_nothing_that_is_gone_here_runs_there(laptop, project):
    write_files(laptop.root, {"real/helper": "exit 1"})
    (project.path / "linked").symlink_to("../real")
    sweep = laptop.sweep('sh ../linked/helper && [ "$NAMED" = yes ]', name="my project/s", pass_env=["NAMED"])
    laptop.run(sweep, expect=1)
    write_files(laptop.root, {"real/helper": "exit 0"})
    laptop.ctl("retry", 1, env={"NAMED": "yes"})
    assert laptop.wait(1)["state"] == "succeeded"
    (sweep / "results/run1/mine").touch()
    (laptop.root / "real/helper").unlink()
    laptop.run(sweep, env={"NAMED": "yes"}, expect=1)
    assert not (laptop.copy_of(sweep) / "results/run1/mine").exists()
    sweep.path.rename(project.path / "renamed")
    assert "is not a sweep folder" in laptop.refusal("run", "s", cwd=project.path)


def test_a_link_in_the_results_never_leads_to_a_file_of_the_laptop(laptop):
    sweep = laptop.sweep(
        'cd "$SWEEP_OUTPUT"; touch a; ln -s a own; ln -s /etc/passwd absolute; ln -s ../../../../../sweep.yaml up'
    )
    assert sorted(os.listdir(laptop.run(sweep)["published"] + "/default/bench/1")) == ["a", "own"]


def test_files_go_and_come_for_import_bundles_and_save(laptop, project, host):
    write_files(
        laptop.root,
        {"out/a b.json": '{"benchmark": "x", "value": 3}', "out/gone.json": '{"benchmark": "y", "value": 4}'},
    )
    assert len(laptop.json("import", "out")["tasks"]) == 2
    (laptop.root / "out/gone.json").unlink()
    assert [row["value"] for row in laptop.json("results", laptop.json("import", "out")["id"])] == [3]
    assert laptop.json("export", 1, "--bundle", "one.bundle")["file"] == str(laptop.root / "one.bundle")
    assert host.json("import", laptop.root / "one.bundle")["tasks_done"] == 2
    host.run(host.sweep(RESULT))
    host.ctl("export", "last", "--bundle", laptop.root / "two.bundle")
    assert laptop.json("import", "two.bundle")["id"] == 3
    ab(laptop, project, "main", "--rounds", 1, "--save", "../saved", "--", "sh", "bench")
    assert host.run(laptop.root / "saved")["state"] == "succeeded"
    assert "nothing.json" in laptop.refusal("import", "nothing.json")


def test_variables_stay_behind_unless_named_and_words_arrive_as_typed(laptop, project):
    words = ["a b", "'", '"', "$HOME `id` $(id)", "*", "\\", "line\nbreak", "--on", "", "ünï;|&"]
    shown = '"$@" "${OMP_NUM_THREADS-no}" "${NAMED-no}" "${OTHER-no}" "$THE_HOSTS" "$SET"'
    script = f'printf "%s\\0" {shown} > "$SWEEP_OUTPUT/seen"'
    variables = {"OMP_NUM_THREADS": "3", "MKL_NUM_THREADS": "2", "NAMED": "yes", "OTHER": "x", "CUDA_HOME": "/x"}
    options = ["--rounds", 1, "--set", "pass_env=[NAMED, MKL_NUM_THREADS]", "--var", "SET=$x 'y'", "--json"]
    reply = laptop.ctl("ab", "main", *options, "--", "sh", "-c", script, "sh", *words, cwd=project.path, env=variables)
    assert seen_by(json.loads(reply.stdout))[1].decode().split("\0")[:-1] == [
        *words,
        "no",
        "yes",
        "no",
        "own",
        "$x 'y'",
    ]
    assert "your OMP_NUM_THREADS can affect speed" in reply.stderr
    shell = laptop.ctl(
        "env", "shell", 1, "head", "--", "sh", "-c", 'printf "%s\\0" "$@"; exit 7', "sh", *words, expect=7
    )
    assert shell.stdout.endswith("\0".join(words) + "\0")


def test_a_tool_is_found_where_its_installer_puts_it(laptop, project):
    write_files(laptop.home, {".local/bin/measure": f"#!/bin/sh\n{BENCH}"})
    (laptop.home / ".local/bin/measure").chmod(0o755)
    os.chown(laptop.home / ".local", UID, UID)
    assert ab(laptop, project, "main", "--rounds", 1, "--", "measure")["state"] == "succeeded"


def blocked_run(laptop, **options):
    sweep = laptop.sweep(jobs=[job(f"{RESULT}; {BLOCK}")], hooks={"teardown": "touch torn-down"})
    client = laptop.spawn("run", sweep, **options)
    # Progress comes while the job runs.
    next(line for line in client.stderr if "bench" in line)
    wait_until((laptop.copy_of(sweep) / "blocked").exists)
    return sweep, client


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_of_the_whole_group_cancels(laptop, how):
    sweep, client = blocked_run(laptop, start_new_session=True)
    os.killpg(client.pid, how)
    client.communicate(timeout=60)
    assert client.returncode == 130 and states(laptop.json("status", 1)) == ["cancelled"]
    assert (laptop.copy_of(sweep) / "torn-down").exists()


@pytest.mark.parametrize("what", ["the wire", "the client"])
def test_a_lost_connection_cancels_nothing_and_wait_attaches_again(laptop, what):
    sweep, client = blocked_run(laptop)
    laptop.wire.cut() if what == "the wire" else client.kill()
    _, said = client.communicate(timeout=60)
    assert what == "the client" or (client.returncode == 4 and "'sweepctl --on box wait 1' attaches again" in said)
    assert laptop.json("status", 1)["state"] == "running"
    (laptop.copy_of(sweep) / "go").touch()
    assert laptop.wait(1)["state"] == "succeeded" and (sweep / "results/run1/report.html").exists()


@pytest.mark.parametrize(
    ("stage", "limit"),
    [
        ("logging in", {"up": 500}),
        ("sending commits", {"up": 2**19}),
        ("sending files", {"up": 7 * 2**18}),
        ("fetching results", {"down": 2**19}),
    ],
)
def test_a_connection_cut_at_any_stage_leaves_nothing_wrong_behind(laptop, project, host, stage, limit):
    noise = random.Random(1)
    project.commit({"large": noise.randbytes(2**20)})
    project.git("rm", "-q", "large")
    write_files(project.path, {"a-short-lived": "x", "untracked": noise.randbytes(2**20)})
    arguments = ["main", "--rounds", 1, "--", LISTING]
    laptop.wire.reset(**limit)
    assert "the connection" in ab(laptop, project, *arguments, expect=4)["error"]
    laptop.wire.reset()
    assert len(laptop.json("list")) == (stage == "fetching results")
    (project.path / "a-short-lived").unlink()
    run = ab(laptop, project, *arguments)
    assert seen_by(run) == seen_by(ab(host, project, *arguments))
    assert os.listdir(os.path.dirname(run["published"])) == [run["label"]]


def test_a_jump_host_and_the_variable_serve_too(laptop, project):
    config = (laptop.root / "ssh_config").read_text()
    behind = config.replace("Host box", "Host behind") + "  ProxyJump box\n  RemoteCommand exit 1\n  RequestTTY force\n"
    write_files(laptop.root, {"ssh_config": config + behind})
    variables = {**laptop.environment, "SWEEPD_HOST": "behind"}
    doctor = subprocess.run([laptop.binaries / "sweepctl", "doctor"], env=variables, capture_output=True, text=True)
    assert "CHECK" in doctor.stdout, doctor.stderr
    assert subprocess.check_output([laptop.binaries / "sweepctl", "status"], env=variables, text=True).startswith(
        "Nothing"
    )
