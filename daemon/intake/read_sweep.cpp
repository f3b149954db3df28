#include "daemon/intake/read_sweep.hpp"

#include "base/files.hpp"
#include "base/identity.hpp"
#include "base/json.hpp"
#include "base/secrets/masker.hpp"
#include "base/secrets/vault.hpp"
#include "daemon/api/run_secrets.hpp"
#include "daemon/intake/pin_sources.hpp"
#include "daemon/intake/sweep_secrets.hpp"
#include "envmgr/cache/cache.hpp"
#include "envmgr/venv/interpreter.hpp"
#include "envmgr/venv/pip_packages.hpp"

#include <unistd.h>

namespace sweepd {
namespace {

/// A setup hook may be what puts a tool on PATH, so with one, a missing tool is only a warning.
void check_tools(const Cache& cache, const RunSpec& spec, const HostFile& host, const Variables& variables,
                 const std::string& tool_path, Strings& warnings) {
  try {
    require_tools(cache, spec.recipe, spec.configs, variables, tool_path);
  } catch (const Error& error) {
    if (spec.hooks.setup.empty() && host.hooks.setup.empty()) throw;
    warnings.push_back(formatted("unless a setup hook provides it: {}", error.what()));
  }
}

}  // namespace

Submission read_and_pin(const ReadSweep& request,
                        const std::function<Sweep(const SweepRequest&, const HostFile&)>& read,
                        const std::function<void(RunSpec&, const EnvRequest&)>& pin_more) try {
  const HostFile host = parse_host_file(request.host_text, request.host_file);
  auto [spec, warnings] = read(request.sweep, host);
  const RunSecrets secrets = select_secrets(request.environment, spec.pass_env);
  Variables variables = secrets.installer_settings;
  for (const Variables* layer : {&secrets.base, &secrets.passed, &std::as_const(spec.recipe.vars)})
    overlay(variables, *layer);
  check_tools(Cache(request.cache), spec, host, variables, secrets.tool_path, warnings);
  for (Config& config : spec.configs) fold_in_packages(config);
  EnvRequest tools{.cache = request.cache, .variables = variables, .tool_path = secrets.tool_path};
  const Strings remotes = pin_sources(spec, tools, request.offline, warnings);
  tools.recipe = spec.recipe;
  if (pin_more) pin_more(spec, tools);
  spec.origin.ci_home = ci_home_of(spec.recipe.sweep_dir, request.environment);
  spec.origin.visible_devices = visible_devices_in(request.environment);
  if (spec.publish != Publish::kNone) {
    const Path results = spec.home() / "results";
    const Path nearest = is_present(results) ? results : spec.home();
    if (!is_folder(nearest) || access(nearest.c_str(), W_OK | X_OK) != 0)
      warnings.push_back(
          formatted("sweepd cannot publish the results, as {} is no folder that you can write to; mend that, "
                    "or set 'publish: none'",
                    nearest.string()));
  }
  spec.seed = new_seed();
  const auto state = status_of(request.cache);
  spec.is_on_state_disk = state && state->st_dev == status_of(spec.home()).value().st_dev;

  Vault passwords;
  spec = without_secrets(std::move(spec), secrets.passed, remotes, passwords);
  Secrets known = secret_values(secrets);
  known.add(passwords);
  for (std::string& warning : warnings) warning = Masker(known, Masker::Use::kResults).mask(warning);
  return {spec, passwords.saved(), warnings};
} catch (const Error& error) {
  throw Error(error.fault(), without_passwords(error.what()));
}

}  // namespace sweepd
