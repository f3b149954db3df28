"""Times one way to compute causal attention, and saves what it computed."""

import json
import os
import sys
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
BLOCK = 128


def attend(q: Array, k: Array, v: Array, visible: NDArray[np.bool_]) -> Array:
    scores = np.where(visible, q @ k.T / np.float32(q.shape[1] ** 0.5), np.float32(-np.inf))
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    result: Array = weights @ v / weights.sum(axis=1, keepdims=True)
    return result


def plain(q: Array, k: Array, v: Array) -> Array:
    return attend(q, k, v, np.tri(len(q), dtype=np.bool_))


def blocked(q: Array, k: Array, v: Array, ahead: int = 0) -> Array:
    """A block of queries never looks at the keys after it, which halves the work."""
    parts = []
    for start in range(0, len(q), BLOCK):
        end = start + BLOCK
        visible = np.tri(BLOCK, end, start + ahead, dtype=np.bool_)
        parts.append(attend(q[start:end], k[:end], v[:end], visible))
    return np.concatenate(parts)


def main(name: str) -> None:
    # One seed for every launch. With a new one each time, no two answers could be compared.
    q, k, v = np.random.default_rng(0).standard_normal((3, 2048, 64), dtype=np.float32)
    kernel = partial(plain, q, k, v) if name == "plain" else partial(blocked, q, k, v, int(name == "off-by-one"))
    seconds = min(timeit.repeat(kernel, number=1, repeat=5))
    Path(os.environ["SWEEP_OUTPUT"], "time.json").write_text(json.dumps({"benchmark": "attention", "value": seconds}))
    np.save(Path(os.environ["SWEEP_ANSWERS"], "out.npy"), kernel())


if __name__ == "__main__":
    main(sys.argv[1])
