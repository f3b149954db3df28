import pytest

from support.host import Host


def pytest_addoption(parser):
    parser.addoption("--gpu", default="0", help="the index of the card to use")
    parser.addoption("--tune", type=int, help="a graphics clock, in MHz, that the tests may lock")


@pytest.fixture
def card(request):
    return request.config.getoption("--gpu")


@pytest.fixture
def host(tmp_path):
    real = Host(tmp_path, paths={"sysfs": "/sys", "nvidia_smi": "nvidia-smi"}).start()
    yield real
    real.close()
