#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "envmgr/backend.hpp"
#include "envmgr/image/image_packages.hpp"
#include "envmgr/image/image_store.hpp"
#include "envmgr/venv/pip_packages.hpp"

namespace sweepd {
namespace {

Mount placed_mount(Mount mount, const EnvRequest& request) {
  const std::string source = mount.source;
  if (source == "~" || source.starts_with("~/"))
    mount.source = value_or(request.variables, "HOME") + source.substr(1);
  mount.source = resolve_path(request.recipe.sweep_dir, mount.source);
  if (mount.target.empty()) mount.target = mount.source;
  if (!is_present(mount.source))
    fail(Fault::kFailure, "'env.mounts' names {}, which does not exist", mount.source.string());
  return mount;
}

/// Where models are kept is worth passing on only if that place is mounted.
void withhold_unseen_caches(ImageEntry& entry, const EnvRequest& request) {
  for (const char* name : {"HF_HOME", "HF_HUB_CACHE", "TORCH_HOME"}) {
    const Path folder = value_or(request.variables, name);
    const auto shows_it = [&](const Mount& mount) { return is_within(folder, mount.target); };
    if (!request.recipe.vars.contains(name) && std::ranges::none_of(entry.mounts, shows_it))
      entry.withheld.emplace_back(name);
  }
}

class ImageBackend : public EnvBackend {
 public:
  [[nodiscard]] Lock resolve(Workshop& workshop, const ProjectFiles& /*project*/) const override {
    return resolve_on_image(workshop, resolve_image(workshop));
  }

  /// Its environments use the image where it lies, and have no base to link to.
  EnvFacts create_base(Workshop& /*workshop*/, const Lock& /*lock*/, const Path& /*prefix*/) const override {
    return {};
  }

  Assembled install_packages(Workshop& workshop, const Lock& lock,
                             const Environment& environment) const override {
    const CacheItem image = ensure_image(workshop, lock);
    install_beside_image(workshop, lock, workshop.cache.prefix(environment.key) / "packages");
    return {.uses = {{image.key, image.bytes}}};
  }

  void describe_activation(const Config& /*config*/, Environment& /*environment*/) const override {}

  void describe_entry(Workshop& workshop, const Lock& lock, Environment& environment) const override {
    const EnvRequest& request = workshop.request;
    ImageEntry& entry = environment.image.emplace(bare_entry(workshop, lock));
    for (const Mount& mount : request.recipe.env.mounts) entry.mounts.push_back(placed_mount(mount, request));
    for (const Path& folder : {request.recipe.sweep_dir, workshop.cache.folder(environment.key)})
      entry.mounts.push_back({folder, folder});
    withhold_unseen_caches(entry, request);
    const Path prefix = workshop.cache.prefix(environment.key);
    const auto put_first = [&](const char* variable, const Path& folder) {
      environment.prelude +=
          formatted("export {0}={1}${{{0}:+:${0}}}\n", variable, shell_quote(folder.string()));
    };
    // The image is read-only, so a build's `pip install` falls back on the user's folder.
    if (has_build_commands(request.recipe)) {
      environment.variables = {{"PYTHONUSERBASE", prefix / "user"}, {"PIP_BREAK_SYSTEM_PACKAGES", "1"}};
      put_first("PATH", prefix / "user/bin");
    }
    if (!lock.packages.empty()) {
      put_first("PATH", prefix / "packages/bin");
      put_first("PYTHONPATH", prefix / "packages");
    }
    if (environment.python_guard.empty()) return;
    entry.mounts.push_back({environment.python_guard, environment.python_guard, true});
    put_first("PYTHONPATH", environment.python_guard);
  }

  EnvFacts take_stock(Workshop& workshop, const Environment& environment) const override {
    Variables variables;
    activate(environment, variables);
    return facts_in(workshop, environment.image.value_or(ImageEntry()),
                    workshop.reveal_passwords(activation_script(environment, workshop.request.recipe)),
                    variables);
  }

  [[nodiscard]] LockFile lock_file(const Recipe& recipe, const Config& config,
                                   const Lock& lock) const override {
    const PipLock pip = pip_lock(recipe, config, lock);
    return {".txt", formatted("{}# Give that config 'image: {}', whose digest is {}.\n{}\n", pip.comments,
                              lock.image, lock.image_digest, join(pip.lines, "\n"))};
  }
};

}  // namespace

const EnvBackend& image_backend() {
  static const ImageBackend backend;
  return backend;
}

}  // namespace sweepd
