import os
import random
import signal
import subprocess
import sys

import pytest

from support.host import BLOCK, TRACE, job, states, wait_until, write_files
from support.packages import make_wheel, project_files

SHOW = f"python -c 'import pkg; print(pkg.VALUE)' {TRACE}"
FILE = "$(python -c 'import pkg; print(pkg.__file__)')"


@pytest.fixture
def uv(path_with):
    return path_with("uv")


@pytest.fixture
def pkg(folder):
    """A wheel that no other test has, as its value is this test's folder."""
    return make_wheel(folder, "pkg", "2", value=folder.name)


def test_packages_interpreter_and_differences_are_recorded(warm_host, uv, folder):
    configs = {
        "old": make_wheel(folder, "pkg", "1"),
        "new": f"{make_wheel(folder, 'pkg', '2')}\n{make_wheel(folder, 'more', '3')}",
    }
    version = "{}.{}".format(*sys.version_info)
    sweep = warm_host.sweep(
        SHOW, {name: str(text) for name, text in configs.items()}, env={"python": version}, baseline="old"
    )
    table = warm_host.ctl("run", sweep, env=uv).stdout
    assert sweep.lines() == ["2", "1"] and "pkg 2, +more 3" in table
    run = warm_host.json("status", "last")
    used = {environment["id"]: environment for environment in run["environments"]}[run["tasks"][0]["environment"]]
    assert (used["packages"]["more"], used["backend"]) == ("3", "venv") and used["python_version"].startswith(version)


def test_a_package_is_compiled_once_and_linked_and_scripts_name_their_own_interpreter(
    warm_host, installer, pkg, folder
):
    probe = f"""
        cd "$VIRTUAL_ENV"
        stat -c %i lib/*/*/pkg/__init__.py lib/*/*/pkg/__pycache__/*.pyc {TRACE}
        [ "$(pkg)" = "$PWD/bin/python" ]
        pip --version | grep -F "$PWD"
        python -v -c "import pkg" 2>&1 | grep "pkg.*pyc matches"
    """
    sweep = warm_host.sweep(
        probe,
        {name: f"{pkg}\n{make_wheel(folder, name, '1')}" for name in "ab"},
        env={},
        name=f"with space {installer[0]}",
    )
    run = warm_host.run(sweep, env=installer[1])
    assert sweep.lines()[:2] == sweep.lines()[2:]
    assert len({environment["key"] for environment in run["environments"]}) == 2


@pytest.mark.parametrize("named_by", ["path", "find-links"])
def test_a_wheel_replaced_under_the_same_name_is_noticed(warm_host, installer, folder, named_by):
    wheel = make_wheel(folder, "pkg", "1", value="aaa")
    sweep = warm_host.sweep(
        SHOW, {"a": str(wheel) if named_by == "path" else f"--no-index\n-f {folder}\npkg==1"}, env={}
    )
    warm_host.run(sweep, env=installer[1])
    before = wheel.stat()
    make_wheel(folder, "pkg", "1", value="bbb")
    os.utime(wheel, ns=(before.st_atime_ns, before.st_mtime_ns))
    warm_host.run(sweep, env=installer[1])
    assert sweep.lines() == ["aaa", "bbb"]


def test_a_changed_local_project_is_built_again(warm_host, installer):
    sweep = warm_host.sweep(f"cd /; {SHOW}", {"a": "."}, project_files("pkg", "one"), env={})
    warm_host.run(sweep, env=installer[1])
    sweep.write({"pkg.py": "VALUE = 'two'"})
    warm_host.run(sweep, env=installer[1])
    assert sweep.lines() == ["one", "two"]


def test_an_editable_project_is_compiled_before_its_first_import(warm_host, installer):
    sweep = warm_host.sweep("ls __pycache__/pkg.*.pyc", {"a": "-e ."}, project_files("pkg", "one"), env={})
    assert states(warm_host.run(sweep, env=installer[1])) == ["succeeded"]


def test_refresh_decides_when_the_index_is_asked(warm_host, installer, index):
    index.add("pkg", "1")
    sweep = warm_host.sweep(
        SHOW,
        {"nightly": "pkg", "pinned": "pkg==1"},
        env={"pip_args": ["-i", index.url, "--trusted-host", index.address]},
    )
    warm_host.run(sweep, env=installer[1])
    index.add("pkg", "2")
    index.requests.clear()
    warm_host.run(sweep, "--only", "pinned", env=installer[1])
    warm_host.run(sweep, "--set", "env.refresh=never", env=installer[1])
    assert index.requests == []
    warm_host.run(sweep, "--only", "nightly", env=installer[1])
    index.add("pkg", "1+rebuilt")
    warm_host.run(sweep, "--only", "pinned", "--set", "env.refresh=always", env=installer[1])
    assert sweep.lines() == ["1", "1", "1", "1", "1", "2", "1+rebuilt"]


def test_install_runs_again_only_when_what_it_depends_on_changes(warm_host, uv, folder):
    for version in "12":
        make_wheel(folder, "pkg", version)
    env = {"install": f"echo install {TRACE}", "inputs": ["input"], "pip_args": ["--no-index", "-f", str(folder)]}
    sweep = warm_host.sweep(configs={"a": "pkg\n-c ../pins"}, files={"input": "1", "pins": "pkg==1"}, env=env)
    counts = []
    for files, arguments in [
        ({}, []),
        ({"configs/a.txt": "pkg  # why\n-c ../pins"}, []),
        ({"input": "2"}, []),
        ({"pins": "pkg==2"}, []),
        ({}, ["--var", "CFLAGS=-O3"]),
    ]:
        sweep.write(files)
        warm_host.run(sweep, *arguments, env=uv)
        counts.append(len(sweep.lines()))
    assert counts == [1, 1, 2, 3, 4]


def test_an_input_that_is_mended_before_a_retry_is_not_cached_as_the_broken_one(host):
    sweep = host.sweep(
        files={"install.sh": "false"}, env={"backend": "none", "install": "sh install.sh", "inputs": ["install.sh"]}
    )
    host.run(sweep, expect=1)
    sweep.write({"install.sh": "true"})
    host.ctl("retry", 1)
    host.wait(1)
    sweep.write({"install.sh": "false"})
    assert states(host.run(sweep, expect=1)) == ["env-failed"]


def test_a_shell_and_a_run_never_share_an_environment(host):
    sweep = host.sweep(BLOCK, env={"backend": "none", "install": "true"})
    host.submit(sweep)
    sweep.await_block()
    assert "is measuring in this environment" in host.ctl("env", "shell", 1, "default", expect=1).stderr
    sweep.release()
    host.wait(1)
    shell = host.spawn("env", "shell", 1, "default", "--", "sh", "-c", "echo open; cat", stdin=subprocess.PIPE)
    assert shell.stdout.readline() == "open\n"
    run = host.submit(sweep)
    wait_until(lambda: "waiting for a 'sweepctl env shell'" in host.ctl("logs", run).stdout)
    shell.communicate()
    host.wait(run)


@pytest.mark.parametrize(
    "damage",
    [
        f"echo 'VALUE = 0' >> {FILE}",
        f"""f={FILE}; cp -p "$f" old; sed s/sweepd-/tamper-/ old 1<> "$f"; touch -r old "$f\"""",
        f"""f={FILE}; echo 'VALUE = 0' >> "$f"; rm "$f\"""",
        'pip install -q --no-index "$OTHER"',
        'echo "import pkg; pkg.VALUE = 0" > "$(dirname ' + FILE + ')/../evil.pth"',
    ],
    ids=["edit", "hidden-edit", "edit-and-delete", "install", "add"],
)
def test_a_job_that_changes_its_environment_affects_nothing_after_it(warm_host, uv, pkg, folder, damage):
    intact = f'{SHOW}; grep -q "sweepd-" {FILE}'
    jobs = [job(f"[ $SWEEP_CONFIG != a ] || {{ {damage}; }}", "damage"), job(intact)]
    configs = {name: f"{pkg}\n{make_wheel(folder, name, '1')}" for name in "ab"}
    sweep = warm_host.sweep(configs=configs, jobs=jobs, env={}, vars={"OTHER": str(make_wheel(folder, "pkg", "1"))})
    run = warm_host.run(sweep, env=uv)
    assert "modified its environment" in run["tasks"][0]["warnings"][0]
    warm_host.run(warm_host.sweep(intact, {"c": str(pkg)}, env={}), env=uv)
    assert sweep.lines() == [folder.name] * 2


def test_an_install_step_may_edit_shared_files_for_its_own_config(warm_host, uv, pkg, folder):
    patch = f"""[ $SWEEP_CONFIG != a ] || echo 'VALUE += "-patched"' >> {FILE}"""
    sweep = warm_host.sweep(
        f"{SHOW}; [ $SWEEP_CONFIG = a ] || [ $(stat -c %h {FILE}) -gt 1 ]",
        dict.fromkeys("ab", str(pkg)),
        env={"install": patch},
    )
    assert warm_host.run(sweep, env=uv)["warnings"] == []
    assert sweep.lines() == [f"{folder.name}-patched", folder.name]


def test_a_deleted_interpreter_is_noticed_before_reuse(warm_host, uv, pkg):
    sweep = warm_host.sweep(f'{SHOW}; echo "$VIRTUAL_ENV" > prefix', {"a": str(pkg)}, env={})
    warm_host.run(sweep, env=uv)
    os.unlink(sweep.lines("prefix")[0] + "/bin/python")
    assert "changed env/bin/python" in warm_host.run(sweep, env=uv)["warnings"][0]
    assert len(sweep.lines()) == 2


def test_a_half_built_environment_is_never_used(warm_host):
    sweep = warm_host.sweep(
        '[ -e "$VIRTUAL_ENV/whole" ]',
        env={
            "install": f'[ ! -e "$VIRTUAL_ENV/half" ]; touch "$VIRTUAL_ENV/half"; {BLOCK}; touch "$VIRTUAL_ENV/whole"'
        },
    )
    run = warm_host.submit(sweep)
    sweep.await_block()
    (sweep / "blocked").unlink()
    os.kill(warm_host.open_supervisors()[-1], signal.SIGKILL)
    sweep.await_block()
    sweep.release()
    warm_host.wait(run)


@pytest.mark.parametrize("wish, state", [("pkg==2", "env-failed"), ("pkg>=2", "env-failed"), ("pkg>=1", "succeeded")])
def test_a_pin_that_install_broke_is_reported_before_any_timing(warm_host, uv, pkg, folder, wish, state):
    env = {
        "install": f"pip install -q --no-index {make_wheel(folder, 'pkg', '1')}",
        "pip_args": ["--no-index", "-f", str(folder)],
    }
    sweep = warm_host.sweep(SHOW, {"a": wish}, env=env)
    run = warm_host.run(sweep, env=uv, expect=None)
    assert states(run) == [state]
    if state == "env-failed":
        assert f"broke the pin {wish}: it left pkg 1" in run["tasks"][0]["reason"] and sweep.lines() == []
    else:
        assert run["environments"][0]["packages"]["pkg"] == "1"


def test_the_submitters_python_setup_does_not_leak_in(warm_host, folder):
    write_files(
        folder, {"path/leak.py": "", ".local/lib/python{}.{}/site-packages/leak.py".format(*sys.version_info): ""}
    )
    sweep = warm_host.sweep("python -c 'import json'; ! python -c 'import leak'", env={})
    warm_host.run(sweep, env={"HOME": str(folder), "PYTHONPATH": str(folder / "path"), "PYTHONHOME": "/nowhere"})


def test_each_config_warms_only_its_own_compile_caches(host):
    warm = """for cache in "$TRITON_CACHE_DIR" "$TORCHINDUCTOR_CACHE_DIR" "$CUDA_CACHE_PATH"; do
        [ -d "$cache" ] && s="${s-} warm" || s="${s-} cold"; mkdir -p "$cache"; done"""
    sweep = host.sweep(f"{warm}; echo $SWEEP_ROUND $s {TRACE}", "ab", repeat=2, caches="run")
    for _ in range(2):
        host.run(sweep)
    assert sweep.lines() == (["1 cold cold cold"] * 2 + ["2 warm warm warm"] * 2) * 2


def test_a_sweep_far_larger_than_the_cache_runs_in_blocks_with_the_baseline(new_host, uv, folder):
    host = new_host().start()
    host.run(host.sweep(env={}))
    limit = host.json("env", "list")[0]["size"] + 22 * 2**20
    host.configure(limits={"env_cache": limit})
    names = [f"n{number}" for number in range(12)]
    configs = {
        name: str(make_wheel(folder, "pkg", name[1:], files={"pkg/data": random.Random(name).randbytes(4 << 20)}))
        for name in names
    }
    cache = next(host.state.glob("users/*/cache"))
    sweep = host.sweep(f"{SHOW}; du -sB1 {cache}/items | cut -f1 >> sizes", configs, env={}, repeat=2)
    result = host.ctl("run", sweep, env=uv)
    run = host.json("status", "last")
    assert sweep.lines() == [task["config"][1:] for task in run["tasks"]]
    assert max(map(int, sweep.lines("sizes"))) <= limit
    blocks = [
        sorted(task["config"] for task in run["tasks"] if task["block"] == block)
        for block in {task["block"] for task in run["tasks"]}
    ]
    assert len(blocks) > 2 and all(block.count("n0") == 2 for block in blocks)
    assert sorted(name for block in blocks for name in block if name != "n0") == sorted(names[1:] * 2)
    assert result.stderr.count("environment ready") == len(names)
    assert states(host.run(sweep, "--set", "repeat=1", env=uv)) == ["succeeded"] * len(names)


def test_nothing_is_built_while_a_task_runs(warm_host):
    sweep = warm_host.sweep(f"echo job {TRACE}", "abc", env={"backend": "none", "install": f"echo build {TRACE}"})
    warm_host.run(sweep)
    assert sweep.lines() == ["build"] * 3 + ["job"] * 3


def test_a_lock_file_as_a_config_gives_the_same_environment(warm_host, installer, index):
    index.add("pkg", "1", requires=["dep"])
    index.add("dep", "1")
    sweep = warm_host.sweep(configs={"a": "pkg"}, env={"pip_args": ["-i", index.url]})
    first = warm_host.run(sweep, env=installer[1])
    for name in ("pkg", "dep"):
        index.add(name, "2")
    sweep = warm_host.sweep(configs={"a": (warm_host.root / first["published"] / "a/a.lock.txt").read_text()}, env={})
    again = warm_host.run(sweep, env=installer[1])["environments"][0]
    assert (again["key"], again["packages"]["dep"]) == (first["environments"][0]["key"], "1")


def test_env_shell_opens_a_runs_environment_even_after_eviction_and_is_never_evicted_itself(new_host, uv, pkg, folder):
    host = new_host().start()
    sweep = host.sweep(configs={"a": str(pkg)}, env={}, vars={"V": "set"})
    host.run(sweep, env=uv)
    [listed] = host.json("env", "list")
    assert listed["size"] > listed["own_size"] > 0 and listed["last_used"].endswith("Z")
    host.ctl("gc", "--cache")
    assert host.json("env", "list") == []
    shell = host.spawn(
        "env",
        "shell",
        1,
        "a",
        "--",
        "bash",
        "-c",
        f"{BLOCK}; {SHOW}; echo $V '[a,b]'; echo x >> {FILE}; exit 5",
        env=uv,
    )
    sweep.await_block()
    host.ctl("gc", "--cache")
    sweep.release()
    out, err = shell.communicate()
    assert (shell.returncode, out, sweep.lines()) == (5, "set [a,b]\n", [folder.name])
    assert "no run will see that" in err
