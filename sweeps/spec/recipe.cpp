#include "sweeps/spec/recipe.hpp"

#include "base/json.hpp"
#include "base/secrets/names.hpp"
#include "base/text.hpp"
#include "sweeps/spec/commit.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(RequirementLine, text, origin);
SWEEPD_DEFINE_JSON(ProjectSpec, path, extras, groups, environment);
SWEEPD_DEFINE_JSON(Config, name, file, backend, requirements, constraints, conda_packages, channels,
                   adds_to_configured_channels, conda_variables, pip_directory, ref, commit, vars, python,
                   project, stands_for, image);
SWEEPD_DEFINE_JSON(Commit, hash, parents, time, author, subject);
SWEEPD_DEFINE_JSON(EnvSettings, backend, python, installer, pip_args, conda_packages, channels, install,
                   inputs, activate, refresh, mounts);
SWEEPD_DEFINE_JSON(SameFiles, path, config, commit, object);
SWEEPD_DEFINE_JSON(Checkout, name, repo, ref, commit, submodules, follow_date, build, skip_submodules, same);
SWEEPD_DEFINE_JSON(CallersTree, folders, shared, entries);
SWEEPD_DEFINE_JSON(Recipe, sweep_dir, env, checkouts, workdir, vars, callers_tree, shell_inputs);

Recipe recipe_for(Recipe recipe, const Config& config) {
  overlay(recipe.vars, config.vars);
  if (!config.python.empty()) {
    recipe.env.python = config.python;
    recipe.env.python_location = config.location;
  }
  if (!config.ref.empty()) recipe.checkouts.at(0).ref = config.ref;
  if (!config.ref.empty() || !config.commit.empty()) recipe.checkouts.at(0).commit = config.commit;
  return recipe;
}

Variables shown_variables(const Recipe& recipe, const Config& config) {
  Variables shown;
  for (const Variables* layer : {&recipe.vars, &config.vars, &config.conda_variables}) {
    for (const auto& [name, value] : *layer)
      shown[name] = !value.empty() && names_credential(name, value) ? "(hidden)" : value;
  }
  return shown;
}

StringMap settings_of(const Recipe& recipe, const Config& config) {
  StringMap settings;
  for (const auto& [name, value] : shown_variables(recipe, config))
    settings[name] = value.empty() ? "''" : value;
  if (!config.image.empty())
    settings["image"] = replace_all(config.image, recipe.sweep_dir.string() + "/", "");
  if (!config.project) return settings;
  const ProjectSpec& project = *config.project;
  overlay(settings,
          {{"project", project.path.lexically_proximate(project.path.is_absolute() ? recipe.sweep_dir : "")},
           {"project.extras", join(project.extras, ",")},
           {"project.groups", join(project.groups, ",")},
           {"project.environment", project.environment}});
  std::erase_if(settings, [](const auto& entry) { return entry.second.empty(); });
  return settings;
}

bool is_remote_repository(std::string_view repo) { return repo.find(':') < repo.find('/'); }

bool has_build_commands(const Recipe& recipe) {
  return !recipe.env.install.empty() ||
         std::any_of(recipe.checkouts.begin(), recipe.checkouts.end(),
                     [](const Checkout& checkout) { return !checkout.build.empty(); });
}

bool needs_building(const Recipe& recipe, const Config& config) {
  return config.backend != Backend::kNone || !recipe.checkouts.empty() || !recipe.env.install.empty();
}

}  // namespace sweepd
