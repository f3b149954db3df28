# Ten packages were upgraded at once, and something got slower. In this folder:
#   python3 make-wheels.py && sweepctl run . && sweepctl bisect --packages last before after
env: {pip_args: [--no-index, --find-links, wheels]}
baseline: before
repeat: 4
jobs:
  - name: bench
    run: python bench.py > "$SWEEP_OUTPUT/pipeline.json"
