#pragma once

#include "base/files.hpp"
#include "envmgr/environment.hpp"
#include "envmgr/project/project.hpp"
#include "envmgr/resolver.hpp"
#include "envmgr/venv/package_store.hpp"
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
  [[nodiscard]] virtual Lock resolve(Workshop& workshop, const ProjectFiles& project) const = 0;
  /// Makes what the lock's `base_key` stands for.
  virtual EnvFacts create_base(Workshop& workshop, const Lock& lock, const Path& prefix) const = 0;
  /// Adds the lock's packages to an environment that has its base and its checkouts.
  virtual Assembled install_packages(Workshop& workshop, const Lock& lock,
                                     const Environment& environment) const;
  /// Then the config's `project`. Returns warnings for each run that uses it.
  virtual Strings install_project(Workshop& workshop, const Lock& lock, const Environment& environment) const;
  /// Says how commands enter a built environment. The daemon only applies that.
  virtual void describe_activation(const Config& config, Environment& environment) const = 0;
  /// The same, for what only the lock or the host can say.
  virtual void describe_entry(Workshop& workshop, const Lock& lock, Environment& environment) const;
  /// What is in a built environment that has no prefix.
  virtual EnvFacts take_stock(Workshop& workshop, const Environment& environment) const;
  /// A config that resolves to exactly `lock`. Passwords in it stay masked.
  [[nodiscard]] virtual LockFile lock_file(const Recipe& recipe, const Config& config,
                                           const Lock& lock) const = 0;
};

const EnvBackend& backend_for(const Config& config, const LockedProject& project = {});

// One for each value of Backend.
const EnvBackend& venv_backend();
const EnvBackend& conda_backend();
const EnvBackend& image_backend();
// And for each of ProjectTool.
const EnvBackend& pip_project_backend();
const EnvBackend& uv_project_backend();
const EnvBackend& pixi_project_backend();

}  // namespace sweepd
