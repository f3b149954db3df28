"""Sweeps whose configs leave given files as their answers."""

import io

import numpy as np

from support.host import job

# It has enough digits to rule out a loss.
FIGURE = """value=$(cat $SWEEP_CONFIG.time 2>/dev/null || echo 1.0012345)
echo "{\\"benchmark\\": \\"x\\", \\"value\\": $value}" > "$SWEEP_OUTPUT/r.json\""""
# A folder for the round stands in for the config's own.
COPY = f"""{FIGURE}
from=$SWEEP_CONFIG.$SWEEP_ROUND; [ -d $from ] || from=$SWEEP_CONFIG; [ ! -d $from ] || cp -r $from/. "$INTO\""""
MATRIX = np.random.default_rng(0).standard_normal((64, 256), dtype=np.float32)


def saved(*arrays, save=np.save, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


def without_row(matrix, row=-1):
    changed = matrix.copy()
    changed[row] = 0
    return changed


def leaving(host, files, configs="ab", into="$SWEEP_ANSWERS", rules=None, **settings):
    """`files` are named CONFIG/NAME or CONFIG.ROUND/NAME. CONFIG.time holds that config's figure."""
    jobs = [job(COPY.replace("$INTO", into), **({"answers": rules} if rules else {}))]
    return host.sweep(configs=configs, files=files, **{"jobs": jobs, "repeat": 4, **settings})


def answers_of(host, run="last", *more):
    return {answer["name"]: answer for answer in host.json("compare", run, *more)["answers"]}


def verdicts_of(host, run="last", *more):
    return {name: answer["verdict"] for name, answer in answers_of(host, run, *more).items()}


def kept_files(host):
    return sorted(path for path in host.state.rglob("*") if path.suffix in (".npy", ".txt") or "draft" in path.name)
