# Two releases of vLLM at three request rates, on one GPU. Without a card it has run only as far as
# the start of vLLM's engine.
configs:
  old: {packages: ["vllm[bench]==0.35.0"]}
  new: {packages: ["vllm[bench]==0.36.0"]}
vars:
  MODEL: Qwen/Qwen3-0.6B
machine:
  gpus: [0]
jobs:
  - name: serve
    matrix:
      rate: [1, 4, 16]
    service:
      # Each load sends the same prompts, which a prefix cache would answer from the load before.
      run: vllm serve "$MODEL" --host 127.0.0.1 --port "$SWEEP_PORT" --no-enable-prefix-caching
      ready: curl -sf "http://127.0.0.1:$SWEEP_PORT/health"
      timeout: 20m
    run: >
      vllm bench serve --model "$MODEL" --port "$SWEEP_PORT" --request-rate "$SWEEP_MATRIX_RATE"
      --dataset-name random --random-input-len 512 --random-output-len 128 --ignore-eos --num-prompts 100
      --save-result --result-dir "$SWEEP_OUTPUT"
    timeout: 15m
repeat: 4
caches: round
