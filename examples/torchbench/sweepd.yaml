# The host file for TorchBench's V1 sweep. With it, a sweep is just a folder with configs/ in it:
#
#   SWEEPD_CONFIG=examples/torchbench/sweepd.yaml sweepctl check sweep-example
#
# It has passed `check`; it has not been run, since that takes a CUDA host.
sweep_root: sweeps  # TorchBench keeps them in ~/.torchbench/v1-sweep-ci

uploads:
  scribe: {type: scribe, url: "https://graph.facebook.com/scribe_logs"}  # only with --upload

defaults:
  source:
    repo: https://github.com/pytorch/benchmark
    ref: v1.0
  env:
    backend: conda
    python: 3.8
    channels: [pytorch, conda-forge]
    conda_packages: [git-lfs, magma-cuda116]
    install: python install.py
  vars:
    CONFIG_VER: v1
    TORCHBENCH_VER: v1.1
    GOMP_CPU_AFFINITY: 24-47  # TorchBench refuses to run unless this names the pinned CPUs
  # An AWS g4dn.metal. run.sh pins and sets the same values itself; with them here they are also watched and put back.
  machine:
    cpus: 24-47
    turbo: false
    smt: false
    cpu_frequency: 2500
    gpus: [0]
    gpu_clocks: {graphics: 900, memory: 5001}
  hooks:
    # The runner's own script. What it exports reaches the installers and the job.
    setup: . "$HOME/setup_instance.sh"
  jobs:
    - name: torchbench
      run: bash .github/scripts/run.sh "$SWEEP_OUTPUT"
      results: ["*.json"]
  score: {method: torchbench-v1}  # by the reference in the checkout
  publish: flat  # results/gh<run id>/*.json, where TorchBench's tools look
  timeout: 48h
