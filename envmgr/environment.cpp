#include "envmgr/environment.hpp"

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(LockedPackage, name, version, requirement, content, is_wheel, is_editable);
SWEEPD_DEFINE_JSON(CondaPackage, name, version, build, url, md5);
SWEEPD_DEFINE_JSON(Lock, key, base_key, python, conda, installer, installer_version, installer_notice,
                   packages, local_files, commits, histories, additions);
SWEEPD_DEFINE_JSON(EnvFacts, python, python_version, packages);
SWEEPD_DEFINE_JSON(Environment, key, prefix, checkouts, commits, facts, parts, variables, prelude,
                   built_in_place);
SWEEPD_DEFINE_JSON(EnvRequest, recipe, config, setup_hook, build_variables, run_token, cache, scratch,
                   variables, installer_settings, tool_path, passwords, lock, build, is_alone, is_visit);
SWEEPD_DEFINE_JSON(EnvReply, lock, ready, error, no_space, cache_grew, warnings, took);
SWEEPD_DEFINE_JSON(Trimmed, evicted, freed, remaining);

Variables tool_variables(const EnvRequest& request) {
  Variables variables = request.installer_settings;
  overlay(variables, request.variables);
  return variables;
}

void activate(const Environment& environment, Variables& variables) {
  for (const auto& [name, folder] : environment.checkouts) {
    variables[name.empty() ? "SWEEP_SOURCE" : "SWEEP_SOURCE_" + variable_suffix(name)] = folder;
  }
  variables["SWEEP_COMMIT"] = value_or(environment.commits, "");
  if (environment.prefix.empty()) return;
  variables["PATH"] =
      (environment.prefix / "bin").string() + ":" + value_or(variables, "PATH", "/usr/bin:/bin");
  variables["PYTHONNOUSERSITE"] = "1";
  variables.erase("VIRTUAL_ENV");
  overlay(variables, environment.variables);
}

std::string activation_script(const Environment& environment, const Recipe& recipe) {
  return environment.prelude + recipe.env.activate;
}

Path working_directory(const Environment& environment, const Recipe& recipe) {
  const auto checkout = environment.checkouts.find(recipe.workdir);
  return checkout != environment.checkouts.end() ? checkout->second
                                                 : resolve_path(recipe.sweep_dir, recipe.workdir);
}

}  // namespace sweepd
