# ExecuTorch's CUDA suites, with their pass rate. The sweep is like examples/cuda-tests.
name: CUDA tests
on:
  schedule:
    - cron: 0 2 * * *
  pull_request:
permissions:
  actions: read
  contents: read
  id-token: write
jobs:
  test:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/sweep
        with:
          sweep: benchmarks/cuda-tests
          upload: ${{ github.event_name != 'pull_request' }}
          group: cuda-tests-${{ github.ref }}
          cancel-in-progress: ${{ github.event_name == 'pull_request' }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
