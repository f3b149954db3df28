# shellcheck shell=bash
# Shared by the scripts beside it. Sourcing it enters the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# The processor, as Linux, conda-forge and its compilers name it.
ARCH=$(uname -m)
CONDA_PLATFORM=linux-${ARCH/x86_64/64}
CONDA_TARGET=$ARCH-conda-linux-gnu

BUILD_PACKAGES=(g++ make ninja-build mold cmake pkg-config ccache libboost1.81-dev libyaml-cpp-dev nlohmann-json3-dev libspdlog-dev
  libcli11-dev libssl-dev libsqlitecpp-dev libsqlite3-dev libtomlplusplus-dev libarchive-dev libpugixml-dev
  libcurl4-openssl-dev libre2-dev libxxhash-dev zlib1g-dev libcpp-httplib-dev
  node-d3-axis node-d3-scale node-d3-selection node-d3-shape git python3 python3-venv ca-certificates)
# The same from conda-forge. A later RE2 needs Abseil's many libraries.
CONDA_BUILD_PACKAGES=("gxx_$CONDA_PLATFORM=12" "sysroot_$CONDA_PLATFORM=2.28" cmake make ninja pkg-config ccache patchelf
  libboost-headers=1.82 fmt nlohmann_json 'spdlog>=1.15' sqlitecpp cli11 libcurl openssl zlib 'libarchive=*=lgpl*' cpp-httplib pugixml
  re2=2023.03.02 yaml-cpp tomlplusplus xxhash d3 gtest gmock)
# shellcheck disable=SC2034
SLURM_PACKAGES=(slurmctld slurmd slurm-client munge iproute2 procps)
TOOLS=$PWD/build/tools
# So that another clone reuses this one's objects.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

can_use_apt() {
  command -v apt-get >/dev/null || return 1
  ((EUID == 0)) || sudo -n true 2>/dev/null || { [[ -t 0 ]] && id -nG | grep -qwE 'sudo|admin|wheel'; }
}

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

# install_packages [--all] PACKAGE...: with apt-get. Fails if one cannot be had; --all then installs none.
install_packages() {
  local package missing=() known=() wants_all=false
  [[ $1 != --all ]] || { wants_all=true && shift; }
  for package; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  can_use_apt || { echo "Not installed, for want of apt-get or of root: ${missing[*]}" >&2 && return 1; }
  as_root apt-get update -qq || return
  for package in "${missing[@]}"; do
    if apt-get install --simulate "$package" &>/dev/null; then known+=("$package"); else echo "This distribution has no $package." >&2; fi
  done
  if ((${#known[@]} == 0)) || { $wants_all && ((${#known[@]} < ${#missing[@]})); }; then return 1; fi
  echo "Installing with apt-get: ${known[*]}" >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${known[@]}" >/dev/null || exit
  ((${#known[@]} == ${#missing[@]}))
}

# install_conda_tools NAME PACKAGE...: into build/tools/NAME, from conda-forge. Fails if there is no conda to start from.
install_conda_tools() {
  local conda prefix=$TOOLS/$1
  if [[ $(cat "$prefix/.complete" 2>/dev/null) != "${*:2}" ]]; then
    conda=("$(type -P micromamba || type -P mamba || type -P conda)") || {
      command -v pixi >/dev/null || return 1
      conda=(pixi exec --channel conda-forge --spec micromamba -- env ${SSL_CERT_FILE:+"MAMBA_SSL_VERIFY=$SSL_CERT_FILE"} micromamba)
    }
    echo "Installing from conda-forge: ${*:2}" >&2
    rm -rf "$prefix"
    "${conda[@]}" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${@:2}" >/dev/null || exit
    echo "${*:2}" >"$prefix/.complete"
  fi
  PATH=$PATH:$prefix/bin
}

# Puts a python3 that can make a venv on PATH: the host's, if it serves. The example's NumPy has no wheels beyond 3.12.
provide_python() {
  local is_fit='import ensurepip, sys; sys.exit(sys.version_info[:2] not in ((3, 11), (3, 12)))'
  PYTHON=/usr/bin/python3
  "$PYTHON" -c "$is_fit" 2>/dev/null && return
  install_conda_tools interpreter python=3.12 || { echo "This needs Python 3.11 or 3.12 with venv, or micromamba or pixi." >&2 && exit 2; }
  PYTHON=$TOOLS/interpreter/bin/python3
  PATH=$TOOLS/interpreter/bin:$PATH
}

# Into build/tools, from PyPI.
install_python_tools() {
  [[ -x $TOOLS/python/bin/pip ]] || { provide_python && "$PYTHON" -m venv "$TOOLS/python"; }
  "$TOOLS/python/bin/pip" install --quiet --disable-pip-version-check "$@"
  PATH=$TOOLS/python/bin:$PATH
}

# unpack_package PACKAGE: into build/tools, for a tool whose package would also start a server.
unpack_package() {
  local prefix=$TOOLS/$1
  command -v apt-get >/dev/null || return 1
  [[ -d $prefix ]] || (
    mkdir -p "$prefix.new" && cd "$prefix.new" || exit
    apt-get download -qq "$1" 2>/dev/null || { can_use_apt && as_root apt-get update -qq && apt-get download -qq "$1"; } || exit
    dpkg-deb --extract ./*.deb . && rm ./*.deb && mv "$PWD" "$prefix"
  ) || return
  PATH=$PATH:$prefix/usr/bin
}

# Unpacked, since its package would start a server on this machine's own port.
provide_sshd() { install_packages openssh-client libwrap0 && unpack_package openssh-server; }

# configure PRESET [CMAKE OPTION...]: a new folder gets Ninja, if that is installed.
configure() {
  local generator=()
  [[ -e build/$1/CMakeCache.txt ]] || ! command -v ninja >/dev/null || generator=(-G Ninja)
  cmake --preset "$@" "${generator[@]}" --log-level=WARNING >/dev/null
}

# The code is kept free of warnings for GCC 12. Every script passes the same flags, so each reuses the others' build.
configure_natively() {
  local is_strict=OFF
  [[ $(c++ -dumpversion) != 12 ]] || is_strict=ON
  configure "$@" -DSWEEPD_WERROR=$is_strict
}

# Its programs need glibc 2.28, and the libraries in build/tools/toolchain.
configure_for_conda() {
  local prefix=$TOOLS/toolchain
  # Its libraries are newer than those that the code is kept free of warnings for.
  PATH=$prefix/bin:$PATH PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig configure "$@" -Wno-author -DSWEEPD_WERROR=OFF \
    -DSWEEPD_D3_MODULES="$prefix/lib/node_modules/d3/node_modules" \
    -DCMAKE_CXX_COMPILER="$prefix/bin/$CONDA_TARGET-g++" -DCMAKE_FIND_ROOT_PATH="$prefix;$prefix/$CONDA_TARGET/sysroot" \
    -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_BUILD_RPATH="$prefix/lib"
}

# configure_with_what_is_there PRESET: with conda-forge's tools if the release build has had to use those.
configure_with_what_is_there() {
  if grep -qs "$CONDA_TARGET" build/release/CMakeCache.txt; then
    configure_for_conda "$1" -DCMAKE_INSTALL_RPATH="$TOOLS/toolchain/lib"
  else
    configure_natively "$1"
  fi
}

# build_with_conda PRESET [CMAKE OPTION...]
build_with_conda() {
  local prefix=$TOOLS/toolchain
  install_conda_tools toolchain "${CONDA_BUILD_PACKAGES[@]}" || {
    echo "Debian 12's packages cannot be had here, so the build needs micromamba, mamba, conda or pixi on PATH." >&2 && exit 2
  }
  rm -f "$prefix/include/iconv.h" # It comes with libarchive, and would hide glibc's.
  configure_for_conda "$@"
  PATH=$prefix/bin:$PATH cmake --build --preset "$1" --parallel "$(nproc)"
}

# build PRESET [CMAKE OPTION...]: with the distribution's packages where they serve, and else with conda-forge's.
# A folder keeps the choice that it began with. SWEEPD_TOOLCHAIN=conda makes it for a new one.
build() {
  if [[ ${SWEEPD_TOOLCHAIN-} == conda ]] || grep -qs "$CONDA_TARGET" "build/$1/CMakeCache.txt" ||
    ! install_packages --all "${BUILD_PACKAGES[@]}" "${MORE_BUILD_PACKAGES[@]}"; then
    build_with_conda "$@" -DCMAKE_INSTALL_RPATH="$TOOLS/toolchain/lib"
  else
    configure_natively "$@"
    cmake --build --preset "$1" --parallel "$(nproc)"
  fi
}
MORE_BUILD_PACKAGES=()
