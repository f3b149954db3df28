"""What is measured is what was asked for, whatever was built before."""

import io
import json
import sysconfig
import tarfile

import pytest

from support.host import TRACE, job
from support.packages import Repository, make_conda_package, make_wheel, project_files

LOCAL_WHEELS = {"pip_args": ["--no-index", "--find-links", "wheels"]}
SHOW_ENGINE = f'cd /; python -c "import engine; print(engine.VALUE)" {TRACE}'


def compiled_project(expression):
    """Its module holds what `expression` gave while it was built. An editable build leaves that among the sources."""
    files = project_files("engine", "")
    files["backend.py"] += f"""
def compiling(hook):
    def run(*arguments, **options):
        pathlib.Path("engine.py").write_text(f"VALUE = {{{expression}!r}}")
        return hook(*arguments, **options)
    return run
build_wheel, build_editable = compiling(build_wheel), compiling(build_editable)
"""
    del files["engine.py"]
    return files


def add_source_package(index, expression):
    with tarfile.open(index.folder / "engine-1.0.tar.gz", "w:gz") as archive:
        for name, text in compiled_project(expression).items():
            member = tarfile.TarInfo(f"engine-1.0/{name}")
            member.size, member.mtime = len(text), 1700000000
            archive.addfile(member, io.BytesIO(text.encode()))


@pytest.mark.parametrize("way", ["vars", "pass_env", "env.install"])
def test_a_source_package_is_built_again_when_a_variable_changes(warm_host, installer, index, way):
    add_source_package(index, "os.environ['TARGET']")
    name, path = installer
    command = f"{'uv' if name == 'uv' else 'python -m'} pip install -i {index.url} engine"
    env, text = ({"install": command}, "") if way == "env.install" else ({}, f"-i {index.url}\nengine==1.0\n")
    sweep = warm_host.sweep(SHOW_ENGINE, {"a": text}, env=env, pass_env=["TARGET"] if way == "pass_env" else [])
    for target in ("cpu", "cuda", "cpu"):
        given = [] if way == "pass_env" else ["--var", f"TARGET={target}"]
        run = warm_host.run(sweep, *given, env={**path, "TARGET": target})
    assert sweep.lines() == ["cpu", "cuda", "cpu"]
    assert "installing" not in warm_host.ctl("logs", run["id"]).stdout.lower()


def test_a_package_is_built_against_its_own_configs_packages(warm_host, index):
    add_source_package(
        index, "getattr(__import__('importlib.util').util.find_spec('base') and __import__('base'), 'VALUE', None)"
    )
    configs = {}
    for version in "12":
        index.add("base", version)
        configs[version] = f"-i {index.url}\nbase=={version}\nengine==1.0\n"
    sweep = warm_host.sweep(SHOW_ENGINE, configs, env={"installer": "pip"})
    warm_host.run(sweep, env={"PIP_NO_BUILD_ISOLATION": "false"})  # As pip spells "on".
    assert sweep.lines() == ["1", "2"]


def test_each_config_measures_its_own_build_of_a_project_that_builds_in_place(warm_host):
    files = {f"engine/{name}": text for name, text in compiled_project("os.environ['SWEEP_CONFIG']").items()}
    show = f'cd /; python -B -c "import engine; print(engine.VALUE)" $SWEEP_CONFIG {TRACE}'
    env = {"install": "python -m pip install --no-index -e ./engine"}
    sweep = warm_host.sweep(show, ["a", "bb"], files, env=env, repeat=2)
    run = warm_host.run(sweep)
    assert sweep.lines() == [task["config"] for task in run["tasks"]]
    assert len(run["warnings"]) == 2 and "engine/engine.py outside its environment" in run["warnings"][0]


def test_a_program_built_in_the_sweeps_folder_is_built_again_once_it_was_replaced(host):
    install = 'echo "echo $TARGET" > program; chmod +x program'
    sweep = host.sweep(f"./program {TRACE}", env={"backend": "none", "install": install})
    for target in ("cpu", "cuda", "cpu"):
        assert host.run(sweep, "--var", f"TARGET={target}")["warnings"] == []
    assert sweep.lines() == ["cpu", "cuda", "cpu"]


def test_setuptools_does_not_take_an_earlier_builds_objects_for_up_to_date(warm_host):
    files = {
        "setup.py": "from setuptools import *\nsetup(name='k', ext_modules=[Extension('k', ['k.c'])], py_modules=[])",
        "k.c": "int width(void) { return WIDTH; }",
    }
    show = f"""python -c "import ctypes, glob; print(ctypes.CDLL(glob.glob('./k.*.so')[0]).width())" {TRACE}"""
    # A venv has no setuptools of its own from Python 3.12 on.
    install = f"PYTHONPATH={sysconfig.get_path('purelib')} python setup.py build_ext --inplace"
    sweep = warm_host.sweep(show, files=files, env={"install": install})
    for width in (4, 8):
        warm_host.run(sweep, "--var", f"CFLAGS=-DWIDTH={width}")
    assert sweep.lines() == ["4", "8"]


@pytest.mark.parametrize("cached", ["kernels", "kernels_gpu"])
def test_the_same_one_of_two_packages_with_one_file_wins_whatever_is_cached(warm_host, installer, cached):
    configs = {"one": f"{cached}==1", "both": "kernels==1\nkernels_gpu==1"}
    sweep = warm_host.sweep(SHOW_ENGINE, configs, env=LOCAL_WHEELS)
    for name in ("kernels", "kernels_gpu"):
        make_wheel(sweep / "wheels", name, "1", files={"engine.py": f"VALUE = {name!r}  # {cached}"})
    runs = [warm_host.run(sweep, "--only", only, env=installer[1]) for only in ("one", "both", "both", "one")]
    assert sweep.lines() == [cached, "kernels_gpu", "kernels_gpu", cached]
    assert ["kernels and kernels-gpu each bring engine.py" in str(run["warnings"]) for run in runs] == [0, 1, 1, 0]


def test_a_checkout_follows_its_tags_and_its_depth(host, folder):
    origin = Repository(folder / "origin")
    origin.commit({"f": "1"})
    origin.git("tag", "v1")
    origin.commit({"f": "2"})
    origin.git("clone", "-q", "--depth=1", f"file://{origin.path}", folder / "clone")
    build = "(git describe --tags --abbrev=0 || echo untagged) > version; git rev-list --count HEAD >> version"
    source = {"repo": str(folder / "clone"), "build": build}
    sweep = host.sweep(f"echo $(cat version) {TRACE}", source=source, follow_up=[])
    for change in ("status", "fetch -q --unshallow --tags", "tag v2", "tag -d v2", "fetch -q --depth=1"):
        origin.git("-C", folder / "clone", *change.split())
        host.run(sweep)
    assert sweep.lines() == ["untagged 1", "v1 2", "v2 2", "v1 2", "untagged 1"]


def test_each_config_has_its_own_compile_caches_and_all_share_downloads(host):
    own = "VLLM_CACHE_ROOT SGLANG_CACHE_DIR FLASHINFER_WORKSPACE_BASE JAX_COMPILATION_CACHE_DIR CUPY_CACHE_DIR".split()
    shown = " ".join(f"${{{name}-unset}}" for name in (*own, "HF_HOME", "FLASHINFER_CUBIN_DIR", "XDG_CACHE_HOME"))
    sweep = host.sweep(f"echo {shown} {TRACE}", "ab")
    host.run(sweep, env={"HF_HOME": "/data/models"})
    first, second = (line.split() for line in sweep.lines())
    assert len(set(first[:5] + second[:5])) == 10
    assert first[5:] == second[5:] == ["/data/models", f"{host.root}/.cache/flashinfer/cubins", "unset"]


def test_the_submitters_visible_devices_confine_the_job_and_its_retry(rig, machine):
    sweep = rig.sweep(f'echo "${{CUDA_VISIBLE_DEVICES-unset}}" {TRACE}; [ -e mended ]')
    confined = {"CUDA_VISIBLE_DEVICES": "1"}
    rig.run(sweep, env=confined, expect=1)
    sweep.write({"mended": ""})
    rig.wait(rig.json("retry", 1)["id"])
    rig.run(sweep, env={"CUDA_VISIBLE_DEVICES": ""})
    rig.run(sweep, "--set", "machine.gpus=all", env=confined)
    assert sweep.lines() == ["1", "1", "", "1"]
    assert "outside the submitter's" in rig.run(sweep, "--set", "machine.gpus=[0]", env=confined, expect=1)["reason"]
    assert "do not keep to" in rig.run(sweep, "--var", "CUDA_VISIBLE_DEVICES=0", env=confined)["warnings"][0]


def test_a_lock_gives_what_env_install_added(warm_host, index):
    index.add("extra", "1")
    files = {f"local/{name}": text for name, text in project_files("local", 1).items()}
    env = {"pip_args": ["-i", index.url], "install": f"python -m pip install -i {index.url} extra ./local"}
    sweep = warm_host.sweep(configs=["a"], files=files, env=env)
    warm_host.run(sweep, "--label", "first")
    lock = (sweep / "results/first/a/a.lock.txt").read_text()
    assert "# local 1.0 is not from an index" in lock
    index.add("extra", "2")
    again = warm_host.run(warm_host.sweep(configs={"a": lock}, env={}))
    assert again["environments"][0]["packages"]["extra"] == "1"


def test_a_conda_packages_variables_reach_builds_and_jobs(host, path_with, folder):
    variables = {"etc/conda/env_vars.d/tool.json": json.dumps({"MODE": "packaged", "LEVEL": "packaged"})}
    make_conda_package(folder / "channel", "tool", "1.0.0", variables)
    text = f"channels: [{folder}/channel]\ndependencies: [tool]\nvariables: {{LEVEL: config}}\n"
    show = f"echo $MODE $LEVEL {TRACE}"
    sweep = host.sweep(configs={"a.yml": text}, env={"install": show}, jobs=[job(show)])
    host.run(sweep, env=path_with("micromamba"))
    assert sweep.lines() == ["packaged config"] * 2


@pytest.mark.parametrize("line", ["{}", "git+file://{}@main#egg=engine"])
def test_a_source_package_is_built_again_when_its_tags_change(warm_host, installer, folder, line):
    project = Repository(folder / "engine")
    project.commit(compiled_project("os.popen('git describe --tags').read().strip()"))
    sweep = warm_host.sweep(SHOW_ENGINE, {"a": line.format(project.path)}, env={"refresh": "always"})
    for tag in ("v1", "v2"):
        project.git("tag", tag)
        warm_host.run(sweep, env=installer[1])
        project.git("tag", "-d", tag)
    assert sweep.lines() == ["v1", "v2"]


def test_a_source_package_is_built_again_when_the_toolkits_link_moves(warm_host, index, folder):
    add_source_package(index, "os.path.realpath(os.environ['CUDA_HOME'])[-2:]")
    configs = {"a": f"-i {index.url}\nengine==1.0\n"}
    sweep = warm_host.sweep(SHOW_ENGINE, configs, env={}, vars={"CUDA_HOME": str(folder / "cuda")})
    for version in ("11", "12"):
        (folder / version).mkdir()
        (folder / "cuda").unlink(missing_ok=True)
        (folder / "cuda").symlink_to(version)
        warm_host.run(sweep)
    assert sweep.lines() == ["11", "12"]
