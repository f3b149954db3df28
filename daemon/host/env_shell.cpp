#include "daemon/host/env_shell.hpp"

#include <sys/wait.h>
#include <unistd.h>
#include <csignal>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/secrets/vault.hpp"
#include "base/shell.hpp"
#include "base/subprocess.hpp"
#include "daemon/api/run_secrets.hpp"
#include "daemon/intake/sweep_secrets.hpp"
#include "envmgr/builder.hpp"
#include "envmgr/cache/cache.hpp"
#include "envmgr/cache/inspection.hpp"
#include "envmgr/workshop.hpp"
#include "sweeps/spec/driver_path.hpp"

namespace sweepd {
namespace {

/// The run's secrets are gone, so they come from the caller and from the sweep's files.
void add_callers_secrets(ShellRequest& request) {
  EnvRequest& env = request.environment;
  const RunSecrets secrets = select_secrets(own_variables(), request.pass_env);
  env.passwords = find_passwords({env.recipe, {env.config}});
  RunSpec of_config;
  of_config.recipe = env.recipe;
  of_config.configs = {env.config};
  env.passwords.merge(passwords_for(of_config, own_variables()));
  env.secrets = secret_values(secrets);
  env.secrets.add(Vault(env.passwords));
  Variables variables = secrets.base;
  overlay(variables, secrets.passed);
  for (const auto& [name, value] : env.variables) variables[name] = Vault(env.passwords).unmask(value);
  add_to_library_path(variables, driver_folders_in(secrets.library_path));
  env.variables = variables;
  env.installer_settings = secrets.installer_settings;
  env.tool_path = secrets.tool_path;
}

int run_on_terminal(const ShellRequest& request, const Environment& environment) {
  const EnvRequest& env = request.environment;
  Variables variables = env.variables;
  activate(environment, variables);
  variables["TERM"] = value_or(own_variables(), "TERM", "dumb");
  variables["SWEEPD_PROMPT"] = "(" + env.config.name + ")";
  Strings argv = bash_command(Vault(env.passwords).unmask(activation_script(environment, env.recipe)),
                              R"(exec "$@")", variables, env.secrets);
  // No start-up files: they could activate another environment.
  append(argv, request.command.empty() ? Strings{"env", R"(PS1=${SWEEPD_PROMPT} \w\$ )", "bash", "--norc"}
                                       : request.command);
  std::optional<Workshop> workshop;
  if (environment.image)
    environment.image->enter(argv, variables, working_directory(environment, env.recipe),
                             workshop.emplace(env).scratch());
  const Child shell = spawn({argv, variables, working_directory(environment, env.recipe), {0, 1, 2}});
  // They are meant for the shell, and the check afterwards must still happen.
  for (const int signal : {SIGINT, SIGQUIT, SIGHUP}) std::signal(signal, SIG_IGN);
  int status = 0;
  waitpid(shell.pid, &status, 0);
  return shell_status(status);
}

}  // namespace

int run_env_shell(ShellRequest request) {
  add_callers_secrets(request);
  const EnvRequest& env = request.environment;
  if (!env.lock) return run_on_terminal(request, {});
  const Cache cache(env.cache);
  Fd in_use = cache.lock(env.lock->key, LockMode::kShared);
  const EnvReply reply = prepare_environment(env);
  if (!reply.error.empty()) return 1;
  in_use = cache.lock(reply.lock->key, LockMode::kShared);  // A rebuild may have another key.
  if (!reply.ready)
    fail(Fault::kFailure,
         "the environment must be built again, which would disturb the run under way; try after it, or after "
         "'sweepctl pause'");
  const int status = run_on_terminal(request, *reply.ready);
  // Without a time to go by: a run may have linked these files meanwhile, which stamps them.
  const std::string finding = inspect_item(cache, reply.ready->key).finding;
  if (!finding.empty())
    try_write_all(STDERR_FILENO, formatted("sweepctl: you {}; no run will see that\n", finding));
  return status;
}

}  // namespace sweepd
