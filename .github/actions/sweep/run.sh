#!/usr/bin/env bash
set -euo pipefail
[[ -n ${INPUT_SWEEP-} ]] || exit 0

options=()
add_value() { [[ -z $2 ]] || options+=("--$1=$2"); }
add_flag() { [[ $2 != true && $2 != yes ]] || options+=("--$1"); }

add_value key "${INPUT_KEY-}"
add_value group "${INPUT_GROUP-}"
add_value matrix "${INPUT_MATRIX-}"
add_flag upload "${INPUT_UPLOAD-}"
add_flag cancel-in-progress "${INPUT_CANCEL_IN_PROGRESS-}"
add_flag fail-on-regression "${INPUT_FAIL_ON_REGRESSION-}"
while IFS= read -r setting; do add_value set "$setting"; done <<<"${INPUT_SET-}"

exec sweepctl run "${options[@]}" -- "$INPUT_SWEEP"
