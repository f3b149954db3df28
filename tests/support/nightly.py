"""A sweep that measures a repository's latest commit, night after night."""

from support.history import History
from support.host import wait_until

BOTH = ["confirm", "bisect"]


class Nightly(History):
    def __init__(self, host, quiet=4, table=None, **settings):
        self.table = table or {"x": 1, "y": 2}
        super().__init__(host, [self.table], **settings)
        for _ in range(quiet):
            self.night()

    def night(self, *arguments, expect=0, **options):
        return self.host.run(self.folder, "--fail-on-regression", *arguments, expect=expect, **options)

    def change(self, around=0, **values):
        """Returns the commit, which has `around` idle ones on each side. None takes a benchmark away."""
        for _ in range(around):
            self.add(self.table)
        self.table = {name: value for name, value in {**self.table, **values}.items() if value is not None}
        self.add(self.table)
        culprit = self.commits[-1]
        for _ in range(around):
            self.add(self.table)
        return culprit


def settled_alerts(host):
    wait_until(lambda: not host.json("status")["queue"], "the follow-ups")
    return host.json("alerts", "--all")


def names(alert):
    return [(one["benchmark"], one["ratio"] and round(one["ratio"], 2)) for one in alert["benchmarks"]]
