#!/usr/bin/env bash
# ./run [--gpu INDEX] [--tune MHZ]: checks sweepd on this machine's GPU, in under 8 minutes and with no network.
# It needs only the driver, and uses nvcc, PyTorch and Triton where it finds them. It changes no setting without
# --tune. The report is gpu-report.txt, in $OUT if that is set, and else in the current folder.
set -euo pipefail
top=$(cd "$(dirname "$0")" && pwd)
report=$(realpath -- "${OUT:-.}")/gpu-report.txt
export SWEEPD_BIN=$top/sweepd/bin
# The machine's own git comes first, if it has one.
PATH=$PATH:$top/tools/bin
cd "$top"
exec tools/bin/python3.12 -I -B -m pytest --quiet -p no:cacheprovider tests/gpu --report "$report" "$@"
