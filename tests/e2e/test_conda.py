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


def test_a_conda_forge_python_takes_pip_packages_with_either_installer(host, path_with, folder):
    """The one conda test that needs the network."""
    network = {
        name: value
        for name, value in os.environ.items()
        if "CERT" in name or "CA_BUNDLE" in name or name.lower().endswith("_proxy")
    }
    variables = {**network, "PATH": path_with("uv")["PATH"].split(":")[0] + ":" + path_with("micromamba")["PATH"]}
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
