#include "sweeps/read/config_folder.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "sweeps/read/conda_file.hpp"
#include "sweeps/read/fields.hpp"
#include "sweeps/read/requirements_file.hpp"
#include "sweeps/spec/limits.hpp"

namespace sweepd {
namespace {

std::string extension_of(const Path& file) { return lowercase(file.extension().string()); }

bool is_conda_file(const Path& file) { return is_one_of(extension_of(file), {".yml", ".yaml"}); }

bool is_clutter(const std::string& name) {
  return name.starts_with('.') || name.starts_with('#') || name.starts_with("~$") || name.ends_with('~') ||
         is_one_of(extension_of(name), {".bak", ".orig", ".rej", ".swp", ".tmp", ".save", ".md"});
}

Backend backend_for(const Recipe& recipe, const std::string& file) {
  const EnvSettings& env = recipe.env;
  if (env.backend == Backend::kVenv && is_conda_file(file)) {
    reject({recipe.sweep_dir / file},
           "a conda environment file cannot be built with 'backend: venv'; use 'auto'");
  }
  if (env.backend != Backend::kAuto) return env.backend;
  return is_conda_file(file) || !env.conda_packages.empty() ? Backend::kConda : Backend::kVenv;
}

Config named_config(const Recipe& recipe, const std::string& name, const std::string& file) {
  const std::string problem = is_utf8(name) ? name_problem(name) : "it is not UTF-8";
  if (!problem.empty())
    reject({one_line((recipe.sweep_dir / file).string())}, "cannot name a config, as {}; rename it", problem);
  return {
      .name = name, .file = file, .backend = backend_for(recipe, file), .pip_directory = recipe.sweep_dir};
}

}  // namespace

std::vector<Config> list_configs(const Recipe& recipe, Strings& warnings) {
  const Path folder = recipe.sweep_dir / "configs";
  if (!is_present(folder) && !std::filesystem::is_symlink(folder))
    return {named_config(recipe, "default", "")};
  if (access(folder.c_str(), R_OK | X_OK) != 0) reject({folder}, "cannot be read: {}", errno_text(errno));

  std::vector<Config> configs;
  for (const std::string& name : list_folder(folder)) {
    if (is_clutter(name) || is_folder(folder / name)) continue;
    if (extension_of(name) == ".txt" || is_conda_file(name)) {
      configs.push_back(named_config(recipe, Path(name).stem(), "configs/" + name));
    } else {
      warnings.push_back(
          formatted("configs/{} is passed over: a config ends in .txt, .yml or .yaml", one_line(name)));
    }
  }
  if (configs.empty()) {
    reject({folder},
           "holds no configs; add NAME.txt (pip requirements) or NAME.yml (a conda environment), or remove "
           "the folder");
  }
  std::stable_sort(configs.begin(), configs.end(),
                   [](const auto& a, const auto& b) { return natural_less(a.name, b.name); });
  const auto twin = std::adjacent_find(configs.begin(), configs.end(),
                                       [](const auto& a, const auto& b) { return a.name == b.name; });
  if (twin != configs.end()) {
    reject({folder}, "{} and {} are both the config '{}'; rename one", twin->file, std::next(twin)->file,
           twin->name);
  }
  return configs;
}

void read_config(const Recipe& recipe, Config& config, Strings& warnings) {
  if (config.file.empty() || config.backend == Backend::kNone) return;
  const Path file = recipe.sweep_dir / config.file;
  if (is_conda_file(file)) return read_conda_file(file, recipe.sweep_dir, config, warnings);
  const std::string text = read_text_file(file, kMaxConfigSize);
  if (!is_conda_list(text)) return RequirementsReader(config, recipe.sweep_dir).add_file(file);
  if (recipe.env.backend == Backend::kVenv)
    reject({file}, "this list is conda's, so it cannot be built with 'backend: venv'; use 'auto'");
  config.backend = Backend::kConda;
  read_conda_list(text, file, recipe.sweep_dir, config);
}

}  // namespace sweepd
