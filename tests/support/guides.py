"""Types the commands of a page of the manual, and reduces their output to what noise cannot change.

On a page, an `sh` block is set-up. In a `console` block, a line that starts with `$ ` is a command, and the lines up to
the next command are its standard output. A line of `...` stands for output that the page leaves out.
"""

import contextlib
import os
import re
import shutil
import subprocess
import urllib.error
import urllib.request
from dataclasses import dataclass

import pytest

from support.host import PATIENCE, REPOSITORY, unwrapped, write_files
from support.remote import laptop_and_box
from support.services import free_port

GUIDES = REPOSITORY / "docs/guides"
BLOCK = re.compile(r"^```(sh|console)\n(.*?)^```$", re.M | re.S)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.M)
GATE_FAILED = 3
VERDICTS = {
    *("regressed", "improved", "unchanged", "inconclusive", "missing"),
    *("identical", "close", "different", "unstable", "unknown"),
    *("winner", "tied", "worse", "out", "untried"),
    *("confirmed", "open", "not-reproduced", "acknowledged", "recovered"),
}
HASH = re.compile(r"(?<=token=)\S+|\b[0-9a-f]{12,}\b")
# The value of a setting, as in `block=1000`, is no measurement.
FIGURE = re.compile(r"(?<![=\d])[-+]?\d+(?:[.,]\d+)*(?:%|x\b| ?(?:ns|us|ms|s)\b)?")
MODEL = "https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main/config.json"


@dataclass
class Step:
    command: str
    shown: str | None  # None for set-up, whose output the page leaves out.


def steps_of(page):
    steps = []
    for language, text in BLOCK.findall(page.read_text()):
        if language == "sh":
            steps.append(Step(text, None))
        else:
            assert text.startswith("$ "), f"{page.name} has output without a command:\n{text}"
            steps += [Step(command, shown) for command, shown in COMMAND.findall(text)]
    return steps


def blurred(text):
    return " ".join(FIGURE.sub("N", HASH.sub("HASH", text)).split())


def unwrapped_lines(output):
    return [line for line in unwrapped(output).splitlines() if line]


def table_rows(output):
    """The cells of each line that is set in columns."""
    rows = [re.split(r" {2,}", line) for line in output.splitlines() if not line.startswith(" ")]
    return [row for row in rows if len(row) > 2]


def gist(output):
    """The first and the last line, and each verdict with its row's name."""
    lines = [blurred(line) for line in unwrapped_lines(output)]
    verdicts = [(blurred(row[0]), cell) for row in table_rows(output) for cell in row if cell in VERDICTS]
    return {"first": lines[:1], "last": lines[-1:], "verdicts": sorted(verdicts)}


class Reader:
    """A user with a shell, whose home is `home`, and whose sweepctl talks to `host`."""

    def __init__(self, host, home=None, variables=None):
        self.host = host
        self.home = home or host.root
        self.folder = self.home
        self.variables = {**host.environment, **(variables or {}), "HOME": str(self.home)}
        self.variables["PATH"] = f"{host.binaries}:{self.variables['PATH']}"
        self.variables["SWEEPD_SOCKET"] = str(host.socket)
        write_files(self.home, {".gitconfig": "[user]\nname = You\nemail = you@example.invalid\n"})

    def bash(self, script, options="-euo pipefail"):
        return subprocess.run(
            ["bash", *options.split(), "-c", script],
            cwd=self.folder,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=10 * PATIENCE,
        )

    def type(self, command):
        """Returns the standard output, with the paths that a page shows. A `cd` lasts until the next command."""
        if command == "sweepctl dashboard":
            return self._visit_dashboard()
        last_folder = self.host.root / "last-folder"
        done = self.bash(f"trap 'pwd > {last_folder}' EXIT\n{command}")
        must_fail = "--fail-on-regression" in command and done.stdout.startswith("Failed")
        assert done.returncode == (GATE_FAILED if must_fail else 0), f"{command}\n{done.stdout}\n{done.stderr}"
        self.folder = last_folder.read_text().strip()
        printed = done.stdout.replace(str(self.host.state), "/home/you/.local/state/sweepd")
        return printed.replace(str(self.home), "/home/you")

    def _visit_dashboard(self):
        """It serves until it is stopped. It gets a port of its own, as tests run side by side."""
        address = f"127.0.0.1:{free_port()}"
        with self.host.spawn("dashboard", "--listen", address) as dashboard:
            try:
                printed = dashboard.stdout.readline()
                url = re.search(rf"http://{address}/\S*", printed)
                assert url, printed
                browser = urllib.request.build_opener(
                    urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor
                )
                with browser.open(url[0], timeout=PATIENCE) as page:
                    assert b"<html" in page.read()
            finally:
                dashboard.terminate()
        return printed.replace(address, "127.0.0.1:8765")

    def follow(self, name):
        """Types a whole guide. Returns each step whose output the page shows, with what it printed now."""
        typed = [(step, self.type(step.command)) for step in steps_of(GUIDES / name)]
        return [(step, printed) for step, printed in typed if step.shown is not None]


@contextlib.contextmanager
def reader_with_gpu_box(host, folder):
    """`gpu-box` is a real sshd, and has no sweepd yet. Commands without `--on` go to `host`, which stands for a pod."""
    with laptop_and_box(folder) as laptop:
        config = laptop.root / "ssh_config"
        config.write_text(config.read_text().replace("Host box", "Host gpu-box"))
        yield Reader(host, laptop.root, laptop.environment)


def reader_with_network(host, path):
    """Has this checkout as ~/sweepd, and this machine's settings for its package indexes and for the model hub."""
    try:
        urllib.request.urlopen(MODEL, timeout=PATIENCE).close()
    except (urllib.error.URLError, TimeoutError) as error:
        pytest.skip(f"the model hub does not serve the model: {error}")
    host.configure(defaults={"vars": {key: value for key, value in os.environ.items() if key.startswith("HF_HUB_")}})
    (host.root / "sweepd").symlink_to(REPOSITORY)
    return Reader(host, variables={**os.environ, **path})


def conda_tool():
    return next((tool for tool in ("micromamba", "mamba", "conda") if shutil.which(tool)), "micromamba")
