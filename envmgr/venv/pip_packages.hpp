#pragma once

// pip's packages, which go into a venv and a conda environment alike.

#include "envmgr/environment.hpp"
#include "envmgr/workshop.hpp"
#include "sweeps/spec/recipe.hpp"

namespace sweepd {

/// Adds the config's pip requirements to the lock of a base.
Lock resolve_packages(Workshop& workshop, const Lock& base);

struct PipLock {
  std::string comments;  ///< That open a lock file.
  Strings lines;
  bool has_packages = false;
};
PipLock pip_lock(const Recipe& recipe, const Config& config, const Lock& lock);

}  // namespace sweepd
