"""How much sooner a sweep ends on two Slurm nodes than on one, and what each task costs the daemon. It needs root."""

import os
import sys
import tempfile
from pathlib import Path

from support import slurm
from support.measuring import Targets, seconds


def cpu_seconds(pid):
    """The process's own, and that of the children that it has waited for."""
    ticks = [int(field) for field in Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[11:15]]
    return [sum(part) / os.sysconf("SC_CLK_TCK") for part in (ticks[:2], ticks[2:])]


def measure_costs(host, benchmarks, rounds):
    lines = "".join(f'{{"benchmark": "b{n}", "value": 1}}\n' for n in range(benchmarks))
    sweep = host.sweep('cp r.jsonl "$SWEEP_OUTPUT"', "ab", {"r.jsonl": lines}, repeat=rounds, publish="none")
    size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    before, stored = cpu_seconds(host.daemon.pid), host.sql(size)[0][0]
    taken = seconds(lambda: host.run(sweep))
    own, workers = (
        1000 * (now - then) / 2 / rounds for now, then in zip(cpu_seconds(host.daemon.pid), before, strict=True)
    )
    print(f"a task with {benchmarks} measurements: daemon {own:.1f} ms, workers and Slurm's commands {workers:.1f} ms,")
    grown = host.sql(size)[0][0] - stored
    print(f"  {grown / 2 / rounds:.0f} bytes; {2 * taken / rounds:.2f} s of a node per allocation")


if __name__ == "__main__":
    if reason := slurm.obstacle():
        sys.exit(reason)
    targets = Targets()
    with tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o755)
        with slurm.Cluster(Path(scratch)) as cluster, slurm.submit_host(Path(scratch, "front"), cluster) as front:
            sweep = front.sweep("sleep 10", "ab", repeat=4)
            one = seconds(lambda: front.run(sweep, "--set", "slurm.options=[--nodelist=n1]"))
            two = seconds(lambda: front.run(sweep))
            print(f"80 s of sleep: {one:.1f} s on one node, {two:.1f} s on two; {one / two:.2f} x sooner")
            targets.at_most("time on two nodes over that on one", two / one, 1 / 1.8)
            for count in (1, 10_000):
                measure_costs(front, count, 50)
    sys.exit(bool(targets.missed))
