# PyTorch's sharded test job. sweepd checks the disk before each shard, monitors it, ends what it leaves
# behind, and uploads its v3 records even if it fails.
name: Sharded tests
on:
  workflow_call:
    inputs:
      test-matrix:
        description: 'As in {"include": [{"config": "perf", "shard": 1, "num_shards": 2}]}'
        type: string
        required: true
permissions:
  actions: read
  contents: read
  id-token: write
jobs:
  test:
    runs-on: self-hosted
    timeout-minutes: 600
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/sweep
        with:
          sweep: benchmarks/tests
          matrix: ${{ inputs.test-matrix }}
          set: |
            timeout=570m
            machine.monitor=1s
          upload: true
        env:
          GITHUB_TOKEN: ${{ github.token }}
