"""A job that prints 1 GiB, beside `grep -cE` on the same stream with the same pattern."""

import random
import sys
import tempfile
from pathlib import Path

from support.host import Host, job
from support.measuring import Targets, medians, quietly, seconds

# Each is valid for both. grep knows no named groups, so the one group is the value.
PATTERNS = ["step time: ([0-9.]+) ms", "[a-z]+: ([0-9]+[.][0-9]+) (?:ms|us)", "([0-9]+[.][0-9]+) [mu]s$"]


def write_log(path, mebibytes):
    noise = random.Random(1)
    words = ["INFO", "engine", "loading", "shard", "tokens", "request", "finished", "cache", "usage", "running"]
    lines = [
        f"step time: {noise.uniform(1, 9):.3f} ms\n"
        if n % 2000 == 0
        else f"12-29 10:{n % 60:02}:00 [{n}] {' '.join(noise.choices(words, k=10))}\n"
        for n in range(12_000)
    ]
    piece = "".join(lines).encode()
    with path.open("wb") as file:
        for _ in range(mebibytes * 2**20 // len(piece) + 1):
            file.write(piece)


def peak_of_supervisor(host, name, rules):
    sweep = host.sweep(jobs=[job(f"cat {host.root / name}; grep VmHWM /proc/$PPID/status > peak", extract=rules)])
    host.ctl("run", sweep)
    return int(sweep.lines("peak")[0].split()[1]) / 1024


def main(root):
    host = Host(root).start()
    targets = Targets()
    for name, size in {"small": 128, "large": 1024}.items():
        write_log(root / name, size)
    for pattern in PATTERNS:
        rules = [{"regex": pattern, "unit": "ms"}]
        large = host.sweep(jobs=[job(f"cat {root}/large", extract=rules)])
        grep = f"cat {root}/large | grep -cE '{pattern.replace('?:', '')}' > {root}/count"
        times = medians(
            {
                "sweepd": lambda large=large: seconds(lambda: host.ctl("run", large)),
                "grep": lambda grep=grep: seconds(lambda: quietly("bash", "-c", grep, env={"LC_ALL": "C"})),
            },
            3,
        )
        found = sum(row["metric"] == "value" for row in host.json("results", "last"))
        assert found == int((root / "count").read_text())
        peaks = [peak_of_supervisor(host, name, rules) for name in ("small", "large")]
        print(f"{pattern}: {found} values; {times}; the supervisor's MiB at 128 MiB and 1 GiB: {peaks}")
        targets.at_most("the whole run over grep", times["sweepd"] / times["grep"], 3)
        targets.at_most("memory at 1 GiB over that at 128 MiB", peaks[1] / peaks[0], 1.2)
    host.close()
    return targets.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(bool(main(Path(folder))))
