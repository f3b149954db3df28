"""A tox plugin that passes sweepd's settings on to the commands, which would otherwise lose their figures."""

from __future__ import annotations

import os
import sys
from types import ModuleType
from typing import Any

import pluggy

PASSED = ("SWEEP_", "SWEEPD_", "BENCHMARK_OUT", "BENCHMARK_FILTER", "CODSPEED_PROFILE_FOLDER")


@pluggy.HookimplMarker("tox")
def tox_before_run_commands(tox_env: Any) -> None:
    variables = tox_env.environment_variables
    variables.update({name: value for name, value in os.environ.items() if name.startswith(PASSED)})
    variables["PYTHONPATH"] = ":".join(filter(None, [os.path.dirname(__file__), variables.get("PYTHONPATH")]))


def adapt(manager: ModuleType) -> None:
    manager.MANAGER.manager.register(sys.modules[__name__])
