#include "base/files.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "envmgr/backend.hpp"
#include "envmgr/cache/fingerprint.hpp"
#include "envmgr/conda/conda.hpp"
#include "envmgr/environment.hpp"
#include "envmgr/remembered.hpp"
#include "envmgr/resolver.hpp"
#include "envmgr/venv/pip_packages.hpp"
#include "envmgr/venv/requirement.hpp"
#include "envmgr/workshop.hpp"
#include "sweeps/spec/recipe.hpp"

namespace sweepd {
namespace {

Lock resolve_conda(Workshop& workshop) {
  const EnvRequest& request = workshop.request;
  const Strings specs = conda_specs(request.recipe, request.config);
  const Strings channels = conda_channels(request.recipe, request.config);
  const bool has_relative_channel =
      std::any_of(channels.begin(), channels.end(), [](const std::string& c) { return c.starts_with('.'); });
  Variables settings = tool_variables(request);
  std::erase_if(settings, [](const auto& entry) {
    return !contains_any(entry.first, {"CONDA_OVERRIDE_", "_CHANNEL", "CONDARC", "MAMBARC"});
  });
  const Json question{"conda",  specs,
                      channels, has_only_own_channels(request.recipe, request.config),
                      settings, has_relative_channel ? request.recipe.sweep_dir : Path()};
  return remembered(workshop, question, std::all_of(specs.begin(), specs.end(), is_pinned_conda_spec), [&] {
    Lock lock{.conda = solve_conda(workshop)};
    std::set<std::string> files;
    for (const CondaPackage& package : lock.conda) {
      files.insert(package.url + "#" + package.md5);
      if (const auto path = path_of_url(package.url))
        lock.local_files[*path] = fingerprint(workshop.cache, *path);
    }
    lock.base_key = workshop.cache.key_for({"conda", files, lock.local_files});
    return lock;
  });
}

/// A JSON string is also a YAML one.
std::string yaml_items(const Strings& items, std::string_view indent) {
  std::string text;
  for (const std::string& item : items) text += formatted("{}- {}\n", indent, dump_json(item));
  return text;
}

class CondaBackend : public EnvBackend {
 public:
  [[nodiscard]] Lock resolve(Workshop& workshop, const ProjectFiles& project) const override {
    return resolve_packages(workshop, resolve_conda(workshop), project.requirements);
  }

  EnvFacts create_base(Workshop& workshop, const Lock& lock, const Path& prefix) const override {
    workshop.say("creating a conda environment of " + count_of(lock.conda.size(), "package"));
    create_conda_environment(workshop, lock.conda, prefix);
    return {.python_version = value_or(installed_conda_packages(prefix), "python")};
  }

  void describe_activation(const Config& config, Environment& environment) const override {
    environment.variables = {{"CONDA_PREFIX", environment.prefix},
                             {"CONDA_DEFAULT_ENV", environment.prefix},
                             {"CONDA_SHLVL", "1"}};
    overlay(environment.variables, conda_package_variables(environment.prefix));
    overlay(environment.variables, config.conda_variables);
    // conda's scripts are not written for errexit.
    environment.prelude = formatted(
        "set +e; for __sweepd_script in {}/etc/conda/activate.d/*.sh; do [ -f \"$__sweepd_script\" ] && . "
        "\"$__sweepd_script\"; done; set -e\n",
        shell_quote(environment.prefix.string()));
  }

  [[nodiscard]] LockFile lock_file(const Recipe& recipe, const Config& config,
                                   const Lock& lock) const override {
    const PipLock pip = pip_lock(recipe, config, lock);
    std::string text = pip.comments;
    Strings channels = conda_channels(recipe, config);
    if (has_only_own_channels(recipe, config)) channels.emplace_back("nodefaults");
    if (!channels.empty()) text += "channels:\n" + yaml_items(channels, "  ");
    Strings specs;
    for (const CondaPackage& package : lock.conda)
      specs.push_back(is_explicit(config)
                          ? package.url
                          : formatted("{}={}={}", package.name, package.version, package.build));
    std::sort(specs.begin(), specs.end());
    text += "dependencies:\n" + yaml_items(specs, "  ");
    if (pip.has_packages) text += "  - pip:\n" + yaml_items(pip.lines, "      ");
    if (!config.conda_variables.empty()) text += "variables: " + dump_json(config.conda_variables) + "\n";
    return {".yml", text};
  }
};

}  // namespace

const EnvBackend& conda_backend() {
  static const CondaBackend backend;
  return backend;
}

}  // namespace sweepd
