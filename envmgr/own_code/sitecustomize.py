"""Makes a job's Python import its own config's checkout, wherever it would import the submitter's repository.

sweepd puts this folder first on PYTHONPATH, and names it in a .pth file for a Python that ignores that.
It runs in any Python from 3.7, before each job, so it imports little.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType
    from typing import Any


def inherit_settings() -> None:
    """A parent may have started this Python with an environment of its own. An earlier one has the job's."""
    process = os.getppid()
    while process > 1 and "SWEEP_SOURCE" not in os.environ:
        try:
            with open(f"/proc/{process}/environ", "rb") as variables, open(f"/proc/{process}/stat", "rb") as status:
                entries = os.fsdecode(variables.read()).split("\0")
                process = int(status.read().rpartition(b")")[2].split()[1])
        except OSError:
            return
        for name, _, value in (entry.partition("=") for entry in entries):
            if name.startswith(("SWEEP_", "SWEEPD_", "CODSPEED_PROFILE_FOLDER")):
                os.environ.setdefault(name, value)


inherit_settings()
TREES = os.environ.get("SWEEPD_CALLERS_TREES", "").splitlines()
SOURCE = os.environ.get("SWEEP_SOURCE", "")
# The release of the Python that the submitter had active, and then its folders of packages.
CALLERS_PACKAGES = os.environ.get("SWEEPD_CALLERS_PACKAGES", "").splitlines()
# Projects and installed packages both have folders of these names, by chance.
COMMON_NAMES = {"bench", "benchmark", "benchmarks", "docs", "examples", "scripts", "test", "tests", "tools", "utils"}
# Each is the module that changes a harness, by the harness's module that it needs.
ADAPTERS = {"asv.commands": "sweepd_asv", "tox.plugin.manager": "sweepd_tox"}


def is_below(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")


class OwnCodeFinder:
    """Asks the other finders, and corrects an answer that lies in the submitter's repository."""

    def __init__(self) -> None:
        self.home = os.path.dirname(SOURCE)
        # An environment or sweepd's own state may lie inside the repository.
        shared = [*os.environ.get("SWEEPD_SHARED", "").splitlines(), sys.prefix, sys.base_prefix, self.home]
        shared += CALLERS_PACKAGES[1:]
        self.shared = [real for real in map(os.path.realpath, shared) if not any(is_below(t, real) for t in TREES)]
        self.shared.append(os.path.realpath(os.path.dirname(__file__)))
        self.folders: dict[str, str | None] = {}
        self.installed: dict[str, set[str]] = {}
        is_project = any(os.path.exists(f"{SOURCE}/{name}") for name in ("pyproject.toml", "setup.py"))
        self.roots = [f"{SOURCE}/{name}".rstrip("/") for name in ("src", "python", "lib", "")] if is_project else []

    def counterpart(self, folder: str) -> str | None:
        """In the checkout, of a folder in the repository."""
        if folder not in self.folders:
            real = os.path.realpath(folder)
            tree = next((tree for tree in TREES if is_below(real, tree)), None)
            is_shared = any(is_below(real, shared) for shared in self.shared)
            self.folders[folder] = SOURCE + real[len(tree) :] if tree and not is_shared else None
        return self.folders[folder]

    def installed_from_tree(self, site: str) -> set[str]:
        """The top-level names in a site-packages that were copied there from the repository."""
        if site not in self.installed:
            self.installed[site] = set()
            for info in (f"{site}/{name}" for name in os.listdir(site) if name.endswith(".dist-info")):
                origin = read(f"{info}/direct_url.json").replace("%20", " ")
                if '"dir_info"' in origin and any(f'"file://{t}{end}' in origin for t in TREES for end in '"/'):
                    names = (line.split("/")[0].split(".")[0] for line in read(f"{info}/RECORD").splitlines())
                    self.installed[site].update(name for name in names if "editable" not in name)
        return self.installed[site]

    def in_place_of_installed(self, name: str, found: ModuleSpec, site: str) -> ModuleSpec:
        """An installed copy of the project would be the same on both sides."""
        is_from_tree = name in self.installed_from_tree(site)
        own = PathFinder.find_spec(name, self.roots) if is_from_tree or name not in COMMON_NAMES else None
        if own and own.origin and (is_from_tree or own.submodule_search_locations or is_shipped(name, own.origin)):
            print(f"sweepd: importing {name} from this side's checkout, not from {site}", file=sys.stderr)
            return own
        if is_from_tree:
            refuse(f"{name} is installed in {site}, as one copy for both sides")
        return found

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == "_pytest" and "SWEEPD_PYTEST_OUTPUT" in os.environ:
            os.environ["PYTEST_PLUGINS"] = f"sweepd_pytest,{os.environ.get('PYTEST_PLUGINS', '')}".rstrip(",")
        others = [finder for finder in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(finder, "find_spec")]
        found = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if found is None:
            refuse_if_only_built_in_tree(name, path or sys.path)
            return None
        if name in ADAPTERS and "SWEEPD_ASV_OUTPUT" in os.environ:
            adapt_after_import(found, ADAPTERS[name])
        locations = list(found.submodule_search_locations or [])
        if not found.has_location or not found.origin:
            if any(map(self.counterpart, locations)):
                found.submodule_search_locations = [self.counterpart(folder) or folder for folder in locations]
            return found
        folder = os.path.dirname(found.origin)
        parent = os.path.dirname(folder) if os.path.basename(found.origin).startswith("__init__.") else folder
        own_folder = self.counterpart(folder)
        if own_folder:
            return spec_in_checkout(name, found.origin, f"{own_folder}/{os.path.basename(found.origin)}")
        if path is None and parent.endswith("-packages") and not is_below(parent, self.home):
            return self.in_place_of_installed(name, found, parent)
        return found


def read(file: str) -> str:
    try:
        with open(file, encoding="utf-8", errors="replace") as opened:
            return opened.read()
    except OSError:
        return ""


def is_shipped(name: str, file: str) -> bool:
    """A loose module at the top of a project may be a mere script, unless its settings name it."""
    if os.path.dirname(file) != SOURCE:
        return True
    settings = read(f"{SOURCE}/pyproject.toml") + read(f"{SOURCE}/setup.py")
    return f'"{name}"' in settings.replace("'", '"').replace("-", "_")


def refuse(problem: str) -> None:
    # No ImportError, which a project would answer by falling back to other code.
    raise SystemExit(f"sweepd: {problem}; build it in the checkout with --build, or use --env auto")


def refuse_if_only_built_in_tree(name: str, path: Sequence[str]) -> None:
    folders = [os.path.abspath(folder) for folder in path]
    places = [folder[len(SOURCE) :] for folder in folders if is_below(folder, SOURCE)]
    found = PathFinder.find_spec(name, [tree + place for tree in TREES for place in places])
    if found and isinstance(found.loader, ExtensionFileLoader):
        refuse(f"{name} is built only in your own tree ({found.origin})")


def spec_in_checkout(name: str, origin: str, own: str) -> ModuleSpec | None:
    from importlib.util import spec_from_file_location

    if os.path.exists(own):
        return spec_from_file_location(name, own)
    if origin.endswith(".so"):
        refuse(f"{name} is built only in your own tree ({origin})")
    raise ModuleNotFoundError(f"No module named {name!r} in this side's checkout; it is only at {origin}", name=name)


def adapt_after_import(spec: ModuleSpec, adapter: str) -> None:
    loader: Any = spec.loader
    execute = loader.exec_module

    def execute_and_adapt(module: ModuleType) -> None:
        execute(module)
        __import__(adapter).adapt(module)

    loader.exec_module = execute_and_adapt


def add_callers_packages() -> None:
    """What the side's own environment lacks comes from the one that the submitter had active."""
    is_own_environment = is_below(os.path.realpath(sys.prefix), os.path.realpath(os.path.dirname(SOURCE) + "/env"))
    if is_own_environment and CALLERS_PACKAGES[:1] == [sys.implementation.cache_tag]:
        sys.path += CALLERS_PACKAGES[1:]


def run_next_sitecustomize() -> None:
    own = os.path.dirname(__file__)
    found = PathFinder.find_spec("sitecustomize", [folder for folder in sys.path if folder != own])
    if found and found.loader:
        module = type(sys)("sitecustomize")
        module.__file__ = found.origin
        found.loader.exec_module(module)


if TREES and SOURCE:
    guard = OwnCodeFinder()
    sys.path[:] = [guard.counterpart(folder) or folder if os.path.isabs(folder) else folder for folder in sys.path]
    sys.meta_path.insert(0, guard)
    add_callers_packages()
run_next_sitecustomize()
