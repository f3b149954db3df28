# Which block size suits a matrix transpose on this CPU? After the run: sweepctl compare last --along block
env: {backend: none}
jobs:
  - name: transpose
    matrix:
      block: [2, 8, 32, 128, 2048]
    run: |
      c++ -O2 -DBLOCK="$SWEEP_MATRIX_BLOCK" -o "$TMPDIR/transpose" transpose.cpp
      "$TMPDIR/transpose"
    extract:
      - {regex: 'took (?P<value>[\d.]+) ms', metric: time, unit: ms, skip: 2}
    reject: wrong
repeat: 8
