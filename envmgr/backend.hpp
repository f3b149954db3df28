#pragma once

#include "base/files.hpp"
#include "envmgr/environment.hpp"
#include "envmgr/resolver.hpp"
#include "envmgr/workshop.hpp"
#include "sweeps/spec/recipe.hpp"

namespace sweepd {

struct LockFile {
  std::string extension;  ///< ".txt" or ".yml".
  std::string text;
};

/// One way to give a config its Python. Checkouts, build commands and the cache are the same for all.
class EnvBackend : public Interface {
 public:
  /// What the request's config means today. The lock's own key, and its commits, are left to the caller.
  [[nodiscard]] virtual Lock resolve(Workshop& workshop) const = 0;
  /// Makes what the lock's `base_key` stands for.
  virtual EnvFacts create_base(Workshop& workshop, const Lock& lock, const Path& prefix) const = 0;
  /// Says how commands enter a built environment. The daemon only applies that.
  virtual void describe_activation(const Config& config, Environment& environment) const = 0;
  /// A config that resolves to exactly `lock`. Passwords in it stay masked.
  [[nodiscard]] virtual LockFile lock_file(const Recipe& recipe, const Config& config,
                                           const Lock& lock) const = 0;
};

const EnvBackend& backend_for(const Config& config);

// One for each value of Backend.
const EnvBackend& venv_backend();
const EnvBackend& conda_backend();

}  // namespace sweepd
