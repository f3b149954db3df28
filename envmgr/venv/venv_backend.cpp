#include "base/files.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "envmgr/backend.hpp"
#include "envmgr/environment.hpp"
#include "envmgr/resolver.hpp"
#include "envmgr/venv/interpreter.hpp"
#include "envmgr/venv/pip_packages.hpp"
#include "envmgr/workshop.hpp"
#include "sweeps/spec/recipe.hpp"

namespace sweepd {
namespace {

Lock resolve_venv(Workshop& workshop, const std::string& projects_python) {
  const EnvRequest& request = workshop.request;
  Recipe recipe = request.recipe;
  if (recipe.env.python.empty()) recipe.env.python = projects_python;
  const Interpreter python =
      find_interpreter(workshop.cache, recipe, tool_variables(request), request.tool_path);
  return {.base_key = workshop.cache.key_for(
              {"venv", python.path, python.version, python.build, python.has_ensurepip}),
          .python = python.path};
}

/// Returns the interpreter's version.
std::string create_venv(Workshop& workshop, const Lock& lock, const Path& prefix) {
  const Interpreter python =
      find_interpreter(workshop.cache, {.sweep_dir = "/", .env = {.python = lock.python}}, {}, "");
  Command command{.argv = {python.path, "-I", "-m", "venv", prefix},
                  .variables = workshop.installer_variables(),
                  .echo = true};
  if (!python.has_ensurepip) {
    command.argv.emplace_back("--without-pip");
    workshop.warn(
        formatted("{} has no ensurepip, so environments get no pip of their own; install python3-venv",
                  python.path.string()));
  }
  workshop.insist({"venv", [&](bool /*distrust_cache*/) { return run_command(command); }, false});
  return python.version;
}

class VenvBackend : public EnvBackend {
 public:
  [[nodiscard]] Lock resolve(Workshop& workshop, const ProjectFiles& project) const override {
    return resolve_packages(workshop, resolve_venv(workshop, project.python), project.requirements);
  }

  EnvFacts create_base(Workshop& workshop, const Lock& lock, const Path& prefix) const override {
    workshop.say("creating a venv for " + lock.python.string());
    return {lock.python, create_venv(workshop, lock, prefix)};
  }

  void describe_activation(const Config& /*config*/, Environment& environment) const override {
    environment.variables = {{"VIRTUAL_ENV", environment.prefix}};
  }

  [[nodiscard]] LockFile lock_file(const Recipe& recipe, const Config& config,
                                   const Lock& lock) const override {
    const PipLock pip = pip_lock(recipe, config, lock);
    return {".txt",
            formatted("{}# Python: {}\n{}\n", pip.comments, lock.python.string(), join(pip.lines, "\n"))};
  }
};

}  // namespace

const EnvBackend& venv_backend() {
  static const VenvBackend backend;
  return backend;
}

}  // namespace sweepd
