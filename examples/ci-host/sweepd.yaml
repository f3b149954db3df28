# The targets that the workflows in examples/workflows upload to.
uploads:
  dashboard:
    type: v3
    bucket: ossci-benchmarks
    role_arn: arn:aws:iam::123456789012:role/upload-benchmark-results
    role_duration: 5h
  artifacts:
    type: s3
    bucket: gha-artifacts
    role_arn: arn:aws:iam::123456789012:role/upload-artifacts
  warehouse:
    type: clickhouse
    url: https://clickhouse.example.org:8443
    table: benchmark.sweepd_results
    needs: artifacts
  tracker:
    type: github-issue
    repo: acme/widgets
    labels: [torchbench-perf-report]
