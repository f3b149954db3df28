// A project with a pixi.lock.

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "envmgr/backend.hpp"
#include "envmgr/cache/fingerprint.hpp"
#include "envmgr/venv/build_inputs.hpp"
#include "envmgr/venv/pip_input.hpp"

namespace sweepd {
namespace {

Path activation_file(const Environment& environment) {
  return environment.prefix.parent_path() / "activate.sh";
}

/// Downloads are shared by all, and what pixi builds only by those that would build it alike.
Path pixi_cache(Workshop& workshop, const Lock& lock) {
  const Path all = workshop.cache.downloads("pixi");
  Path own = all / workshop.cache.key_for({build_inputs(workshop), lock.project.content});
  make_directories(own);
  make_directories(all / "pkgs");
  std::error_code is_there;
  std::filesystem::create_directory_symlink("../pkgs", own / "pkgs", is_there);
  return own;
}

/// pixi installs beside the manifest, and a sweep's own folder is not to be written to.
Path workspace_for_pixi(const Lock& lock, const Environment& environment) {
  if (!lock.project.root.is_absolute()) return project_folder(environment, lock.project.root);
  Path copy = environment.prefix.parent_path() / "project";
  copy_sources(lock.project.root, copy);
  return copy;
}

void add_own_packages(Workshop& workshop, const Environment& environment, Command command) {
  PipInput input(workshop);
  if (input.is_empty()) return;
  const Path python = environment.prefix / "bin/python";
  const auto uv = workshop.find_tool("uv");
  command.argv = uv ? Strings{*uv, "pip", "install", "--no-config", "--link-mode=copy", "--python", python}
                    : Strings{python, "-m", "pip", "install"};
  Strings lines = input.settings.source_lines(input.directory);
  append(lines, texts_of(input.requirements, PipLines::kPackages));
  append(command.argv, {"-r", input.write("requirements.txt", lines)});
  command.directory = input.directory;
  if (uv) {
    input.complete_for_uv(command);
  } else {
    input.complete_for_pip(command);
  }
  workshop.insist({uv ? "uv" : "pip", [&](bool /*distrust_cache*/) { return run_command(command); }, false});
}

/// pixi fills the prefix itself, so there is no base.
class PixiProjectBackend : public EnvBackend {
 public:
  [[nodiscard]] Lock resolve(Workshop& workshop, const ProjectFiles& /*project*/) const override {
    project_tool(workshop, ProjectTool::kPixi);
    if (!workshop.request.config.python.empty())
      fail(Fault::kInput,
           "pixi.lock decides the Python; remove 'python', and choose an 'environment' of the project");
    return {};
  }

  EnvFacts create_base(Workshop& /*workshop*/, const Lock& /*lock*/, const Path& /*prefix*/) const override {
    return {};
  }

  Strings install_project(Workshop& workshop, const Lock& lock,
                          const Environment& environment) const override {
    const std::string& chosen = workshop.request.config.project.value().environment;
    const std::string name = chosen.empty() ? "default" : chosen;
    const Path workspace = workspace_for_pixi(lock, environment);
    make_directories(environment.prefix);
    make_directories(workspace / ".pixi/envs");
    std::filesystem::create_directory_symlink(environment.prefix, workspace / ".pixi/envs" / name);
    // Over the user's own setting, which would put the environment elsewhere.
    if (!is_present(workspace / ".pixi/config.toml"))
      write_file(workspace / ".pixi/config.toml", "detached-environments = false\n");
    Command command{
        .variables = project_tool_variables(workshop, environment), .directory = workspace, .echo = true};
    overlay(command.variables,
            {{"PIXI_CACHE_DIR", pixi_cache(workshop, lock)}, {"PIXI_NO_PROGRESS", "true"}});
    const Path pixi = project_tool(workshop, ProjectTool::kPixi);
    command.argv = {pixi, "install", "--locked", "--environment", name, "--manifest-path", workspace};
    run_project_tool(workshop, lock.project, command);
    add_own_packages(workshop, environment, command);

    command.argv = {pixi,
                    "shell-hook",
                    "--frozen",
                    "--no-install",
                    "--shell=bash",
                    "--change-ps1=false",
                    "--environment",
                    name,
                    "--manifest-path",
                    workspace};
    command.capture = true;
    // It spells out the PATH that it was given, and a job has its own.
    write_file(activation_file(environment),
               replace_all(run_project_tool(workshop, lock.project, command).out,
                           command.variables.at("PATH"), "${PATH}"));
    return {};
  }

  void describe_activation(const Config& /*config*/, Environment& environment) const override {
    // So that `pixi run` in a job uses this environment as it is.
    environment.variables = {{"PIXI_FROZEN", "true"}, {"PIXI_NO_INSTALL", "true"}};
    // conda's scripts are not written for errexit.
    environment.prelude =
        formatted("set +e; . {}; set -e\n", shell_quote(activation_file(environment).string()));
  }

  [[nodiscard]] LockFile lock_file(const Recipe& /*recipe*/, const Config& config,
                                   const Lock& lock) const override {
    return {".txt", describe_locked_project(config, lock)};
  }
};

}  // namespace

const EnvBackend& pixi_project_backend() {
  static const PixiProjectBackend backend;
  return backend;
}

}  // namespace sweepd
