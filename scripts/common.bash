# shellcheck shell=bash
# Shared by the scripts beside it. Sourcing it enters the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

BUILD_PACKAGES=(g++ make cmake pkg-config ccache libboost1.81-dev libyaml-cpp-dev nlohmann-json3-dev libspdlog-dev
  libcli11-dev libsystemd-dev libssl-dev libsqlitecpp-dev libsqlite3-dev libtomlplusplus-dev libarchive-dev libpugixml-dev
  libcurl4-openssl-dev libre2-dev zlib1g-dev libcpp-httplib-dev libjs-chart.js git python3 python3-venv ca-certificates)
# shellcheck disable=SC2034
SLURM_PACKAGES=(slurmctld slurmd slurm-client munge iproute2 procps)
TOOLS=$PWD/build/tools
# So that another clone reuses this one's objects.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

install_packages() {
  local package missing=()
  command -v apt-get >/dev/null || { echo "No apt-get here; make sure you have: $*" >&2 && return; }
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing with apt-get: ${missing[*]}" >&2
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Into build/tools, from PyPI.
install_python_tools() {
  [[ -x $TOOLS/python/bin/pip ]] || /usr/bin/python3 -m venv "$TOOLS/python"
  "$TOOLS/python/bin/pip" install --quiet --disable-pip-version-check "$@"
  PATH=$TOOLS/python/bin:$PATH
}

# Into build/tools, from conda-forge. Debian 12 has no conda, so this needs one to start from.
install_conda_tools() {
  local conda prefix=$TOOLS/$1
  conda=$(type -P micromamba || type -P mamba || type -P conda) || return 1
  [[ -e $prefix/.complete ]] || {
    rm -rf "$prefix"
    "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${@:2}" >/dev/null || exit
    touch "$prefix/.complete"
  }
  PATH=$PATH:$prefix/bin
}

# unpack_package PACKAGE: into build/tools, for a tool whose package would also start a server.
unpack_package() {
  local prefix=$TOOLS/$1
  [[ -d $prefix ]] || (
    mkdir -p "$prefix.new" && cd "$prefix.new" || exit
    apt-get download -qq "$1" 2>/dev/null || { as_root apt-get update -qq && apt-get download -qq "$1"; } || exit
    dpkg-deb --extract ./*.deb . && rm ./*.deb && mv "$PWD" "$prefix"
  ) || return
  PATH=$PATH:$prefix/usr/bin
}

# build PRESET [CMAKE OPTION...]
build() {
  install_packages "${BUILD_PACKAGES[@]}"
  cmake --preset "$@" --log-level=WARNING >/dev/null
  cmake --build --preset "$1" --parallel "$(nproc)"
}
