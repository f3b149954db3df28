#pragma once

// pip's packages, which go into a venv and a conda environment alike.

#include "envmgr/environment.hpp"
#include "envmgr/workshop.hpp"
#include "sweeps/spec/recipe.hpp"

namespace sweepd {

/// Adds the config's pip requirements, and `more` of them, to the lock of a base.
Lock resolve_packages(Workshop& workshop, const Lock& base, const std::vector<RequirementLine>& more);

/// Puts a config's `packages` among its file's, in place of what that says of the same names.
void fold_in_packages(Config& config);

struct PipLock {
  std::string comments;  ///< That open a lock file.
  Strings lines;
  bool has_packages = false;
};
PipLock pip_lock(const Recipe& recipe, const Config& config, const Lock& lock);

}  // namespace sweepd
