# Which settings let llama.cpp's server take the most users at once, with 99% of requests answered within a second?
# AIPerf makes the load, and all runs on a CPU. It needs micromamba, mamba or conda on PATH, and downloads a model.
env:
  conda_packages: ["llama.cpp=*=cpu*", python=3.12, pip]
  install: |
    python "$SWEEP_DIR/make-model.py" "$CONDA_PREFIX/model"
    llama-quantize "$CONDA_PREFIX/model/F16.gguf" "$CONDA_PREFIX/model/Q8_0.gguf" Q8_0
  inputs: [make-model.py]
configs:
  default: {packages: [aiperf==0.13.0, gguf]}
jobs:
  - name: serve
    matrix:
      weights: [F16, Q8_0]
      slots: [1, 8]
    service:
      run: >
        llama-server --model "$CONDA_PREFIX/model/$SWEEP_MATRIX_WEIGHTS.gguf" --parallel "$SWEEP_MATRIX_SLOTS"
        --host 127.0.0.1 --port "$SWEEP_PORT" --threads 1 --ctx-size 2048 --offline --no-webui --cache-ram 0
      ready: curl -sf "http://127.0.0.1:$SWEEP_PORT/health"
      restart_on: [weights, slots]
    run: >
      aiperf profile --model smol --tokenizer "$CONDA_PREFIX/model" --url "http://127.0.0.1:$SWEEP_PORT"
      --endpoint-type completions --concurrency "$SWEEP_MATRIX_USERS" --request-count "$((2 * SWEEP_MATRIX_USERS))"
      --isl 32 --osl 6 --extra-inputs ignore_eos:true --use-legacy-max-tokens --connection-reuse-strategy never
      --no-gpu-telemetry --no-server-metrics --ui none --workers-max 1 --artifact-dir "$SWEEP_OUTPUT"
    results: [profile_export_aiperf.json]
    timeout: 2m
    targets:
      p99_request_latency: {max: 1s}
    capacity: {key: users, from: 1, to: 48, whole: true}
    best: {metric: capacity, within: 10%}
