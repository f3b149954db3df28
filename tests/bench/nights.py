"""Alerts over simulated years, and the cost of a real year's history: 400 runs of 2,000 benchmarks and 5 rounds."""

import json
import random
import subprocess
import sys
import tempfile
import threading
import urllib.request
from pathlib import Path

from support.browser import run_dashboard
from support.host import BIN, Host
from support.measuring import Targets, medians, seconds

RUNS, BENCHMARKS, ROUNDS = 400, 2000, 5
# There, two outliers in a row look like a 6% step several times a year.
BEYOND_REACH = "5% of values are 5% to 30% slow"


def check_simulation(targets):
    for line in subprocess.check_output([BIN.parent / "tests/simulate_nights"], text=True).splitlines():
        print(line)
        row = json.loads(line)
        targets.at_most(f"false alerts a year, {row['model']}", row["false_alerts"], 12)
        targets.at_most("of those, confirmed", row["confirmed"], 1)
        if row["model"] != BEYOND_REACH:
            targets.at_most("percent of 6% steps not flagged in two nights", 100 - row["flagged"], 5)


def import_night(host, noise):
    folder = host.root / "night"
    folder.mkdir(exist_ok=True)
    for launch in range(ROUNDS):
        lines = (f'{{"benchmark": "model_{n}", "value": {noise.gauss(1, 0.01)}}}\n' for n in range(BENCHMARKS))
        (folder / f"{launch}.jsonl").write_text("".join(lines))
    host.ctl("import", folder, "--sweep", "year")
    # It answers once the import has been judged.
    return seconds(lambda: host.ctl("alerts"))


def longest_wait_during(host, *command):
    worker = threading.Thread(target=host.ctl, args=command)
    worker.start()
    waits = []
    while worker.is_alive():
        waits.append(seconds(lambda: host.ctl("status")))
    return max(waits)


def check_year(targets, root):
    host = Host(root).start()
    noise = random.Random(1)
    judging = [import_night(host, noise) for _ in range(RUNS)]
    targets.at_most("seconds to judge a new run", sorted(judging[-9:])[4], 0.5)
    history = ["history", "year", "--limit", RUNS]
    with run_dashboard(host) as url:
        actions = {
            "history of all runs": lambda: host.ctl(*history, stdout=subprocess.DEVNULL),
            "the same as JSON": lambda: host.ctl(*history, "--json", stdout=subprocess.DEVNULL),
            "a sweep's page": lambda: urllib.request.urlopen(f"{url}api/sweeps/{RUNS}").read(),
        }
        for name, took in medians({name: lambda a=a: seconds(a) for name, a in actions.items()}, 5).items():
            targets.at_most(f"seconds for {name}", took, 1)
    waits = []
    everything = ["gc", "--older-than", "0s", "--keep-last", 0, "--measurements"]
    print(f"gc took {seconds(lambda: waits.append(longest_wait_during(host, *everything))):.1f} s")
    targets.at_most("seconds that the socket waited during gc", waits[0], 0.25)
    host.close()


if __name__ == "__main__":
    targets = Targets()
    check_simulation(targets)
    with tempfile.TemporaryDirectory() as folder:
        check_year(targets, Path(folder))
    sys.exit(bool(targets.missed))
