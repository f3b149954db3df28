"""Makes `asv run` measure the job's own checkout in the job's own Python, and hand over its results.

Left to itself, asv builds the tip of a branch, which would be the same code on both sides.
"""

from __future__ import annotations

import glob
import json
import os
import re
import sys
import tempfile
from types import ModuleType
from typing import Any

FOLDER = os.environ["SWEEPD_ASV_OUTPUT"]
SOURCE = os.environ["SWEEP_SOURCE"]
WANTED = os.environ.get("SWEEPD_BENCHMARKS", "").splitlines()
# The least and the most repeats, and the seconds that they may take.
LONG_ENOUGH_TO_PROFILE = {"rounds": 1, "repeat": [2, 1_000_000, 4.0]}
FIXED = {
    "env_spec": ["existing:same"],
    "range_spec": None,
    "set_commit_hash": "HEAD",
    "steps": None,
    "date_period": None,
    "dry_run": False,
    "pull": False,
    "interleave_rounds": False,
    "skip_successful": False,
    "skip_failed": False,
    "skip_existing_commits": False,
    "show_stderr": True,
}


def describe_machine(file: str) -> str:
    """asv would ask about the machine, and save the answers in the user's home."""
    from asv.machine import Machine, MachineCollection

    facts = Machine.get_defaults()
    MachineCollection.save(facts["machine"], facts, _path=file)
    return str(facts["machine"])


def hand_over(results: str) -> None:
    for path in glob.glob(f"{glob.escape(results)}/*/*-existing*.json"):
        with open(path, encoding="utf-8") as file:
            record = json.load(file)
        # It holds the path of the side's own Python.
        record.pop("env_name", None)
        with open(f"{FOLDER}/asv-{len(os.listdir(FOLDER))}.json", "w", encoding="utf-8") as file:
            json.dump(record, file)


def adapt(commands: ModuleType) -> None:
    from asv.commands.run import Run

    command = next((word for word in sys.argv[1:] if word in ("run", "continuous", "find", "profile")), "run")
    if command != "run":
        raise SystemExit(f"sweepd: 'asv {command}' chooses commits itself, and ab has chosen them; use 'asv run'")
    usual = Run.run

    def run(conf: Any, **options: Any) -> Any:
        with tempfile.TemporaryDirectory() as scratch:
            conf.repo, conf.branches = SOURCE, ["HEAD"]
            conf.results_dir, conf.env_dir = f"{scratch}/results", f"{scratch}/env"
            machines = f"{scratch}/machines.json"
            options.update(FIXED, machine=describe_machine(machines), _machine_file=machines)
            if WANTED:
                options["bench"] = [rf"^{re.escape(name)}(\(|$)" for name in WANTED]
            if "SWEEPD_PROFILED" in os.environ:
                options["attribute"] = {**(options.get("attribute") or {}), **LONG_ENOUGH_TO_PROFILE}
            # asv gives its benchmarks this in place of PYTHONPATH.
            paths = [os.environ.get(name, "") for name in ("PYTHONPATH", "ASV_PYTHONPATH")]
            os.environ["ASV_PYTHONPATH"] = ":".join(filter(None, paths))
            status = usual(conf=conf, **options)
            hand_over(conf.results_dir)
        return status

    Run.run = staticmethod(run)
