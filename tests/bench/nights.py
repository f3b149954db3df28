"""Alerts on real histories and simulated years, and the cost of a year's history of 2,000 benchmarks.

Its arguments are real histories, as gzipped CSV with a row for each night and a column for each series.
"""

import collections
import json
import random
import subprocess
import sys
import tempfile
import threading
import urllib.request
from pathlib import Path

from support.browser import run_dashboard
from support.host import BIN, SHARED_DATA, Host
from support.measuring import Targets, medians, seconds
from support.replay import read_history, replay, without_steps

RUNS, BENCHMARKS, ROUNDS = 400, 2000, 5


def check_real_histories(targets, root, files):
    totals = collections.Counter()
    for number, file in enumerate(files):
        (root / str(number)).mkdir()
        host = Host(root / str(number)).start()
        nights = read_history(file)
        real, shuffled = replay(host, "real", nights), replay(host, "shuffled", without_steps(nights))
        host.close()
        print(file.name, json.dumps(real))
        totals.update(real)
        targets.at_most("alerts without its steps", shuffled["alerts"], 10)
        targets.at_most("red nights without its steps", shuffled["red_nights"], 40)
    return totals


def check_simulation(targets):
    rows = subprocess.check_output([BIN.parent / "tests/simulate_nights"], text=True)
    print(rows, end="")
    plain = json.loads(rows.splitlines()[0])
    confirmed, unconfirmed = plain["confirmed"], plain["unconfirmed"]
    targets.at_most("percent of confirmable 6% steps not told after a night", 100 - confirmed["six_percent"], 10)
    targets.at_most("percent more launches in a quiet year", confirmed["more_launches"], 10)
    targets.at_most("percent of other 6% steps not told after four nights", 100 - unconfirmed["six_percent"], 10)
    targets.at_most("percent of doublings not told after two", 100 - unconfirmed["doubling"], 0)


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
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1:]:
            check_real_histories(targets, Path(folder), [Path(name) for name in sys.argv[1:]])
        elif known := sorted(SHARED_DATA.glob("nights/*.csv.gz")):
            totals = check_real_histories(targets, Path(folder), known)
            targets.at_most("idle alerts in all", totals["idle"], 55)
            targets.at_most("clear steps not found", totals["clear_steps"] - totals["found"], 9)
        else:
            print("skipped: no real history was named")
        check_simulation(targets)
        check_year(targets, Path(folder))
    sys.exit(bool(targets.missed))
