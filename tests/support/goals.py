"""Jobs with targets, a capacity or a race. Their figures are made up, with seeded noise."""

import json

from support.host import TRACE, job
from support.serving import FETCH, SERVER

NOTE = f'echo $SWEEP_CONFIG $SWEEP_ROUND "${{SWEEP_MATRIX_RATE-}}" ${{SWEEP_MATRIX_A-}} ${{SWEEP_MATRIX_B-}} {TRACE}'
PRELUDE = """import json, os, random, sys, time
env = os.environ
config, round_ = env["SWEEP_CONFIG"], int(env["SWEEP_ROUND"])
rate, a, b = (float(env.get("SWEEP_MATRIX_" + key, 0)) for key in ("RATE", "A", "B"))
random.seed(f"{config} {round_} {rate} {a} {b}")
def noise(spread=0.01):
    return random.gauss(1, spread)
def give(metric, value, unit="", better="lower", benchmark="chat"):
    record = dict(benchmark=benchmark, metric=metric, value=value, unit=unit, better=better)
    print(json.dumps(record), file=open(env["SWEEP_OUTPUT"] + "/r.jsonl", "a"))
"""
LATENCY = {"p99_latency": {"max": "500ms"}}
RATES = {"key": "rate", "from": 1, "to": 256}
MATRIX = {"a": [1, 2, 3, 4], "b": [1, 2, 3]}
# Only `a` matters much, and a=3 is best.
THROUGHPUT = 'give("throughput", 100 * (1 - 0.12 * abs(a - 3)) * (1 - 0.003 * b) * noise(), "tokens/s", "higher")'


def measuring(code, before="", **keys):
    return job(f"{NOTE}\n{before}\npython3 -IS - <<'EOF'\n{PRELUDE}{code}\nEOF", **keys)


def queue_of(capacity):
    """Code for a queue that is 80% busy when its latency is 500 ms. Beyond 100% it loses requests."""
    return f"""busy = 0.8 * rate / ({capacity})
give("p99_latency", 100 / max(1 - busy, 0.01) * noise(), "ms")
give("error_rate", max(0, 1 - 1 / busy))"""


def serving(code, before="", **keys):
    """A job with a real server, and a capacity."""
    service = {"run": SERVER, "restart_on": list(keys.get("matrix", {}))}
    keys = {"service": service, "targets": LATENCY, "capacity": RATES, **keys}
    return measuring(code, f"{FETCH}\n{before}", **keys)


def racing(code=THROUGHPUT, before="", **keys):
    return measuring(code, before, **{"matrix": MATRIX, "best": {"metric": "throughput"}, **keys})


def capacities(host, run="last"):
    """By config, in the order of the rounds."""
    found = {}
    for row in sorted(host.json("results", run), key=lambda row: row["round"]):
        if row["main"]:
            assert row["metric"] == "capacity", json.dumps(row)
            found.setdefault(row["config"], []).append(row["value"])
    return found
