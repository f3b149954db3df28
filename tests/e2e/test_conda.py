import os
import subprocess

import pytest

from support.host import TRACE, job, states
from support.packages import make_conda_package, make_wheel

TOOL = f'[ "$(tool | cut -d" " -f2)" = "$CONDA_PREFIX" ]; echo $(tool | cut -d" " -f1) $ACTIVATED {TRACE}'


@pytest.fixture(params=["micromamba", "mamba", "conda"])
def conda(request, path_with):
    return path_with(request.param)


@pytest.fixture
def channel(folder):
    make_conda_package(folder / "channel", "tool", "1.0.0")
    return folder / "channel"


def network_settings():
    """For the tests that reach conda-forge."""
    return {
        name: value
        for name, value in os.environ.items()
        if "SSL" in name or "CERT" in name or "CA_BUNDLE" in name or name.lower().endswith("_proxy")
    }


def environment_file(channel, spec):
    return f"name: ignored\nchannels: [{channel}]\ndependencies: ['{spec}']\nvariables: {{FROM_FILE: 1}}\n"


def test_environments_are_activated_cached_refreshed_and_locked(host, conda, channel):
    configs = {
        "nightly.yml": environment_file(channel, "tool"),
        "pinned.yml": environment_file(channel, "tool=1.0.0"),
        "typo.yml": environment_file(channel, "tpyo"),
    }
    sweep = host.sweep(f'{TOOL}; [ "$FROM_FILE" = 1 ]', configs, env={})
    first = host.run(sweep, env=conda, expect=1)
    assert states(first) == ["succeeded", "succeeded", "env-failed"] and "tpyo" in first["tasks"][2]["reason"]
    make_conda_package(channel, "tool", "2.0.0")
    sweep.write({"configs/typo.yml": (sweep / "results/run1/nightly/nightly.lock.yml").read_text()})
    second = host.run(sweep, env=conda)
    assert sweep.lines() == [f"{version}.0.0 tool" for version in (1, 1, 2, 1, 1)]
    assert "sweepd: solving" not in host.ctl("logs", 2, "--config", "pinned").stdout
    assert {environment["config"]: environment["packages"]["tool"] for environment in second["environments"]}[
        "nightly"
    ] == "2.0.0"


def test_an_edit_does_not_reach_the_next_task_through_condas_cache(host, conda, channel):
    file = '"$CONDA_PREFIX/share/tool.txt"'
    sweep = host.sweep(
        configs={"a.yml": environment_file(channel, "tool")},
        jobs=[job(f"echo edited >> {file}", "edit"), job(f"cat {file} {TRACE}")],
        env={},
    )
    assert "share/tool.txt" in host.run(sweep, env=conda)["warnings"][0]
    assert sweep.lines() == ["as packed"]


def test_a_truncated_package_and_index_are_repaired(host, conda, channel):
    sweep = host.sweep(TOOL, {"a.yml": environment_file(channel, "tool")}, env={})
    host.run(sweep, env=conda)
    for path in host.state.glob("users/*/cache/downloads/conda/**/*"):
        if path.is_file():
            os.truncate(path, path.stat().st_size // 2)
    host.run(sweep, env=conda)
    assert sweep.lines() == ["1.0.0 tool"] * 2


@pytest.mark.registry
def test_a_conda_forge_python_takes_pip_packages_with_either_installer(host, path_with, folder):
    variables = {
        **network_settings(),
        "PATH": path_with("uv")["PATH"].split(":")[0] + ":" + path_with("micromamba")["PATH"],
    }
    wheel = make_wheel(folder, "pkg", "1", requires=["setuptools"])
    check = "import pkg, ssl, sys, sysconfig; assert sysconfig.get_config_var('prefix') == sys.prefix; "
    check += "print(sys.version_info[:2])"
    sweep = host.sweep(
        f'python -c "{check}" {TRACE}; [ "$(dirname "$(pkg)")" = "$CONDA_PREFIX/bin" ]', {"a": str(wheel)}
    )
    sweep.write(
        {
            "sweep.yaml": (sweep / "sweep.yaml")
            .read_text()
            .replace("backend: none", "backend: conda\n  python: 3.10\n  channels: [conda-forge]")
        }
    )
    runs = [host.run(sweep, "--set", f"env.installer={name}", env=variables) for name in ("uv", "pip")]
    assert sweep.lines() == ["(3, 10)"] * 2
    assert runs[0]["environments"][0]["packages"] == runs[1]["environments"][0]["packages"]
    assert [run["warnings"] for run in runs] == [[], []]
    assert subprocess.check_output([runs[0]["environments"][0]["python"], "-V"], text=True).startswith("Python 3.10")


def test_what_conda_list_prints_is_a_config(host, conda, channel):
    make_conda_package(channel, "tool", "2.0.0")
    header = (
        "# This file may be used to create an environment using:\n# $ conda create --name <env> --file <this file>\n"
    )
    configs = {
        "export": f"{header}# platform: linux-64\ntool=1.0.0=0\n",
        "explicit": f"{header}@EXPLICIT\nfile://{channel}/noarch/tool-1.0.0-0.tar.bz2\n",
        "table": "# packages in environment at /opt/x:\n#\n# Name  Version  Build  Channel\ntool  1.0.0  0\n",
    }
    sweep = host.sweep(TOOL, configs, env={"channels": [str(channel), "nodefaults"]})
    host.run(sweep, env=conda)
    assert sweep.lines() == ["1.0.0 tool"] * 3


def test_selectors_and_other_tools_keys_are_taken_as_micromamba_takes_them(host, path_with, channel):
    text = f"channels: [{channel}, nodefaults]\nplatforms: [linux-64]\nnotes: x\n"
    text += "dependencies:\n- sel(linux): tool\n- sel(win): absent\n"
    sweep = host.sweep(TOOL, {"a.yml": text}, env={})
    (warning,) = host.run(sweep, env=path_with("micromamba"))["warnings"]
    assert "'notes' is passed over" in warning and sweep.lines() == ["1.0.0 tool"]


def test_the_configured_channels_count_unless_the_file_says_nodefaults(host, conda, channel, folder):
    make_conda_package(folder / "other", "unused", "1.0.0")
    (host.root / ".condarc").write_text(f"channels: [file://{channel}]\n")
    configs = {
        f"{name}.yml": f"channels: [{folder}/other{more}]\ndependencies: [tool]\n"
        for name, more in [("a", ""), ("b", ", nodefaults")]
    }
    assert states(host.run(host.sweep(TOOL, configs, env={}), env=conda, expect=1)) == ["succeeded", "env-failed"]


@pytest.mark.registry
def test_a_config_may_pin_a_pip_that_cannot_report(host, path_with, folder):
    make_wheel(folder / "wheels", "demo", "1.0")
    text = "channels: [conda-forge, nodefaults]\ndependencies:\n- python=3.10\n- pip=21.2\n"
    text += f"- pip: ['--no-index', '--find-links {folder}/wheels', demo]\n"
    sweep = host.sweep(f"python -c 'import demo, pip; print(pip.__version__[:4])' {TRACE}", {"a.yml": text}, env={})
    host.run(sweep, env=network_settings() | path_with("micromamba"))
    assert sweep.lines() == ["21.2"]
