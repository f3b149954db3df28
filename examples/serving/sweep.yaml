# Two settings of nginx under wrk, at three loads, on a CPU. Both programs come from conda-forge, so this needs
# micromamba, mamba or conda on PATH.
env:
  backend: conda
  conda_packages: [nginx, wrk]
configs:
  light: {vars: {LEVEL: 1}}
  tight: {vars: {LEVEL: 9}}
jobs:
  - name: serve
    matrix:
      connections: [1, 4, 16]
    service:
      # nginx reads no variables, so its settings are written as it starts.
      run: |
        cd "$TMPDIR"
        mkdir -p var/tmp/nginx
        seq 20000 > page.html
        cat > nginx.conf <<EOF
        daemon off; master_process off; user $(id -un) $(id -gn); pid nginx.pid; events {}
        http {
          access_log off; gzip on; gzip_comp_level $LEVEL;
          server { listen 127.0.0.1:$SWEEP_PORT; root .; }
        }
        EOF
        exec nginx -p "$PWD" -c nginx.conf -e stderr
      timeout: 30s
    run: >
      wrk --threads 1 --connections "$SWEEP_MATRIX_CONNECTIONS" --duration 2s --latency
      --header 'Accept-Encoding: gzip' "http://127.0.0.1:$SWEEP_PORT/page.html"
    extract:
      - {regex: 'Requests/sec: +(?P<value>[\d.]+)', metric: throughput, unit: requests/s}
      - {regex: '^ +50% +(?P<value>[\d.]+)(?P<unit>[mu]?s)', metric: median_latency}
    reject: 'Non-2xx|Socket errors'
repeat: 5
