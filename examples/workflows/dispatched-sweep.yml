# TorchBench's sweep, on a host set up as in examples/torchbench. With the key, the sweep outlives this job,
# and running the job again attaches to it.
name: Sweep
on:
  workflow_dispatch:
    inputs:
      sweep_name:
        description: A sweep under the host's sweep_root
        default: sweep-example
      upload_result:
        description: Upload the results
        type: boolean
jobs:
  sweep:
    runs-on: self-hosted
    timeout-minutes: 2880
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/sweep
        with:
          sweep: ${{ inputs.sweep_name }}
          upload: ${{ inputs.upload_result }}
          key: sweep-${{ github.run_id }}
        env:
          SCRIBE_GRAPHQL_ACCESS_TOKEN: ${{ secrets.SCRIBE_GRAPHQL_ACCESS_TOKEN }}
