import os
import shutil
import tempfile
from pathlib import Path

import pytest

from support import services
from support.browser import run_chromium
from support.host import SYSTEM_PATH, Host
from support.machine import Machine
from support.packages import serve_index


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=50, help="how often the crash test kills the daemon")
    parser.addoption("--cuts", type=int, default=6, help="how often the test of power cuts cuts it")
    parser.addoption("--seed", type=int, default=1, help="of the crash and fault tests")


SERVER_FIXTURES = {"minio", "clickhouse", "browser", "running_cluster", "new_registry"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SERVER_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.server)


def temporary_folder():
    # Not pytest's own: other users must be able to enter it, and a socket's path must be short.
    path = Path(tempfile.mkdtemp(prefix="sweepd-test-"))
    path.chmod(0o755)
    yield path
    shutil.rmtree(path)


folder = pytest.fixture(temporary_folder, name="folder")
session_folder = pytest.fixture(temporary_folder, name="session_folder", scope="session")


@pytest.fixture
def new_host(folder):
    """Makes hosts that are not started yet."""
    hosts = []

    def make(**settings):
        root = folder / f"host{len(hosts)}"
        root.mkdir()
        hosts.append(Host(root, **settings))
        return hosts[-1]

    yield make
    for made in hosts:
        made.close()


@pytest.fixture
def host(new_host):
    return new_host().start()


@pytest.fixture
def machine(folder):
    return Machine(folder / "machine")


@pytest.fixture
def rig(new_host, machine):
    """A host whose CPUs and GPUs are the stand-ins."""
    return new_host(paths=machine.paths).start()


@pytest.fixture(scope="session")
def warm_host(session_folder):
    """Shared between tests, which saves each the seconds that a first venv takes."""
    shared = Host(session_folder).start()
    yield shared
    shared.close()


@pytest.fixture(scope="session")
def minio(session_folder):
    if not shutil.which("minio"):
        pytest.skip("minio is not installed")
    with services.run_minio(session_folder) as url:
        yield url


@pytest.fixture(scope="session")
def clickhouse(session_folder):
    if not services.find_clickhouse():
        pytest.skip("clickhouse-server is not installed")
    with services.run_clickhouse(session_folder) as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    with run_chromium() as started:
        yield started


@pytest.fixture
def bucket(minio):
    return services.Bucket(minio)


@pytest.fixture
def table(clickhouse):
    return services.Table(clickhouse)


@pytest.fixture
def github():
    with services.GitHub() as server:
        yield server


@pytest.fixture
def chat():
    with services.Chat() as server:
        yield server


@pytest.fixture
def scribe():
    with services.Scribe() as server:
        yield server


@pytest.fixture
def index(folder):
    with serve_index(folder / "index") as served:
        yield served


@pytest.fixture
def path_with(folder):
    """A PATH with one more tool on it, and nothing else from that tool's folder."""

    def make(tool):
        found = shutil.which(tool)
        if not found:
            pytest.skip(f"{tool} is not installed")
        tools = folder / f"only-{tool}"
        tools.mkdir(exist_ok=True)
        if not (tools / tool).exists():
            (tools / tool).symlink_to(found)
        return {"PATH": f"{tools}:{SYSTEM_PATH}"}

    return make


@pytest.fixture(params=["pip", "uv"])
def installer(request, path_with):
    """The installer's name, and variables under which `installer: auto` picks it."""
    return request.param, path_with("uv") if request.param == "uv" else {}


@pytest.fixture
def root_only():
    if os.geteuid() != 0:
        pytest.skip("needs root")
