#!/usr/bin/env bash
set -euo pipefail
[[ -n ${INPUT_SWEEP-}${INPUT_COMMAND-} ]] || exit 0

options=()
add_value() { [[ -z $2 ]] || options+=("--$1=$2"); }
add_flag() { [[ $2 != true && $2 != yes ]] || options+=("--$1"); }

add_value key "${INPUT_KEY-}"
add_value group "${INPUT_GROUP-}"
add_value matrix "${INPUT_MATRIX-}"
add_flag upload "${INPUT_UPLOAD-}"
add_flag cancel-in-progress "${INPUT_CANCEL_IN_PROGRESS-}"
add_flag fail-on-regression "${INPUT_FAIL_ON_REGRESSION-}"
add_flag allow-undecided "${INPUT_ALLOW_UNDECIDED-}"
add_value max-loss "${INPUT_MAX_LOSS-}"
while IFS= read -r setting; do add_value set "$setting"; done <<<"${INPUT_SET-}"

if [[ -z ${INPUT_COMMAND-}${INPUT_AGAINST-} ]]; then
  add_value history "${INPUT_HISTORY-}"
  exec sweepctl run "${options[@]}" -- "$INPUT_SWEEP"
fi

base=${INPUT_AGAINST:-merge-base} head=HEAD
if [[ $base == merge-base ]]; then
  [[ -n ${GITHUB_BASE_REF-} ]] || { echo "This is no pull request; name a branch or commit as 'against'." >&2 && exit 2; }
  base=origin/$GITHUB_BASE_REF...
  # actions/checkout takes one commit, unless it is told otherwise.
  if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
    git fetch --quiet --unshallow origin "+refs/heads/$GITHUB_BASE_REF:refs/remotes/origin/$GITHUB_BASE_REF" "$(git rev-parse HEAD)"
  fi
  # And that commit is GitHub's trial merge, whose second parent is the pull request's own.
  [[ ${GITHUB_REF-} != refs/pull/*/merge || $(git rev-parse HEAD) != "${GITHUB_SHA-}" ]] || head=HEAD^2
fi
add_value sweep "${INPUT_SWEEP-}"
add_value build "${INPUT_BUILD-}"
while IFS= read -r package; do add_value with "$package"; done <<<"${INPUT_WITH-}"
exec sweepctl ab "$base" "$head" "${options[@]}" -- ${INPUT_COMMAND:+"$INPUT_COMMAND"}
