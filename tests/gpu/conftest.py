import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from report import Report

from support.host import Host


def pytest_addoption(parser):
    parser.addoption("--gpu", help="the index of the card to use; by default the first that is visible")
    parser.addoption("--tune", type=int, help="a graphics clock, in MHz, that the checks may lock")
    parser.addoption("--report", default="gpu-report.txt", help="the file for the report")


def pytest_configure(config):
    config.pluginmanager.register(Report(config.getoption("--report")))


@pytest.fixture(scope="session")
def card(request):
    """Its index. A machine without one fails every check, so that it is never taken for a pass."""
    if not shutil.which("nvidia-smi"):
        pytest.fail("nvidia-smi is not on PATH")
    name = request.config.getoption("--gpu") or os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    query = ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader", "-i", "0" if name.startswith("MIG-") else name]
    answer = subprocess.run(query, capture_output=True, text=True, timeout=30)
    if answer.returncode:
        pytest.fail(f"this machine has no GPU {name}: {answer.stdout}")
    return answer.stdout.strip()


@pytest.fixture
def host(card):
    # A socket's path must be short.
    root = Path(tempfile.mkdtemp(prefix="sweepd-", dir="/tmp"))
    real = Host(root, paths={"sysfs": "/sys", "nvidia_smi": "nvidia-smi"})
    real.environment = {name: value for name, value in os.environ.items() if name != "SWEEPD_SOCKET"}
    yield real.start(env=real.environment)
    print(real.log.read_text()[-4000:])
    real.close()
    shutil.rmtree(root)


@functools.cache
def answer_of(script):
    """What the machine's own Python prints, or nothing if that fails."""
    python = shutil.which("python3")
    done = python and subprocess.run([python, "-c", script], capture_output=True, text=True)
    return done.stdout.strip() if done and done.returncode == 0 else ""


@pytest.fixture
def torch(record_property):
    """The machine's Python, which has PyTorch, and the device to use. A build without CUDA gives `cpu`."""
    script = (
        "import sys, torch; print(sys.executable, 'cuda' if torch.cuda.is_available() else 'cpu', torch.__version__)"
    )
    if not answer_of(script):
        pytest.skip("python3 has no PyTorch")
    python, device, version = answer_of(script).rsplit(maxsplit=2)
    record_property("torch", f"PyTorch {version}, on {device}")
    return python, device


@pytest.fixture
def triton(torch, record_property):
    version = answer_of("import triton; print(triton.__version__)")
    if not version or torch[1] != "cuda":
        pytest.skip("python3 has no Triton, or its PyTorch has no CUDA")
    record_property("triton", f"Triton {version}")
    return torch[0]
