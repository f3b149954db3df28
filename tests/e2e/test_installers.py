"""pip and uv, each given the same files, must install the same."""

import ensurepip

import pytest

from support.host import job, states, write_files
from support.packages import Repository, make_wheel, project_files, serve_index, sha256


def values(*modules):
    program = f"import {', '.join(modules)}; print({', '.join(f'{module}.VALUE' for module in modules)})"
    return f'cd /; python -c "{program}" >> "$SWEEP_DIR/trace"'


def run_config(host, installer, text, modules, files=None, variables=None, **env):
    """Returns what the job saw. The installer asked for must be the one that is recorded."""
    name, path = installer
    sweep = host.sweep(values(*modules), {"a": text}, files, env=env)
    run = host.run(sweep, env={**path, **(variables or {})})
    assert (run["environments"][0]["installer"], run["warnings"]) == (name, [])
    return sweep.lines()[0]


def test_options_includes_continuations_markers_and_windows_line_ends(warm_host, installer, index, folder):
    for version in ("1.0", "2.0rc1"):
        index.add("early", version, requires=["dep"])
    for version in ("1", "2"):
        index.add("dep", version)
    files = {
        "lists/more.txt": "-f links\nlinked  # beside this file\n-c pins.txt\n",
        "lists/pins.txt": "dep==1\n",
        "lists/links/linked-1-py3-none-any.whl": make_wheel(folder, "linked", "1").read_bytes(),
    }
    text = f"\ufeff--pre\n--trusted-host {index.address}\n-i {index.url}\n"
    text += "early \\\n  >=1\nabsent ; sys_platform == 'win32'\n-r ../lists/more.txt\n"
    assert (
        run_config(warm_host, installer, text.replace("\n", "\r\n"), ["early", "dep", "linked"], files) == "2.0rc1 1 1"
    )


def test_wheel_urls_paths_projects_and_editables(warm_host, installer, index, folder):
    index.add("devtool", "3")
    remote = index.add("remote", "1")
    repository = Repository(folder / "vcs")
    repository.commit(project_files("cloned", "from-git"))
    files = {
        **project_files("edited", "editable", dev_extra="devtool"),
        **{f"lib/{name}": text for name, text in project_files("built", "from-source").items()},
    }
    text = f"-i {index.url}\nhttp://{index.address}/{remote.name}\n{make_wheel(folder, 'local', '2')}\n-e .[dev]\n./lib\ngit+file://{repository.path}\n"
    seen = run_config(warm_host, installer, text, ["remote", "local", "edited", "devtool", "built", "cloned"], files)
    assert seen == "1 2 editable 3 from-source from-git"


def test_a_folder_of_wheels_may_hold_local_versions_and_other_files(warm_host, installer, folder):
    make_wheel(folder / "odd name", "pkg", "1.0+cpu")
    write_files(folder, {"odd name/README": "", "odd name/old/x": ""})
    assert (
        run_config(warm_host, installer, "pkg==1.0", ["pkg"], pip_args=["--no-index", "-f", str(folder / "odd name")])
        == "1.0+cpu"
    )


def test_hashes_are_checked_even_for_a_package_in_the_store(warm_host, installer, index):
    wheel = index.add("hashed", "1")
    assert (
        run_config(warm_host, installer, f"-i {index.url}\nhashed==1 \\\n --hash=sha256:{sha256(wheel)}", ["hashed"])
        == "1"
    )
    wrong = warm_host.sweep(configs={"a": f"-i {index.url}\nhashed==1 --hash=sha256:{'0' * 64}"}, env={})
    assert "hash" in warm_host.run(wrong, env=installer[1], expect=1)["tasks"][0]["reason"].lower()


@pytest.mark.parametrize("given_by", ["file", "variables", "pip.conf", "pip_args"])
def test_the_best_version_of_all_indexes_wins(warm_host, installer, index, folder, given_by):
    index.add("pkg", "1.0")
    with serve_index(folder / "second") as second:
        second.add("pkg", "1.0+cpu")
        first_url, extra_url = (second.url, index.url) if given_by == "variables" else (index.url, second.url)
        write_files(
            folder, {"pip.conf": f"[global]\nindex_url = {first_url}\n[install]\nextra-index-url =\n    {extra_url}\n"}
        )
        options = {
            "file": {"variables": {"PIP_INDEX_URL": "http://127.0.0.1:9/overridden"}},
            "variables": {"variables": {"PIP_INDEX_URL": first_url, "PIP_EXTRA_INDEX_URL": extra_url}},
            "pip.conf": {"variables": {"PIP_CONFIG_FILE": str(folder / "pip.conf")}},
            "pip_args": {"pip_args": ["-i", first_url, f"--extra-index-url={extra_url}"]},
        }[given_by]
        text = f"-i {first_url}\n--extra-index-url {extra_url}\n" if given_by == "file" else ""
        assert run_config(warm_host, installer, text + "pkg==1.0", ["pkg"], **options) == "1.0+cpu"
    assert warm_host.json("status", "last")["environments"][0]["packages"]["pkg"] == "1.0+cpu"


def test_the_installer_is_part_of_the_key_and_is_never_swapped_silently(warm_host, path_with, index):
    index.add("pkg", "1")
    sweep = warm_host.sweep(configs={"a": f"-i {index.url}\npkg==1"}, env={})
    with_uv, with_pip = (
        warm_host.run(sweep, "--set", f"env.installer={name}", env=path_with("uv"))["environments"][0]
        for name in ("uv", "pip")
    )
    assert with_uv["key"] != with_pip["key"] and with_uv["installer_version"] != with_pip["installer_version"]
    # With this option pip takes no wheel, and uv would have taken it.
    sweep.write({"configs/a.txt": f"-i {index.url}\npkg==1 --global-option=x"})
    assert warm_host.run(sweep, env=path_with("uv"), expect=1)["tasks"][0]["reason"].startswith("pip: No matching")
    sweep.write({"configs/a.txt": f"-i {index.url}\n--prefer-binary\npkg==1"})
    for _ in range(2):
        run = warm_host.run(sweep, env=path_with("uv"))
        assert run["environments"][0]["installer"] == "pip"
        assert "pip is used in place of uv" in run["warnings"][0]
    assert (
        "--prefer-binary"
        in warm_host.run(sweep, "--set", "env.installer=uv", env=path_with("uv"), expect=1)["tasks"][0]["reason"]
    )


def test_a_config_that_will_not_install_fails_alone_and_before_any_task(warm_host, installer, index):
    index.add("good", "1")
    configs = {"a": "good", "b": "tpyo==1", "c": "good\nnot a requirement"}
    sweep = warm_host.sweep(configs=configs, env={"pip_args": ["-i", index.url]})
    result = warm_host.ctl("run", sweep, env=installer[1], expect=1)
    run = warm_host.json("status", "last")
    assert states(run) == ["succeeded", "env-failed", "env-failed"]
    assert run["tasks"][1]["reason"] == "pip: No matching distribution found for tpyo==1"
    assert "configs/c.txt:2" in run["tasks"][2]["reason"]
    assert result.stderr.index("c: env-failed") < result.stderr.index("a bench: started")


def test_index_passwords_work_and_are_neither_shown_nor_stored(new_host, installer, index):
    host = new_host().start()
    index.credentials = "me:hunter2secret"
    wheel = index.add("direct", "1")
    index.add("private", "1")
    site = f"http://{index.credentials}@{index.address}"
    sweep = host.sweep(
        configs={"a": f"-i {site}/simple\nprivate\n{site}/{wheel.name}", "b": f"-i {site}/simple\nlate"}, env={}
    )
    shown = [host.ctl("check", sweep), host.ctl("run", sweep, env=installer[1], expect=1)]
    index.add("late", "1")
    host.ctl("retry", 1, env=installer[1])
    shown += [host.ctl("wait", 1, "--json"), host.ctl("logs", 1)]
    assert "me:****@" in shown[0].stdout
    assert not any("hunter2secret" in result.stdout + result.stderr for result in shown)
    assert host.files_holding("hunter2secret", sweep / "results") == []


def test_a_network_fault_is_retried_with_back_off(warm_host, installer, index):
    index.add("flaky", "1")
    sweep = warm_host.sweep(configs={"a": f"-i {index.url}\nflaky"}, env={"installer": installer[0]})
    logs = warm_host.state / "runs" / str(warm_host.run(warm_host.sweep())["id"] + 1)
    index.is_down = lambda: not any("trying again in" in log.read_text() for log in logs.glob("steps/*/log"))
    warm_host.run(sweep, env={**installer[1], "PIP_RETRIES": "1", "UV_HTTP_RETRIES": "0"})


def test_damaged_download_caches_are_repaired(new_host, installer, index):
    host = new_host().start()
    for name in ("first", "second"):
        index.add(name, "1")
    source = f"-i {index.url}\n--trusted-host {index.address}\n"
    runs = [
        host.submit(host.sweep(configs={"a": f"{source}first==1\nsecond==1"}, env={}), env=installer[1])
        for _ in range(2)
    ]
    assert [states(host.wait(run)) for run in runs] == [["succeeded"]] * 2
    cache = next(host.state.glob("users/*/cache"))
    damaged = [
        path
        for path in (*cache.glob("downloads/**/*"), *cache.glob("items/*/env/lib/*/*/first/__init__.py"))
        if path.is_file() and path.stat().st_size > 8
    ]
    assert len(damaged) > 2
    for path in damaged:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    sweep = host.sweep(configs={"a": f"{source}first==1"}, jobs=[job(values("first"))], env={})
    assert host.run(sweep, env=installer[1])["environments"][0]["installer"] == installer[0]
    assert sweep.lines() == ["1"]
    (index.folder / "broken-1-py3-none-any.whl").write_text("cut off")
    sweep.write({"configs/a.txt": f"{source}broken==1"})
    assert "broken" in host.run(sweep, env=installer[1], expect=1)["tasks"][0]["reason"]


@pytest.mark.parametrize("stage", ["import", "build"])
def test_a_failed_build_gives_its_own_error_and_the_remedy(warm_host, installer, stage):
    if stage == "import" and int(ensurepip.version().split(".")[0]) >= 25:
        pytest.skip("this pip does not say why a back end cannot be imported")
    files = {f"p/{name}": text for name, text in project_files("p", 1).items()}
    hook = "def get_requires_for_build_wheel(*_, **__): " if stage == "build" else ""
    files["p/backend.py"] = hook + "import framework\n" + files["p/backend.py"]
    sweep = warm_host.sweep(configs={"a": "./p"}, files=files, env={})
    reason = warm_host.run(sweep, env=installer[1], expect=1)["tasks"][0]["reason"]
    assert "No module named 'framework'" in reason and "--no-build-isolation" in reason
    assert "backend.py" in warm_host.ctl("logs", "last").stdout
