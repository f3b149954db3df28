"""Imports a real history one night at a time, and scores its alerts with hindsight."""

import csv
import gzip
import json
import math
import random
from statistics import median

SIDE = 10  # Nights on each side of a step.


def read_history(path):
    """A row for each night, after a header and a first column that names it. A gap is None."""
    with gzip.open(path, "rt") as file:
        return [[float(cell or 0) or None for cell in row[1:]] for row in list(csv.reader(file))[1:]]


def without_steps(nights):
    """A year of its noise alone: each value over the median of the month around it, in a seeded order."""

    def flattened(night, at):
        month = [row[at] for row in nights[max(night - 15, 0) : night + 16] if row[at]]
        return nights[night][at] and nights[night][at] / median(month)

    year = random.Random(1).sample(range(len(nights)), min(len(nights), 365))
    return [[flattened(night, at) for at in range(len(nights[night]))] for night in year]


class Column:
    def __init__(self, cells):
        self.nights = [night for night, cell in enumerate(cells) if cell]
        self.values = [cell for cell in cells if cell]

    def is_slower(self, onset, start, factor, most_inversions):
        """Whether the nights from `start` are slower than those before `onset`. None if either are too few."""
        end, first = (sum(night < bound for night in self.nights) for bound in (onset, start))
        before, after = self.values[max(end - SIDE, 0) : end], self.values[first : first + SIDE]
        if min(len(before), len(after)) < SIDE:
            return None
        inversions = sum(later <= earlier for later in after for earlier in before)
        return median(after) >= factor * median(before) and inversions <= most_inversions

    def clear_steps(self):
        steps, previous = [], -SIDE
        for at, night in enumerate(self.nights):
            if not self.is_slower(night, night, 1.05, 2):
                continue
            middle = math.sqrt(median(self.values[at - SIDE : at]) * median(self.values[at : at + SIDE]))
            if self.values[at - 1] < middle < self.values[at]:
                steps += [night] if night - previous > 3 else []
                previous = night
        return steps


def replay(host, sweep, nights):
    columns = [Column(cells) for cells in zip(*nights, strict=True)]
    night_of, listed, open_alerts = {}, {}, []
    for night, row in enumerate(nights):
        records = [{"benchmark": f"s{at}", "value": value} for at, value in enumerate(row) if value]
        (host.root / "night.json").write_text(json.dumps(records))
        night_of[host.json("import", "night.json", "--sweep", sweep)["id"]] = night
        alerts = host.json("alerts", sweep)
        open_alerts.append({alert["id"] for alert in alerts})
        for alert in alerts:
            for one in alert["benchmarks"]:
                listed.setdefault((alert["id"], int(one["benchmark"][1:])), (night_of[alert["first_run"]], night))

    # With 19 inversions of 100, Mann-Whitney's test is at 1%.
    lasted = {key: columns[key[1]].is_slower(*when, 1.01, 19) for key, when in listed.items()}
    idle = {alert for (alert, _), has in lasted.items() if has is False}
    idle -= {alert for (alert, _), has in lasted.items() if has}
    steps = [(at, step) for at, column in enumerate(columns) for step in column.clear_steps()]
    found = [
        any(
            of == at and -2 <= night - step <= 7 and abs(onset - step) <= 8
            for (_, of), (onset, night) in listed.items()
        )
        for at, step in steps
    ]
    return {
        "alerts": len({alert for alert, _ in listed}),
        "idle": len(idle),
        "red_nights": sum(map(bool, open_alerts)),
        "clear_steps": len(steps),
        "found": sum(found),
    }
