## sweepd's host file; see sweepd.yaml(5). Apply a change with `systemctl reload sweepd`.
## Limits, paths, containment and retention are shown with their defaults; the rest are examples.

## `sweepctl run NAME` looks here too.
#sweep_root: /srv/sweeps

## Any keys of sweep.yaml; a sweep's own win. With a job here, a sweep needs only configs/.
#defaults:
#  env: {python: "3.11"}
#  jobs:
#    - name: bench
#      run: pytest --benchmark-json "$SWEEP_OUTPUT/bench.json"

## These run as root, around the sweep's own hooks.
#hooks:
#  setup: systemctl stop cron
#  before_job: sync
#  teardown: systemctl start cron

#limits:
#  min_free_disk: 6GiB  # below this, the cache is freed, and then the queue is held
#  env_cache: 100GiB    # for each user
#  log: 64MiB           # for each attempt, hook and build
#  timeout: 7d          # the longest timeout of a run
#  grace: 5m            # the most that a job may ask for between SIGTERM and SIGKILL
#  hook: 30m            # for any one hook; without this, only clean-up hooks have that limit
#  high_priority: [ci]  # who may use --priority high; without this, anyone

## What a sweep's `machine:` may set, beyond the defaults above. Without this, anything.
#tuning:
#  allow: [cpus, gpus, gpu_clocks]
#  cpus: 24-47
#  gpus: [0, 1]

## Processes that may stay on a card while it is measured. MPS and desktops need no entry.
#gpus:
#  allow: [dcgm-exporter, "my-agent*"]

## Where `sweepctl upload` may send a run. Credentials do not go here; see uploads.md.
#uploads:
#  dashboard: {type: v3, bucket: ossci-benchmarks, users: [ci]}  # beside root, only these get the daemon's credentials
#  chat: {type: webhook, url_env: CHAT_URL, users: [sweepd]}     # for the sweeps that `notify` it

## What `sweepctl gc` removes: the logs and outputs of runs that are both this old and not among the newest.
#retention:
#  older_than: 30d
#  keep_last: 10

#paths:
#  lock: /run/lock/sweepd.lock  # daemons that share it never measure at once
#  nvidia_smi: nvidia-smi

## auto uses a cgroup where one is writable; subreaper never does.
#containment: auto
