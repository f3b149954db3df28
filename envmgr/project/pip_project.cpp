// A project without a lock file.

#include "base/files.hpp"
#include "base/text.hpp"
#include "envmgr/backend.hpp"
#include "envmgr/build_commands.hpp"
#include "envmgr/venv/distributions.hpp"
#include "envmgr/venv/pins.hpp"
#include "envmgr/venv/pip_input.hpp"

namespace sweepd {
namespace {

/// Python finds a package in the working directory before the installed one, so a package at the top of the
/// checkout gets what its build made, such as extension modules.
void complete_packages_in_place(const Path& prefix, const Path& project, const Distribution& distribution) {
  const Path site = site_packages(prefix);
  for (const auto& [name, hash] : recorded_files(distribution, site)) {
    const Path file = Path(name).lexically_normal();
    const bool is_in_package = is_present(project / *file.begin() / "__init__.py");
    if (!is_in_package || contains(name, "__pycache__") || is_present(project / file) ||
        !is_present(site / file))
      continue;
    make_directories((project / file).parent_path());
    std::filesystem::copy_file(site / file, project / file);
  }
}

/// pip reads extras after a path, but takes them for a part of a URL.
std::string requirement_of_project(const Path& folder, const Strings& extras) {
  if (extras.empty()) return url_of_path(folder);
  return folder.string() + "[" + join(extras, ",") + "]";
}

/// The config's venv or conda environment, with the project's listed dependencies among its packages.
class PipProjectBackend : public EnvBackend {
 public:
  [[nodiscard]] Lock resolve(Workshop& workshop, const ProjectFiles& project) const override {
    return backend_for(workshop.request.config).resolve(workshop, project);
  }

  EnvFacts create_base(Workshop& workshop, const Lock& lock, const Path& prefix) const override {
    return backend_for(workshop.request.config).create_base(workshop, lock, prefix);
  }

  Strings install_project(Workshop& workshop, const Lock& /*lock*/,
                          const Environment& environment) const override {
    const ProjectSpec& spec = workshop.request.config.project.value();
    const Path folder = project_folder(environment, spec.path);
    PipInput input(workshop);
    const Path options = input.write("project.txt", texts_of(input.requirements, PipLines::kOptions));
    // An old pip would run `setup.py install`, which leaves no record of the files.
    Command command{
        .argv = {environment.prefix / "bin/python", "-m", "pip", "install", "--disable-pip-version-check",
                 "--no-input", "--use-pep517", "-r", options, requirement_of_project(folder, spec.extras)},
        .variables = variables_for_building(workshop, environment),
        .directory = input.directory,
        .echo = true};
    input.complete_for_pip(command);
    const Fd turn =
        spec.path.is_absolute() ? workshop.cache.lock("local-builds", LockMode::kExclusive) : Fd();
    const StringMap before = installed_packages(environment.prefix);
    workshop.say("installing the project with pip");
    workshop.insist({"pip", [&](bool /*distrust_cache*/) { return run_command(command); }, false});
    require_pins_hold(workshop, environment.prefix, before);
    for (const auto& [name, distribution] : installed_distributions(environment.prefix)) {
      if (!spec.path.is_absolute() && !before.contains(name) &&
          is_present(distribution.metadata_folder / "direct_url.json"))
        complete_packages_in_place(environment.prefix, folder, distribution);
    }
    return {};
  }

  void describe_activation(const Config& config, Environment& environment) const override {
    backend_for(config).describe_activation(config, environment);
  }

  [[nodiscard]] LockFile lock_file(const Recipe& recipe, const Config& config,
                                   const Lock& lock) const override {
    return backend_for(config).lock_file(recipe, config, lock);
  }
};

}  // namespace

const EnvBackend& pip_project_backend() {
  static const PipProjectBackend backend;
  return backend;
}

}  // namespace sweepd
