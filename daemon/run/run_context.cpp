#include "daemon/run/run_context.hpp"

#include <pwd.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/units.hpp"
#include "daemon/core/log.hpp"
#include "sweeps/plan/group.hpp"
#include "sweeps/spec/driver_path.hpp"

namespace sweepd {
namespace {

constexpr const char* kSecretsFile = "submitter.json";
constexpr const char* kHooksFile = "host-hooks.json";
/// Clean-up runs even when the run's own time is spent.
constexpr Seconds kCleanUpTimeout{30 * 60};

/// They are missing for a run in a database that was restored from a backup.
RunSecrets load_secrets(const StateLayout& layout, RunId run) {
  const auto json = read_json_file(layout.secrets(run) / kSecretsFile);
  return json ? json->get<RunSecrets>() : select_secrets({}, {});
}

Seconds time_spent_by(const RunRow& run) {
  return Seconds(std::max(0.0, unix_time() - run.started_at.value_or(unix_time()) - run.time_aside));
}

HostHooks current_hooks(const Host& host) {
  return {host.settings().hooks, host.settings().file.parent_path()};
}

Variables daemon_user_variables() {
  const Variables own = own_variables();
  Variables variables{{"PATH", value_or(own, "PATH", kDefaultPath)},
                      {"LANG", value_or(own, "LANG", "C.UTF-8")}};
  if (own.contains("LD_LIBRARY_PATH")) variables["LD_LIBRARY_PATH"] = own.at("LD_LIBRARY_PATH");
  if (const passwd* user = getpwuid(geteuid()))
    overlay(variables, {{"HOME", value_or(own, "HOME", user->pw_dir)}, {"USER", user->pw_name}});
  return variables;
}

}  // namespace

void save_secrets(const StateLayout& layout, RunId run, const RunSecrets& secrets) {
  remove_tree(layout.secrets(run));
  make_directories(layout.secrets(run), 0700);
  replace_file(layout.secrets(run) / kSecretsFile, dump_json(secrets), Durability::kOnDisk, 0600);
  sync_path(layout.all_secrets());
  remove_tree(layout.shell(run));
  if (secrets.shell.empty()) return;
  make_directories(layout.run(run), 0700);
  replace_file(layout.shell(run), dump_json(secrets.shell), Durability::kOnDisk, 0600);
}

Variables shell_of(const StateLayout& layout, const RunRow& run, uid_t caller) {
  if (caller != run.submitter.identity.uid) return {};
  return read_json_file(layout.shell(run.id)).value_or(Json::object()).get<Variables>();
}

RunContext::RunContext(const Facilities& facilities, RunRow row)
    : Facilities(facilities),
      run(std::move(row)),
      spec(store.runs.spec(run.id)),
      secrets(load_secrets(host.layout, run.id)),
      host_hooks(read_json_file(host.layout.secrets(run.id) / kHooksFile).value_or(current_hooks(host))),
      held_by(holds.shown()),
      passwords_(secrets.passwords),
      spent_before_(time_spent_by(run)) {
  hide(secret_values(secrets));
  spec.timeout =
      std::min(spec.timeout, host.settings().longest_run);  // It may have been lowered since the submission.
  if (!spec.machine.gpus.empty() && !spec.spans_hosts()) card_events.emplace(host.settings().access);
}

void RunContext::hide(const Secrets& more) {
  hidden_.add(more);
  for_messages_ = Masker(hidden_);
  for_news_ = Masker(hidden_, Masker::Use::kResults);
}

bool RunContext::is_cancelled() const { return store.runs.is_cancelled(run.id, run.epoch); }

void RunContext::start() {
  host_hooks = current_hooks(host);
  if (is_present(host.layout.secrets(run.id)))
    replace_file(host.layout.secrets(run.id) / kHooksFile, dump_json(host_hooks), Durability::kOnDisk, 0600);
  store.runs.mark_running(run.id);
  run = store.runs.get(run.id);
  spent_before_ = time_spent_by(run);
  clock_ = Stopwatch();
}

bool RunContext::must_give_way() const {
  return may_be_interrupted(spec, host_hooks.scripts) && store.runs.is_outranked(run);
}

Seconds RunContext::clean_up_limit() const { return host.settings().longest_hook.value_or(kCleanUpTimeout); }

Path RunContext::caches_of(const PlannedTask& task) const {
  const Path scratch = host.layout.scratch(user().uid, run.id);
  // Rounds may run side by side, so each has a folder.
  const Path folder = spec.has_fresh_caches(task.round) ? scratch / "round-caches" / task.config /
                                                              formatted("{}-{}", task.block, task.round)
                                                        : scratch / "caches" / task.config;
  return task.slot ? folder / formatted("slot-{}", *task.slot) : folder;
}

Variables RunContext::sweep_variables(const std::string& config, const Path& compiled,
                                      const Variables& of_job) const {
  Variables variables = secrets.base;
  overlay(variables, secrets.shell);
  variables.emplace("USER", run.submitter.name);
  overlay(variables, spec.origin.visible_devices);
  overlay(variables, secrets.passed);
  for (const auto& [name, value] : spec.recipe_of(config).vars) variables[name] = reveal(value);
  apply_exports(host_exports, variables);
  apply_exports(sweep_exports, variables);
  for (const auto& [name, value] : of_job) variables[name] = reveal(value);
  for (const auto& [name, value] : config.empty() ? Variables() : spec.config(config).vars)
    variables[name] = reveal(value);
  add_to_library_path(variables, driver_folders);
  overlay(variables, {{"SWEEP_DIR", spec.recipe.sweep_dir}, {"SWEEP_RUN_ID", std::to_string(run.id)}});
  if (config.empty()) return variables;
  variables["SWEEP_CONFIG"] = spec.config(config).name_for_jobs();
  // FlashInfer's downloaded kernels would follow its workspace, and be fetched again for each config.
  if (variables.contains("HOME") && !variables.contains("FLASHINFER_WORKSPACE_BASE"))
    variables.emplace("FLASHINFER_CUBIN_DIR", variables.at("HOME") + "/.cache/flashinfer/cubins");
  variables.merge(compile_caches(
      compiled.empty() ? host.layout.scratch(user().uid, run.id) / "caches" / config : compiled));
  return variables;
}

Variables RunContext::host_variables() const {
  static const Variables own = daemon_user_variables();
  Variables variables = own;
  apply_exports(host_exports, variables);
  overlay(variables, {{"SWEEP_DIR", spec.recipe.sweep_dir},
                      {"SWEEP_RUN_ID", std::to_string(run.id)},
                      {"SWEEP_USER", run.submitter.name}});
  return variables;
}

Phase RunContext::phase(const std::string& name, Role role) const {
  const std::optional<Seconds>& longest = host.settings().longest_hook;
  Phase made{.name = name, .role = role, .timeout = time_left(), .overdue = overdue_reason()};
  if (role == Role::kCleanUp || (role == Role::kSetUp && longest && *longest < made.timeout)) {
    made.timeout = clean_up_limit();
    made.overdue = formatted("no exit within {} (the host's limits.hook)", format_duration(made.timeout));
  }
  made.grace = std::min(made.grace, host.settings().longest_grace);
  return made;
}

Phase RunContext::sweep_phase(const std::string& name, Role role, const std::string& script) const {
  Phase made = phase(name, role);
  made.script = reveal(script);
  made.workdir = spec.recipe.sweep_dir;
  made.variables = sweep_variables("");
  return made;
}

Phase RunContext::host_phase(const std::string& name, Role role, const std::string& script) const {
  Phase made = phase("host " + name, role);
  made.as_submitter = false;
  made.script = script;
  made.workdir = host_hooks.folder;
  made.variables = host_variables();
  return made;
}

void RunContext::report(const std::string& text, EventKind kind) const {
  const std::string masked = for_news_.mask(text);
  store.runs.add_event(run.id, masked, kind);
  if (kind == EventKind::kWarning) {
    log_warning(formatted("run {}: {}", run.id, masked));
  } else {
    log_info(formatted("run {}: {}", run.id, masked));
  }
  changed.notify();
}

void RunContext::warn_once(const std::string& text) const {
  if (!store.runs.has_warning(run.id, for_news_.mask(text))) warn(text);
}

void RunContext::abandon(TaskState state, const std::string& reason) const {
  if (const RunRow now = store.runs.get(run.id); now.tasks_done == now.tasks_total) return;
  store.transact([&] {
    store.tasks.end_queued(run.id, std::nullopt, state, reason);
    store.runs.set_reason(run.id, reason);
  });
}

}  // namespace sweepd
