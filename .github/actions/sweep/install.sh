#!/usr/bin/env bash
# Puts sweepctl on the PATH of later steps, unless the runner has it.
set -euo pipefail
command -v sweepctl >/dev/null && exit

top=$(cd "$(dirname "$0")/../../.." && pwd)
folder=$(mktemp -d "${RUNNER_TEMP:-/tmp}/sweepd.XXXXXX")
refuse() { echo "$1" >&2 && exit 1; }

fetch() {
  case $1 in
    http://* | https://*) curl --fail --silent --show-error --location --retry 3 --output "$folder/tarball" -- "$1" ;;
    *) cp -- "$1" "$folder/tarball" ;;
  esac
}

if [[ -n ${INPUT_TARBALL-} ]]; then
  fetch "$INPUT_TARBALL" || refuse "The action's 'tarball' cannot be fetched."
else
  [[ -e $top/systemd/sweepd.service ]] || refuse "This runner has no sweepctl; give the action a 'tarball'."
  version=$(sed -n 's/^project(sweepd VERSION \([0-9.]*\).*/\1/p' "$top/CMakeLists.txt")
  release=${GITHUB_SERVER_URL-}/${ACTION_REPOSITORY:-${GITHUB_REPOSITORY-}}/releases/download/v$version
  fetch "$release/sweepd-$version-linux-$(uname -m).tar.gz" || {
    [[ -z ${INPUT_SHA256-} ]] || refuse "There is no tarball under $release."
    echo "::warning::There is no tarball under $release, so sweepd is compiled. Attach one to that release, or give 'tarball'."
    # The build gets none of the job's secrets.
    env -i PATH="$PATH" HOME="$HOME" "$top/scripts/build"
    echo "$top/build/release/bin" >>"$GITHUB_PATH"
    exit
  }
fi
[[ -z ${INPUT_SHA256-} || $(sha256sum <"$folder/tarball") == "${INPUT_SHA256,,}  -" ]] || refuse "The tarball does not have the checksum in 'sha256'."
tar -C "$folder" --strip-components=1 -xzf "$folder/tarball"
[[ -x $folder/bin/sweepctl ]] || refuse "The tarball has no bin/sweepctl; make it with scripts/package."
echo "$folder/bin" >>"$GITHUB_PATH"
