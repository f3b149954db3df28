# Two faster rewrites of causal attention. One only rounds otherwise, and the other lets each token see the next.
# After the run: sweepctl compare last
configs:
  plain: {packages: [numpy]}
  blocked: {packages: [numpy]}
  off-by-one: {packages: [numpy]}
baseline: plain
vars:
  OPENBLAS_NUM_THREADS: 1  # one thread gives steadier times
jobs:
  - name: attention
    run: python attention.py "$SWEEP_CONFIG"
repeat: {min: 4, max: 12}
