#include "envmgr/environment.hpp"

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(LockedPackage, name, version, requirement, content, is_wheel, is_editable);
SWEEPD_DEFINE_JSON(CondaPackage, name, version, build, url, md5);
SWEEPD_DEFINE_JSON(LockedProject, tool, root, content);
SWEEPD_DEFINE_JSON(Lock, key, base_key, python, conda, installer, installer_version, installer_notice,
                   packages, local_files, commits, histories, additions, project, image, image_digest);
SWEEPD_DEFINE_JSON(DigestQuery, image, login, allows_http, network);
SWEEPD_DEFINE_JSON(DigestReply, digest, problem, may_pass);
SWEEPD_DEFINE_JSON(EnvFacts, python, python_version, packages);
SWEEPD_DEFINE_JSON(Environment, key, prefix, checkouts, commits, facts, parts, variables, prelude,
                   built_in_place, redirects, python_guard, image, built_caches);
SWEEPD_DEFINE_JSON(EnvRequest, recipe, config, setup_hook, build_variables, run_token, cache, scratch,
                   variables, installer_settings, tool_path, passwords, secrets, lock, build, is_replica,
                   is_alone, is_visit);
SWEEPD_DEFINE_JSON(EnvReply, lock, ready, error, no_space, cache_grew, warnings, took);
SWEEPD_DEFINE_JSON(SnapshotRule, needed, spared_after, dropped_before);
SWEEPD_DEFINE_JSON(Trimmed, evicted, freed, remaining);

bool is_project_tool_setting(const std::string& name) {
  return name.starts_with("UV_INDEX") || name.starts_with("APPTAINER_DOCKER_") ||
         is_one_of(name, {"APPTAINER_NOHTTPS", "APPTAINER_NO_HTTPS"}) ||
         is_one_of(name, {"UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS", "UV_KEYRING_PROVIDER",
                          "UV_EXCLUDE_NEWER", "UV_CONFIG_FILE", "UV_INSECURE_HOST", "PIXI_HOME",
                          "RATTLER_AUTH_FILE"});
}

bool is_search_path(const std::string& name) {
  return is_one_of(name, {"PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "LD_PRELOAD"});
}

static void keep_to_own_code(const Environment& environment, Variables& variables) {
  for (auto& [name, value] : variables) {
    if (!is_search_path(name) || environment.redirects.empty()) continue;
    Strings entries = split(value, ':');
    for (std::string& entry : entries) entry = value_or(environment.redirects, entry, entry);
    value = join(entries, ":");
  }
  if (environment.python_guard.empty()) return;
  std::string& path = variables["PYTHONPATH"];
  path = environment.python_guard.string() + (path.empty() ? "" : ":" + path);
}

Variables tool_variables(const EnvRequest& request) {
  Variables variables = request.installer_settings;
  std::erase_if(variables, [](const auto& entry) { return is_project_tool_setting(entry.first); });
  overlay(variables, request.variables);
  return variables;
}

void activate(const Environment& environment, Variables& variables) {
  for (const auto& [name, folder] : environment.checkouts) {
    variables[name.empty() ? "SWEEP_SOURCE" : "SWEEP_SOURCE_" + variable_suffix(name)] = folder;
  }
  variables["SWEEP_COMMIT"] = value_or(environment.commits, "");
  if (!environment.prefix.empty()) {
    variables["PATH"] =
        (environment.prefix / "bin").string() + ":" + value_or(variables, "PATH", "/usr/bin:/bin");
    variables["PYTHONNOUSERSITE"] = "1";
    variables.erase("VIRTUAL_ENV");
  }
  for (auto& [name, value] : variables)
    value = replace_all(value, kOwnCheckout, value_or(variables, "SWEEP_SOURCE"));
  overlay(variables, environment.variables);
  keep_to_own_code(environment, variables);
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
