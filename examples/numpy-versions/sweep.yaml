# Three NumPy releases under pytest-benchmark. Each file in configs/ gets a venv of its own.
vars:
  OPENBLAS_NUM_THREADS: 1  # one thread gives steadier times
jobs:
  - name: bench
    run: pytest -q -p no:cacheprovider --rootdir . bench_numpy.py --benchmark-max-time 0.2 --benchmark-json "$SWEEP_OUTPUT/bench.json"
    timeout: 5m
    results: [bench.json]
repeat: 5  # the fewest that can settle six comparisons
