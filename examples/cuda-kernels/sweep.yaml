# Memory bandwidth and a matrix product on GPU 0, at three sizes and with two sets of compiler flags.
# It needs nvcc on PATH. A host with no GPU refuses it.
env:
  backend: none  # each file in configs/ only gives a name
machine:
  gpus: [0]
  # For steadier numbers, lock a clock that your card can hold under load:
  # gpu_clocks: {graphics: 1410}
hooks:
  setup: |
    export KERNELS=$TMPDIR
    nvcc -O3 -arch=native -o "$KERNELS/precise" kernels.cu
    nvcc -O3 -arch=native -fmad=false -o "$KERNELS/no-fma" kernels.cu
jobs:
  - name: kernels
    run: '"$KERNELS/$SWEEP_CONFIG" "$SWEEP_MATRIX_SIZE" > "$SWEEP_OUTPUT/kernels.jsonl"'
    matrix: {size: [1024, 2048, 4096]}
    results: [kernels.jsonl]
    timeout: 5m
baseline: precise
repeat: 5
