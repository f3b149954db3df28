"""The script that stands in for nvidia-smi says and does what NVIDIA's own program does."""

import os
import re
import subprocess

import pytest

from support.machine import REAL_SMI, Machine, divided, t4, without_application_clocks

pytestmark = pytest.mark.skipif(not REAL_SMI, reason="scripts/test-nvidia fetches the real nvidia-smi")

CSV = "--format=csv,noheader,nounits"
FIELDS = ",".join(field for field in t4() if field not in ("cpus", "node", "processes", "under_load"))
LAST = t4(2)["uuid"]
CALLS = [
    *(f"--query-gpu={FIELDS} {CSV} {cards}" for cards in ("", "-i 0,2", "-i 1", "-i 7", f"-i {LAST}")),
    *(f"--query-compute-apps=gpu_uuid,pid,process_name {CSV} {cards}" for cards in ("", "-i 2", f"-i {LAST}")),
    "-L",
    "topo -m",
    *(f"-i 0,2 {change}" for change in ("-pm 1", "-pm 1", "-pl 65", "-pl 350", "-ac 5001,900", "-ac 5001,901", "-rac")),
    *(f"-i 0,2 {change}" for change in ("-lgc 900,900", "-lmc 405,405", "-rgc")),
    f"-i {LAST} -pm 0",
    "-i 0,1 -pm 0",
]
STRANGERS = [{"pid": "1", "process_name": "/opt/gpu_burn, v2"}, {"pid": "5000000"}]
HOSTS = {
    "sound": {"gpus": [t4(0, links={"2": "NV4"}), t4(1, cpus="4-7", node="1"), t4(2, links={"0": "NV4"})]},
    "strangers": {"gpus": [t4(0), t4(1), t4(2, processes=STRANGERS)]},
    "lost": {"gpus": [t4(0), t4(1, lost=True), t4(2)]},
    "sensor": {"gpus": [t4(0, **{"temperature.gpu": "[Unknown Error]"}), t4(1), t4(2)]},
    "mig": {"gpus": [t4(0), divided(t4(1), "MIG-11", "MIG-12") | {"utilization.memory": "[N/A]"}, t4(2)]},
    "denied": {"gpus": [t4(0), t4(1), t4(2, denied=True, process_error="[Insufficient Permissions]")]},
    "no application clocks": {"gpus": [without_application_clocks(t4(0), "[N/A]"), t4(1), t4(2)]},
    "no card": {"gpus": []},
    "no driver": {"has_driver": False},
}


def answer(machine, call):
    done = subprocess.run([machine.root / "nvidia-smi", *call.split()], capture_output=True, text=True)
    # The script leaves out the legend and a piece of advice. Release 535 has a column that later ones leave empty.
    text = re.sub(r"\nWarning: persistence mode is disabled.*\n", "", done.stdout + done.stderr).split("Legend:")[0]
    return done.returncode, re.sub(r"\t\t(0|N/A)\n", "\n", text), machine.state()


@pytest.mark.parametrize("host", HOSTS)
def test_both_give_the_same_output_status_and_settings(folder, host):
    script = Machine(folder / "script", real_smi=None, **HOSTS[host])
    real = Machine(folder / "real", **HOSTS[host])
    for call in CALLS:
        assert answer(script, call) == answer(real, call), call


def test_both_go_on_looping_when_a_card_is_lost(folder):
    def first_row_after_loss(machine):
        words = [machine.root / "nvidia-smi", "--query-gpu=uuid,pci.bus_id", CSV, "-lms", "50"]
        terminal, other_end = os.openpty()
        with subprocess.Popen(words, stdout=other_end) as loop, open(terminal) as rows:
            os.close(other_end)
            next(rows)
            machine.set(1, lost=True)
            row = next(row for row in rows if not row.startswith("GPU-"))
            loop.kill()
        return row

    rows = [
        first_row_after_loss(Machine(folder / "script", real_smi=None)),
        first_row_after_loss(Machine(folder / "real")),
    ]
    assert rows == ["[Unknown Error], 00000000:3B:00.0\n"] * 2
