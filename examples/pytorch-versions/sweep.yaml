# Two PyTorch releases, on GPU 0 where there is one and on the CPU where not. Each is a download of about 3 GB.
machine:
  gpus: [0]
  optional: [gpus]
jobs:
  - name: bench
    run: python bench.py > "$SWEEP_OUTPUT/bench.jsonl"
    results: [bench.jsonl]
    timeout: 10m
repeat: 5
