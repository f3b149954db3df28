import os
import shutil
import subprocess

import pytest

from support.host import REPOSITORY

EXAMPLES = REPOSITORY / "examples"


def copy_of(host, name):
    return shutil.copytree(EXAMPLES / name, host.root / name, ignore=shutil.ignore_patterns("results", "repository"))


def real_network(path):
    return {**os.environ, "PIP_CONFIG_FILE": os.environ.get("PIP_CONFIG_FILE", ""), **path}


@pytest.mark.registry
def test_numpy_versions_measures_three_releases_from_pypi(host, path_with):
    run = host.run(copy_of(host, "numpy-versions"), "--set", "repeat=1", env=real_network(path_with("uv")))
    assert sorted(environment["packages"]["numpy"] for environment in run["environments"]) == [
        "1.26.4",
        "2.0.2",
        "2.2.6",
    ]
    medians = [row["benchmark"] for row in host.json("results", 1) if row["metric"] == "median"]
    assert len(medians) == 9 and "bench_numpy.py::test_sort" in medians
    assert run["warnings"] == []


@pytest.mark.registry
def test_conda_pythons_measures_two_releases_from_conda_forge(host, path_with):
    run = host.run(copy_of(host, "conda-pythons"), "--set", "repeat=1", env=real_network(path_with("micromamba")))
    assert sorted(environment["python_version"][:4] for environment in run["environments"]) == ["3.10", "3.12"]
    assert run["warnings"] == []


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not installed")
def test_cuda_kernels_compiles_without_a_warning(folder):
    strict = ["-Werror", "all-warnings", "-Xcompiler", "-Wall,-Wextra,-Werror"]
    subprocess.run(["nvcc", *strict, "-o", folder / "kernels", EXAMPLES / "cuda-kernels/kernels.cu"], check=True)
    assert "multiple of 16" in subprocess.run([folder / "kernels", "7"], capture_output=True, text=True).stderr


def test_without_a_gpu_cuda_kernels_is_refused_and_pytorch_versions_is_not(host):
    assert "has no GPU" in host.refusal("run", EXAMPLES / "cuda-kernels")
    assert "has no GPU" in host.json("check", EXAMPLES / "cuda-kernels")["warnings"][0]
    assert host.json("check", EXAMPLES / "pytorch-versions")["warnings"] == []


@pytest.mark.registry
@pytest.mark.server
def test_serving_compares_two_settings_of_nginx(host, path_with):
    run = host.run(copy_of(host, "serving"), "--set", "repeat=1", env=real_network(path_with("micromamba")))
    metrics = sorted(row["metric"] for row in host.json("results", 1) if row["main"])
    assert metrics == ["median_latency"] * 6 + ["throughput"] * 6
    assert [text for text in run["warnings"] if "round" not in text] == []


def test_vllm_passes_check_on_a_gpu_host(rig):
    plan = rig.json("check", EXAMPLES / "vllm")
    assert len(plan["tasks"]) == 24 and plan["warnings"] == []


def test_block_sizes_are_ranked(host):
    host.run(copy_of(host, "block-sizes"), "--set", "repeat=1")
    (ranking,) = host.json("compare", 1, "--along", "block")["rankings"]
    assert sorted(entry["value"] for entry in ranking["entries"]) == [2, 8, 32, 128, 2048]


def test_bisect_finds_the_commit_that_swapped_two_loops(host):
    folder = copy_of(host, "bisect")
    subprocess.run([folder / "make-repository.sh"], check=True)
    assert [entry["subject"] for entry in host.json("bisect", folder)["result"]] == [
        "Order the loops as the textbook does"
    ]


def test_slow_package_finds_one_among_ten(host, path_with):
    folder = copy_of(host, "slow-package")
    subprocess.run(["python3", folder / "make-wheels.py"], check=True)
    host.run(folder, env=path_with("uv"))
    (entry,) = host.json("bisect", "--packages", "last", "before", "after", env=path_with("uv"))["result"]
    assert [package["name"] for package in entry["packages"]] == ["stage6"]


def test_torchbench_passes_check(new_host):
    host = new_host()
    host.file = EXAMPLES / "torchbench/sweepd.yaml"
    plan = host.start().json("check", "sweep-example")
    assert [(task["config"], task["job"]) for task in plan["tasks"]] == [
        ("requirements-1.12.1", "torchbench"),
        ("requirements-1.13.1", "torchbench"),
    ]


def test_the_packaged_host_file_is_valid_with_every_setting_switched_on(new_host):
    host = new_host()
    lines = (REPOSITORY / "systemd/sweepd.yaml").read_text().splitlines()
    host.file.write_text("\n".join(line[1:] for line in lines if line.startswith("#") and not line.startswith("##")))
    assert "limits:" in host.file.read_text()
    assert host.start().json("status")["queue"] == []


@pytest.mark.registry
def test_same_answers_tells_the_fair_rewrite_from_the_faulty_one(host, path_with):
    run = host.run(copy_of(host, "same-answers"), "--set", "repeat=4", env=real_network(path_with("uv")))
    verdicts = {one["config"]: one["verdict"] for one in host.json("compare", 1)["answers"]}
    assert verdicts == {"blocked": "close", "off-by-one": "different"} and run["gate"]["state"] == "failed"


def test_llama_server_is_a_race_of_capacities(host, path_with):
    (job,) = host.json("check", EXAMPLES / "llama-server", env=path_with("micromamba"))["jobs"]
    assert (job["best"]["metric"], job["capacity"]["key"], job["cells"]) == ("capacity", "users", 4)
