#pragma once

#include "envmgr/environment.hpp"

namespace sweepd {

struct LockFile {
  std::string extension;  ///< ".txt" or ".yml".
  std::string text;
};

/// A config that resolves to exactly `lock`. Passwords in it stay masked.
LockFile write_lock_file(const Recipe& recipe, const Config& config, const Lock& lock);

}  // namespace sweepd
