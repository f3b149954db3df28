# ExecuTorch's backend suites as a pass rate. It needs an ExecuTorch checkout around it, and a GPU.
env: {backend: none}
machine: {gpus: [0]}
workdir: ../..
jobs:
  - name: tests
    run: >-
      pytest "backends/test/suite/$SWEEP_MATRIX_SUITE" -m flow_cuda
      --json-report --json-report-file "$SWEEP_OUTPUT/test-report-cuda-$SWEEP_MATRIX_SUITE.json"
    matrix: {suite: [models, operators]}
    timeout: 2h
    v3:
      benchmark: ExecuTorch
      mode: test
      model: cuda_backend_tests_$SWEEP_MATRIX_SUITE
      type: OSS backend test
      backend: cuda
      extra_info:
        backend: cuda
        flow: cuda
        git_sha: $SWEEP_CI_COMMIT
        workflow_run_id: $SWEEP_CI_RUN_ID
        workflow_run_url: $SWEEP_CI_URL
score: {method: pass-rate}
upload: {to: [dashboard]}
