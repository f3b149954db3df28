"""A nightly whose every run has a host, a clone and a sweep folder of its own, and then loses them."""

import itertools
import json
import shutil
import signal
import subprocess

from support.history import JOB
from support.host import Host
from support.packages import Repository
from support.services import AWS_KEYS


def access_to(bucket):
    return {**AWS_KEYS, "AWS_ENDPOINT_URL": bucket.url}


class Project:
    def __init__(self, root, **settings):
        self.root = root
        self.repository = Repository(root / "upstream")
        self.settings = settings
        self.table = {"x": 1, "y": 2}
        self.numbers = itertools.count()
        self.change()

    def change(self, before="", **values):
        self.table |= values
        times = "".join(f"{name} {value}\n" for name, value in self.table.items() if value is not None)
        return self.repository.commit({"times": times, "number": str(next(self.numbers)), "before": before})

    def sweep_on(self, host, repository):
        settings = {"source": {"repo": str(repository)}, "vars": {"BETTER": "lower"}, **self.settings}
        return host.sweep(JOB, name="nightly", **settings)


class Pod(Host):
    def __init__(self, project, place, env=None, clone=(), **settings):
        root = project.root / f"pod{next(project.numbers)}"
        root.mkdir()
        super().__init__(root, **settings)
        self.place = place
        self.environment |= env or {}
        subprocess.run(["git", "clone", "-q", *clone, f"file://{project.repository.path}", root / "clone"], check=True)
        self.folder = project.sweep_on(self, root / "clone")

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        """As a pod does, it waits for nothing."""
        supervisors = self.open_supervisors()
        if supervisors:
            self.close()
        elif self.daemon:
            self.kill(signal.SIGKILL)
        shutil.rmtree(self.root)

    def begin_night(self, *arguments, **options):
        words = ["run", self.folder, "--history", self.place, "--fail-on-regression", "--json", *arguments]
        return self.spawn(*words, **options)

    def night(self, *arguments, **options):
        return outcome_of(self.begin_night(*arguments, **options))

    def ask(self, *arguments, **options):
        return self.json(*arguments, "--history", self.place, **options)


def outcome_of(client):
    """The run, with its client's exit status and messages."""
    out, err = client.communicate(timeout=240)
    return {**json.loads(out), "status": client.returncode, "said": err}


def essence(alerts):
    """What must be alike on one host and in pods."""
    keys = ("id", "state", "culprit", "note", "last_good_commit", "bad_commit")
    figures = ("benchmark", "ratio", "recovered")
    return [
        ([alert[key] for key in keys], [[one[key] for key in figures] for one in alert["benchmarks"]])
        for alert in alerts
    ]
