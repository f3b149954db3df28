"""What a second `ab --on` sends and costs, and what a year's history in a place adds to a pod's night.

--only takes laptop or pod.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

from support.host import Host, write_files
from support.measuring import Targets, medians, seconds
from support.packages import Repository
from support.pods import access_to
from support.remote import laptop_and_box
from support.services import Bucket, run_minio

FILES, NIGHTS, BENCHMARKS, ROUNDS = 20_000, 365, 2000, 3
NIGHT = f"""awk -v seed=$(od -An -N3 -tu4 /dev/urandom | tr -d ' ') 'BEGIN {{ srand(seed)
  for (n = 0; n < {BENCHMARKS}; n++)
    printf "{{\\"benchmark\\": \\"suite/model_%d\\", \\"value\\": %.6f}}\\n", n, (1 + n) * (1 + rand() / 50)
}}' > "$SWEEP_OUTPUT/r.jsonl\""""


def measure_laptop(root, targets):
    (root / "local").mkdir()
    with laptop_and_box(root) as laptop:
        laptop.install()
        local = Host(root / "local").start()
        repo = Repository(laptop.root / "repo")
        repo.git("config", "gc.auto", "0")
        repo.commit({f"part{n // 400}/unit{n // 20}/file{n}.c": f"int f{n};\n" for n in range(FILES)})
        sent = []

        def beyond_launches(host):
            write_files(repo.path, {"part0/unit0/file0.c": f"int edit{len(sent)};\n"})
            laptop.wire.reset()
            command, printed = ["ab", "main", "--build", "true", "--rounds", 4, "--json", "--", "true"], []
            took = seconds(lambda: printed.append(host.ctl(*command, cwd=repo.path).stdout))
            sent.append(laptop.wire.counts["up"])
            return took - sum(task["wall_time"] for task in json.loads(printed[0])["tasks"])

        print(f"the first ab --on: {beyond_launches(laptop):.2f} s, and {sent[0] / 1024:.0f} KiB sent")
        beyond_launches(local)
        ways = {
            "ab --on": lambda: beyond_launches(laptop),
            "ab": lambda: beyond_launches(local),
            "status --on": lambda: seconds(lambda: laptop.ctl("status")),
            "git clone": lambda: seconds(lambda: repo.git("clone", "--quiet", ".", tempfile.mkdtemp(dir=root))),
        }
        times = medians(ways, 7)
        print(", ".join(f"{name}: {took:.2f} s" for name, took in times.items()))
        print(f"a second ab --on is {times['ab --on'] / times['ab']:.1f} times the same ab on this machine")
        targets.at_most("KiB that a second ab --on sends", max(sent[1:]) / 1024, 1024)
        targets.at_most("seconds of a second ab --on beyond its 8 launches", times["ab --on"], 2)
        local.close()


def night(host, *arguments):
    """Its seconds, and the run."""
    sweep, runs = host.sweep(NIGHT, name="nightly", repeat=ROUNDS), []
    return seconds(lambda: runs.append(host.run(sweep, *arguments))), runs[0]


def night_in_pod(root, place=None, access=None):
    root.mkdir()
    pod = Host(root)
    pod.environment |= access or {}
    took, run = night(pod.start(), *(["--history", place] if place else []))
    assert not place or (run["id"] > NIGHTS and run["gate"]["state"] in ("passed", "failed")), run["gate"]
    pod.close()
    shutil.rmtree(root)
    return took


def measure_pod(root, targets):
    (root / "lasting").mkdir()
    lasting, place = Host(root / "lasting").start(), root / "place"
    for _ in range(NIGHTS):
        night(lasting, "--history", place)
    files = [path for path in place.rglob("*") if path.is_file()]
    print(f"{NIGHTS} nights take {sum(path.stat().st_size for path in files) / 2**20:.0f} MiB in the place")
    with run_minio(root) as url:
        bucket = Bucket(url)
        for path in files:
            bucket.client.upload_file(str(path), bucket.name, str(path.relative_to(place)))
        ways = {
            "no history": lambda: night_in_pod(root / "pod"),
            "a folder": lambda: night_in_pod(root / "pod", place),
            "MinIO": lambda: night_in_pod(root / "pod", f"s3://{bucket.name}", access_to(bucket)),
            "a lasting host": lambda: night(lasting, "--history", place)[0],
        }
        times = medians(ways, 5)
    lasting.close()
    print(", ".join(f"a night with {name}: {took:.2f} s" for name, took in times.items()))
    for name in ("a folder", "MinIO"):
        print(f"a pod's night with {name} is {times[name] / times['a lasting host']:.1f} times a lasting host's")
        targets.at_most(f"seconds that a year in {name} adds to a pod's night", times[name] - times["no history"], 5)


def main():
    parts = {"laptop": measure_laptop, "pod": measure_pod}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only, targets = parser.parse_args().only, Targets()
    for name in [only] if only else parts:
        with tempfile.TemporaryDirectory() as root:
            Path(root).chmod(0o755)
            parts[name](Path(root), targets)
    return targets.missed > 0


sys.exit(main())
