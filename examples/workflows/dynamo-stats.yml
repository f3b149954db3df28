# After a nightly: its artifacts to S3, then their dynamo statistics to ClickHouse.
name: Upload dynamo statistics
on:
  workflow_run:
    workflows: [inductor-perf-nightly]
    types: [completed]
permissions:
  actions: read
  contents: read
  id-token: write
jobs:
  upload:
    if: contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion)
    runs-on: ubuntu-24.04
    env:
      SWEEPD_CONFIG: benchmarks/sweepd.yaml # like examples/ci-host/sweepd.yaml
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.SWEEPD_REPOSITORY }} # your copy of sweepd, which the next step builds
          path: sweepd
      - uses: ./sweepd/.github/actions/sweep
        with:
          sweep: ""
      - run: |
          sweepctl import --github-run "$RUN_ID" --attempt "$ATTEMPT"
          sweepctl upload last --to warehouse
        env:
          RUN_ID: ${{ github.event.workflow_run.id }}
          ATTEMPT: ${{ github.event.workflow_run.run_attempt }}
          GITHUB_TOKEN: ${{ github.token }}
          CLICKHOUSE_USER: ${{ secrets.CLICKHOUSE_USER }}
          CLICKHOUSE_PASSWORD: ${{ secrets.CLICKHOUSE_PASSWORD }}
