# Three NumPy releases under pytest-benchmark. Each file in configs/ gets a venv of its own.
# The older two have wheels for Python 3.9 to 3.12. If python3 is newer, add --set env.python=3.12.
vars:
  OPENBLAS_NUM_THREADS: 1  # one thread gives steadier times
jobs:
  - name: bench
    run: pytest -q -p no:cacheprovider --rootdir . bench_numpy.py --benchmark-max-time 0.2 --benchmark-json "$SWEEP_OUTPUT/bench.json"
    timeout: 5m
    results: [bench.json]
repeat: {min: 4, max: 20}  # stops once the verdicts are settled
compare: {min_effect: 10%}  # the least change that matters; lower it on a quiet host
