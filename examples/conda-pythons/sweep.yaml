# Two Python releases from conda-forge. Needs micromamba, mamba or conda on PATH.
jobs:
  - name: bench
    run: python bench.py "$SWEEP_MATRIX_SIZE" > "$SWEEP_OUTPUT/bench.jsonl"
    timeout: 5m
    matrix:
      size: [10000, 100000]
repeat: 3
