#include "sweeps/read/config_folder.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "sweeps/read/conda_file.hpp"
#include "sweeps/read/fields.hpp"
#include "sweeps/read/image_keys.hpp"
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
  return {.name = name, .file = file};
}

void place_project(const Recipe& recipe, ProjectSpec& project, const Location& where) {
  project.path = recipe.has_source() ? (project.path / "").lexically_normal()
                                     : resolve_path(recipe.sweep_dir, project.path);
  if (recipe.has_source() && (project.path.is_absolute() || project.path.string().starts_with("../")))
    reject(where,
           "'project' is a folder in each config's checkout; write it from the top of the repository, as in "
           "'.'");
  if (!recipe.has_source() && !is_folder(project.path))
    reject(where, "the project {} is not a folder; without a 'source', its path starts at the sweep",
           project.path.string());
  if (project.path.empty()) project.path = ".";
  if (!project.path.has_filename()) project.path = project.path.parent_path();
}

std::vector<Config> configs_in_folder(const Recipe& recipe, Strings& warnings) {
  const Path folder = recipe.sweep_dir / "configs";
  if (!is_present(folder) && !std::filesystem::is_symlink(folder)) return {};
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

}  // namespace

Config completed_config(const Recipe& recipe, Config entry) {
  const Location where =
      entry.location.file.empty() ? Location{recipe.sweep_dir / "sweep.yaml"} : entry.location;
  entry.backend = backend_for(recipe, entry.file);
  entry.pip_directory = recipe.sweep_dir;
  if (!entry.project) entry.project = recipe.env.project;
  if (entry.image.empty()) entry.image = recipe.env.image;
  if (!entry.image.empty()) entry.backend = Backend::kImage;
  if (entry.backend == Backend::kImage) complete_image(recipe, entry, where);
  if (!entry.ref.empty() && !recipe.has_source())
    reject(where, "'ref' is a commit of the sweep's source; add 'source: {{repo: PATH}}'");
  if (!entry.file.empty() && !entry.location.file.empty() && !is_present(recipe.sweep_dir / entry.file))
    reject(where, "there is no file '{}'; a relative path starts at the sweep", one_line(entry.file));
  if (entry.backend == Backend::kNone && (entry.project || !entry.python.empty() || !entry.packages.empty()))
    reject(where, "'python', 'packages' and 'project' need an environment; remove 'backend: none'");
  if (contains(entry.python, "/")) entry.python = resolve_path(recipe.sweep_dir, entry.python);
  if (entry.project) place_project(recipe, *entry.project, where);
  return entry;
}

std::vector<Config> list_configs(const Recipe& recipe, const std::vector<Config>& entries,
                                 Strings& warnings) {
  const Path folder = recipe.sweep_dir / "configs";
  std::vector<Config> configs = configs_in_folder(recipe, warnings);
  for (Config entry : entries) {
    const auto file = std::find_if(configs.begin(), configs.end(),
                                   [&](const Config& one) { return one.name == entry.name; });
    if (file == configs.end()) {
      configs.push_back(std::move(entry));
      continue;
    }
    if (!entry.file.empty() && Path(entry.file).lexically_normal() != file->file)
      reject(entry.location, "'{}' already has the file {}; remove one of the two", entry.name, file->file);
    entry.file = file->file;
    *file = std::move(entry);
  }
  if (configs.empty() && is_present(folder)) {
    reject({folder},
           "holds no configs; add NAME.txt (pip requirements) or NAME.yml (a conda environment), or remove "
           "the folder");
  }
  if (configs.empty()) configs.push_back({.name = "default"});
  for (Config& config : configs) config = completed_config(recipe, config);
  return configs;
}

void read_config(const Recipe& recipe, Config& config, Strings& warnings) {
  if (config.file.empty() || config.backend == Backend::kNone) return;
  const Path file = recipe.sweep_dir / config.file;
  const std::string text = is_conda_file(file) ? "" : read_text_file(file, kMaxConfigSize);
  if (config.backend == Backend::kImage && (is_conda_file(file) || is_conda_list(text)))
    reject({file}, "conda's packages cannot be added to an image; list pip requirements, or remove 'image'");
  if (is_conda_file(file)) return read_conda_file(file, recipe.sweep_dir, config, warnings);
  if (!is_conda_list(text)) return RequirementsReader(config, recipe.sweep_dir).add_file(file);
  if (recipe.env.backend == Backend::kVenv)
    reject({file}, "this list is conda's, so it cannot be built with 'backend: venv'; use 'auto'");
  config.backend = Backend::kConda;
  read_conda_list(text, file, recipe.sweep_dir, config);
}

}  // namespace sweepd
