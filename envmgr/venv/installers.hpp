#pragma once

#include "envmgr/venv/pip_input.hpp"

namespace sweepd {

/// pip or uv. Both throw the installer's own reason.
struct PackageInstaller {
  /// Adds to `lock` what would have to be installed on top of the environment at `base`, changing nothing
  /// there.
  void (*resolve)(PipInput& input, const Path& base, Lock& lock);
  /// Installs exactly these lines, without dependencies and without compiling them.
  void (*install)(PipInput& input, const Path& prefix, const Strings& lines);
};

/// From an entry of `install` in pip's `--report`.
ChosenPackage chosen_in_report(const Json& item);

extern const PackageInstaller kPipInstaller;
extern const PackageInstaller kUvInstaller;

inline const PackageInstaller& installer_for(Installer choice) {
  return choice == Installer::kUv ? kUvInstaller : kPipInstaller;
}

}  // namespace sweepd
