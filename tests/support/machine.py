"""Folders in place of sysfs and procfs, and a stand-in nvidia-smi: no test tunes the machine that it runs on."""

import json
import os
import shutil
from pathlib import Path

import pytest

from support.host import REPOSITORY, SYSTEM_PYTHON, wait_until, write_files
from support.nvidia_smi import DEPRECATED

IDLE, POWER_CAP, HW_SLOWDOWN, THERMAL = (f"0x{bit:016X}" for bit in (0x1, 0x4, 0x8, 0x40))
REASONS = "clocks_event_reasons.active"
CPU = "devices/system/cpu"
# scripts/test-nvidia names NVIDIA's own program here, which then takes the script's place.
REAL_SMI = os.environ.get("SWEEPD_NVIDIA_SMI")
script_only = pytest.mark.skipif(bool(REAL_SMI), reason="it needs output that this release of nvidia-smi never gives")


def t4(index=0, **changes):
    return {
        "index": str(index),
        "uuid": f"GPU-{index:08}-aaaa-bbbb-cccc-dddddddddddd",
        "name": "Tesla T4",
        "pci.bus_id": f"00000000:{0x3A + index:02X}:00.0",
        "ecc.errors.uncorrected.volatile.total": "0",
        "driver_version": "550.54.15",
        "vbios_version": "90.04.96.00.9F",
        "compute_cap": "7.5",
        "persistence_mode": "Disabled",
        "display_active": "Disabled",
        "mig.mode.current": "[N/A]",
        "ecc.mode.current": "Enabled",
        "utilization.gpu": "0 %",
        "utilization.memory": "0 %",
        "memory.used": "22 MiB",
        "memory.total": "15360 MiB",
        "power.draw": "26.78 W",
        "power.limit": "70.00 W",
        "power.min_limit": "60.00 W",
        "power.max_limit": "70.00 W",
        "temperature.gpu": "40",
        REASONS: IDLE,
        **{f"clocks.{kind}.memory": "5001 MHz" for kind in ("current", "applications", "default_applications", "max")},
        **{f"clocks.{kind}.graphics": "585 MHz" for kind in ("current", "applications", "default_applications")},
        "clocks.max.graphics": "1590 MHz",
        "cpus": "0-3",
        "node": "0",
        "processes": [],
        "under_load": {"utilization.gpu": "100 %", REASONS: "0x0000000000000000"},
        **changes,
    }


def divided(gpu, *devices):
    return gpu | {"mig_devices": list(devices), "mig.mode.current": "Enabled", "utilization.gpu": "[N/A]"}


def without_application_clocks(gpu, cell=DEPRECATED):
    return gpu | {name: cell for name in gpu if "applications" in name}


class Machine:
    def __init__(self, root, gpus=None, real_smi=REAL_SMI, **state):
        self.root = root
        self.sysfs = root / "sys"
        self.procfs = root / "proc"
        self.paths = {"sysfs": str(self.sysfs), "procfs": str(self.procfs), "nvidia_smi": str(root / "nvidia-smi")}
        self.paths["kernel_log"] = str(root / "kmsg")
        # Shell that makes the cards show their `under_load` cells until the after_job hook.
        self.load = f"touch {root}/load"
        self.hooks = {"after_job": f"rm -f {root}/load"}
        files = {f"{CPU}/intel_pstate/no_turbo": "0\n", f"{CPU}/smt/control": "on\n", f"{CPU}/smt/active": "1\n"}
        for cpu in range(4):
            files |= {
                f"{CPU}/cpu{cpu}/online": "1\n",
                f"{CPU}/cpu{cpu}/topology/thread_siblings_list": f"{cpu % 2},{cpu % 2 + 2}\n",
                f"{CPU}/cpu{cpu}/cpufreq/scaling_governor": "powersave\n" if cpu == 3 else "schedutil\n",
                f"{CPU}/cpu{cpu}/cpufreq/scaling_available_governors": "performance powersave schedutil\n",
                **{f"{CPU}/cpu{cpu}/cpufreq/{kind}_min_freq": "1200000\n" for kind in ("scaling", "cpuinfo")},
                **{f"{CPU}/cpu{cpu}/cpufreq/{kind}_max_freq": "3500000\n" for kind in ("scaling", "cpuinfo")},
            }
        write_files(self.sysfs, files)
        write_files(self.procfs, {"cmdline": "ro quiet\n", "sys/kernel/random/boot_id": "first\n"})
        write_files(root, {"kmsg": ""})
        (root / "users").mkdir()
        program = f"#!{SYSTEM_PYTHON} -IS\n" + Path(__file__).with_name("nvidia_smi.py").read_text()
        if real_smi:
            self.install("nvml")
            program = f'#!/bin/sh\necho $$ "$@" >> {root}/calls.log\nLD_LIBRARY_PATH={root} exec {real_smi} "$@"\n'
        (root / "nvidia-smi").write_text(program)
        (root / "nvidia-smi").chmod(0o755)
        (root / "gpus.json").write_text(json.dumps({"gpus": [t4(0), t4(1)] if gpus is None else gpus, **state}))

    def install(self, library):
        """Puts the stand-in for one of the driver's libraries, `nvml` or `cuda`, beside nvidia-smi."""
        name = {"nvml": "libnvidia-ml.so.1", "cuda": "libcuda.so.1"}[library]
        shutil.copy(REPOSITORY / f"build/release/tests/lib{library}.so", self.root / name)

    def using(self, card, pid):
        """Shell to put before a command, which is then listed on the card under that id for as long as it runs."""
        return f"flock {self.root}/users/{card}.{pid}"

    def state(self):
        return json.loads((self.root / "gpus.json").read_text())

    def set(self, card=None, **changes):
        state = self.state()
        (state if card is None else state["gpus"][card]).update(changes)
        (self.root / "next.json").write_text(json.dumps(state))
        (self.root / "next.json").rename(self.root / "gpus.json")

    def xid(self, card, text, instance=""):
        """Shell that reports an event as the driver does."""
        place = f"PCI:0000:{0x3A + card:02x}:00{instance}"
        return f"echo '4,2071,9164510,-;NVRM: Xid ({place}): {text}' >> {self.root}/kmsg"

    def calls(self, part=""):
        log = self.root / "calls.log"
        return [line for line in log.read_text().splitlines() if part in line] if log.exists() else []

    def loop_pid(self, subject):
        return int(wait_until(lambda: [call for call in self.calls("-lms") if subject in call])[-1].split()[0])

    def await_samples(self, subject):
        """Returns once the monitor's loop has printed again, and so has seen the state as it is now."""

        def written():
            with open(f"/proc/{pid}/io") as file:
                return int(dict(line.split(": ") for line in file)["syscw"])

        pid = self.loop_pid(subject)
        before = written()
        wait_until(lambda: written() > before + 3, "more samples")

    def cpu(self, name):
        return (self.sysfs / CPU / name).read_text().strip()

    def settings(self):
        files = {str(path): path.read_text() for path in self.sysfs.rglob("*") if path.is_file()}
        return files, self.state()["gpus"]
