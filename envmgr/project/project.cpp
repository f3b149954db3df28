#include "envmgr/project/project.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "envmgr/build_commands.hpp"
#include "envmgr/cache/fingerprint.hpp"
#include "envmgr/git/mirror.hpp"
#include "envmgr/project/project_files.hpp"

namespace sweepd {
namespace {

std::string lock_name(ProjectTool tool) { return formatted("{}.lock", name_of(tool)); }

/// The project's folder and those above it, where a workspace keeps its lock file.
std::vector<Path> folders_upward(Path path) {
  std::vector<Path> folders{path};
  for (; path != "." && path != "/"; folders.push_back(path))
    path = path.has_parent_path() ? path.parent_path() : ".";
  return folders;
}

class Manifests {
 public:
  Manifests(Workshop& workshop, const std::string& commit, const Path& project) {
    Strings paths;
    for (const Path& folder : folders_upward(project)) {
      for (const char* name : {"uv.lock", ".python-version"}) paths.push_back(key(folder, name));
    }
    for (const char* name : {"pixi.lock", "pixi.toml", "pyproject.toml", "setup.py"})
      paths.push_back(key(project, name));
    if (project.is_absolute()) {
      for (const std::string& path : paths) {
        if (auto text = read_file_if_present(path)) texts_[path] = std::move(*text);
      }
      return;
    }
    Mirror(workshop, workshop.request.recipe.checkouts.at(0)).with_repair([&](Mirror& mirror) {
      texts_ = mirror.read_files(commit, paths);
      return "";
    });
  }

  [[nodiscard]] bool has(const Path& folder, const char* name) const {
    return texts_.contains(key(folder, name));
  }
  [[nodiscard]] std::string text(const Path& folder, const char* name) const {
    return value_or(texts_, key(folder, name));
  }

 private:
  static std::string key(const Path& folder, const char* name) { return (folder / name).lexically_normal(); }

  StringMap texts_;
};

std::optional<Path> uv_workspace_of(const Manifests& files, const Path& project) {
  for (const Path& folder : folders_upward(project)) {
    if (!files.has(folder, "uv.lock")) continue;
    if (folder == project || is_listed(parse_uv_lock(files.text(folder, "uv.lock")).local_folders,
                                       project.lexically_relative(folder).string()))
      return folder;
  }
  return std::nullopt;
}

std::string pinned_python(const Manifests& files, const Path& project, const Path& root) {
  for (const Path& folder : {project, root}) {
    for (const std::string& line : split(files.text(folder, ".python-version"), '\n')) {
      if (!trim(line).empty() && is_digit(trim(line).front())) return std::string(trim(line));
    }
  }
  return "";
}

LockedProject choose_tool(Workshop& workshop, const Manifests& files, const std::string& commit) {
  const ProjectSpec& spec = workshop.request.config.project.value();
  const std::string where = spec.path.is_absolute()
                                ? spec.path.string()
                                : formatted("'{}' at commit {}", spec.path.string(), commit.substr(0, 12));
  const auto workspace = uv_workspace_of(files, spec.path);
  const bool has_choices = !spec.extras.empty() || !spec.groups.empty();
  if (files.has(spec.path, "pixi.lock") && (!workspace || !spec.environment.empty())) {
    if (has_choices)
      fail(Fault::kInput, "{} is a pixi project, which has no extras or groups; choose its 'environment'",
           where);
    return {ProjectTool::kPixi, spec.path, hash_text(files.text(spec.path, "pixi.lock"))};
  }
  if (!spec.environment.empty() || (!workspace && files.has(spec.path, "pixi.toml")))
    fail(Fault::kInput, "{} has no pixi.lock; run 'pixi lock', and commit the file", where);
  if (files.has(spec.path, "pixi.lock"))
    workshop.warn(
        "the project has both a uv.lock and a pixi.lock, and uv's is used; for pixi's, name its "
        "'environment'");
  if (workspace) return {ProjectTool::kUv, *workspace, hash_text(files.text(*workspace, "uv.lock"))};
  if (!files.has(spec.path, "pyproject.toml") && !files.has(spec.path, "setup.py"))
    fail(Fault::kInput, "{} is no project: it has no pyproject.toml, setup.py or pixi.lock", where);
  return {ProjectTool::kPip, spec.path};
}

}  // namespace

ProjectFiles find_project(Workshop& workshop, const std::string& commit) {
  const Config& config = workshop.request.config;
  if (!config.project) return {};
  const Path& path = config.project->path;
  const Manifests files(workshop, commit, path);
  ProjectFiles project{choose_tool(workshop, files, commit)};
  const Path& root = project.locked.root;
  Strings local_folders{"."};
  if (project.locked.has_lock_file() && config.backend == Backend::kConda)
    fail(Fault::kInput,
         "a {} makes an environment of its own, so it cannot go into a conda one; remove the config's conda "
         "packages",
         lock_name(project.locked.tool));
  if (project.locked.tool == ProjectTool::kUv) {
    const UvLock lock = parse_uv_lock(files.text(root, "uv.lock"));
    append(local_folders, lock.local_folders);
    project.python = pinned_python(files, path, root);
    if (project.python.empty()) project.python = lock.requires_python;
  }
  if (project.locked.tool == ProjectTool::kPip) {
    for (const std::string& line : listed_dependencies(files.text(path, "pyproject.toml"), *config.project))
      project.requirements.push_back({line, (path / "pyproject.toml").lexically_normal()});
  }
  // No commit vouches for these.
  for (const std::string& folder : root.is_absolute() ? local_folders : Strings()) {
    const Path local = resolve_path(root, folder);
    project.locked.content += project.local_files[local] = fingerprint(workshop.cache, local);
  }
  return project;
}

Path project_folder(const Environment& environment, const Path& path) {
  return path.is_absolute() ? path
         : path == "."      ? environment.checkouts.at("")
                            : environment.checkouts.at("") / path;
}

Variables project_tool_variables(Workshop& workshop, const Environment& environment) {
  Variables variables = variables_for_building(workshop, environment);
  for (const auto& [name, value] : workshop.request.installer_settings) variables.emplace(name, value);
  overlay(variables, {{"NO_COLOR", "1"}, {"UV_NO_WRAP", "1"}});
  // They are for jobs, which must leave the environment as it is.
  for (const char* name : {"UV_NO_SYNC", "PIXI_FROZEN", "PIXI_NO_INSTALL"}) variables.erase(name);
  return variables;
}

Path project_tool(const Workshop& workshop, ProjectTool tool) {
  const auto found = workshop.find_tool(std::string(name_of(tool)));
  if (!found)
    fail(Fault::kFailure, "the project has a {}, and {} is not on PATH; install it", lock_name(tool),
         name_of(tool));
  return *found;
}

CommandResult run_project_tool(Workshop& workshop, const LockedProject& project, const Command& command) {
  const auto run = [&](bool /*distrust_cache*/) {
    CommandResult result = run_command(command);
    if (!result.ok() && contains_any(result.messages, {"needs to be updated", "not up-to-date"}))
      fail(Fault::kFailure,
           "{} is stale: it does not match what the project asks for; run '{} lock', and commit the result",
           (project.root / lock_name(project.tool)).lexically_normal().string(), name_of(project.tool));
    return result;
  };
  workshop.cache_grew = true;
  return workshop.insist({std::string(name_of(project.tool)), run, false});
}

std::string describe_locked_project(const Config& config, const Lock& lock) {
  std::string text =
      formatted("# What {} installed for the config {}. Only that file gives the same environment.\n",
                (lock.project.root / lock_name(lock.project.tool)).lexically_normal().string(), config.name);
  for (const auto& [name, commit] : lock.commits)
    text += formatted("# {}: {}\n", name.empty() ? "source" : name, commit);
  for (const auto& [name, line] : lock.additions) text += line + "\n";
  return text;
}

}  // namespace sweepd
