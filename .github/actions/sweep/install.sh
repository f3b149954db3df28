#!/usr/bin/env bash
# Builds sweepd from the checkout that this action is in, unless the runner has it. The build gets none of
# the job's secrets.
set -euo pipefail
command -v sweepctl >/dev/null && exit

top=$(cd "$(dirname "$0")/../../.." && pwd)
[[ -e $top/systemd/sweepd.service ]] || {
  echo "This runner has no sweepctl, and this copy of the action has no source to build one from." >&2 && exit 1
}
env -i PATH="$PATH" HOME="$HOME" "$top/scripts/build"
echo "$top/build/release/bin" >>"$GITHUB_PATH"
