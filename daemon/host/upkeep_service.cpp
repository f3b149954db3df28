// gc, backup and env.

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/identity.hpp"
#include "base/units.hpp"
#include "daemon/core/caches.hpp"
#include "daemon/core/chores.hpp"
#include "daemon/core/commands.hpp"
#include "daemon/core/host.hpp"
#include "daemon/core/log.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/core/messages.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/host/feature.hpp"
#include "daemon/host/messages.hpp"
#include "daemon/protocol/layout.hpp"
#include "daemon/queue/active_runs.hpp"
#include "daemon/queue/scheduler.hpp"
#include "daemon/queue/wiring.hpp"
#include "daemon/run/environments.hpp"
#include "daemon/run/extension.hpp"
#include "daemon/run/run_context.hpp"
#include "db/environment_store.hpp"
#include "db/run_store.hpp"
#include "db/store.hpp"
#include "envmgr/environment.hpp"
#include "sweeps/read/host_file.hpp"
#include "sweeps/spec/recipe.hpp"
#include "sweeps/spec/spec.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {
namespace {

struct Cleanup {
  std::vector<RunRow> runs;
  std::vector<Identity> users;
  Bytes cache_limit = 0;
  bool drops_measurements = false;
  double old_before = 0;
  // The outcome.
  bool is_done = false;
  Bytes cache_freed = 0;
  Strings errors;
};

std::vector<Identity> users_in_reach(RunStore& runs, const Call& call) {
  std::vector<Identity> users = runs.submitters();
  std::erase_if(
      users, [&](const Identity& user) { return !call.is_administrator() && user.uid != call.identity.uid; });
  return users;
}

/// The time before which a run or a snapshot counts as old.
double start_of_retention(const CollectGarbage& request, const HostFile& host) {
  const auto age = request.older_than ? parse_duration(*request.older_than) : host.retention_age;
  if (!age) fail(Fault::kInput, "--older-than needs a duration with a unit, such as 30d");
  return unix_time() - age->count();
}

std::vector<RunRow> runs_past_retention(const CollectGarbage& request, const Call& call, const HostFile& host,
                                        RunStore& stored) {
  const double old_before = start_of_retention(request, host);
  std::int64_t spared = request.keep_last.value_or(host.retention_runs);
  std::vector<RunRow> runs;
  for (RunRow& run : stored.list(INT64_MAX, INT32_MAX)) {
    if (!has_ended(run.state) || !call.may_change(run)) continue;
    const bool is_old = spared-- <= 0 && run.ended_at <= old_before;
    if (is_old && (request.measurements || !run.files_removed)) runs.push_back(std::move(run));
  }
  return runs;
}

/// They have one owner.
Async<> remove_files_of(const StateLayout& layout, std::vector<RunRow> runs, bool drops_measurements) {
  const Identity& owner = runs.front().submitter.identity;
  RemoveTree theirs;
  RemoveTree ours;
  for (const RunRow& run : runs) {
    append(theirs.paths, {layout.outputs(owner.uid, run.id), layout.scratch(owner.uid, run.id)});
    if (drops_measurements) theirs.paths.push_back(layout.accepted(owner.uid, run.id));
    ours.paths.push_back(layout.run(run.id));
  }
  co_await call_worker(owner, theirs);
  co_await call_worker(ours);
}

Async<> forget_run(Store& store, RunRow run, bool drops_measurements) {
  constexpr int kRowsAtOnce = 20'000;
  store.runs.mark_files_removed(run.id, run.epoch);
  const auto is_due = [&] { return drops_measurements && store.runs.get(run.id).epoch == run.epoch; };
  for (bool has_more = true; has_more && is_due();) {
    store.transact([&] {
      has_more = store.measurements.clear_part_of_run(run.id, kRowsAtOnce);
      if (has_more) return;
      store.measurements.clear_run(run.id);
      store.answers.clear_run(run.id);
      store.machine.clear_telemetry(run.id);
    });
    co_await let_others_run();
  }
}

/// Returns the error, if there is one.
Async<std::string> clean_up_runs(const StateLayout& layout, Store& store, std::vector<RunRow> runs,
                                 bool drops_measurements) {
  std::erase_if(runs, [&](const RunRow& run) { return store.runs.get(run.id).epoch != run.epoch; });
  try {
    if (!runs.empty()) co_await remove_files_of(layout, runs, drops_measurements);
    for (const RunRow& run : runs) {
      co_await forget_run(store, run, drops_measurements);
      co_await let_others_run();
    }
  } catch (const std::exception& error) {
    co_return error.what();
  }
  co_return "";
}

Async<> clean_up(const StateLayout& layout, Store& store, const Caches& caches, Signal& changed,
                 std::shared_ptr<Cleanup> cleanup) {
  constexpr std::size_t kRunsAtOnce = 50;
  std::vector<std::vector<RunRow>> batches;
  for (const RunRow& run : cleanup->runs) {
    if (batches.empty() || batches.back().size() == kRunsAtOnce ||
        batches.back().front().submitter.identity.uid != run.submitter.identity.uid)
      batches.emplace_back();
    batches.back().push_back(run);
  }
  for (const std::vector<RunRow>& batch : batches) {
    const std::string trouble = co_await clean_up_runs(layout, store, batch, cleanup->drops_measurements);
    // Then one by one, so that a run whose files cannot go does not keep the others.
    for (std::size_t at = 0; !trouble.empty() && at < batch.size(); ++at) {
      const std::vector<RunRow> alone{batch[at]};
      const std::string error = co_await clean_up_runs(layout, store, alone, cleanup->drops_measurements);
      if (!error.empty())
        log_error("gc: " + cleanup->errors.emplace_back(formatted("run {}: {}", batch[at].id, error)));
    }
  }
  const TrimCache request{.limit = cleanup->cache_limit,
                          .snapshots = {.dropped_before = cleanup->old_before}};
  for (const Identity& user : cleanup->users) {
    const Trimmed trimmed = co_await caches.trim(user, request);
    cleanup->cache_freed += trimmed.freed;
  }
  cleanup->is_done = true;
  changed.notify();
}

Async<CleanupView> answer_gc(const CollectGarbage& request, const Call& call, const Host& host, Store& store,
                             const Caches& caches, Chores& chores, Signal& changed, const ActiveRuns& active,
                             const RunExtensions& extensions) {
  const auto cleanup = std::make_shared<Cleanup>(
      Cleanup{runs_past_retention(request, call, host.settings(), store.runs),
              users_in_reach(store.runs, call), request.cache ? 0 : host.settings().env_cache,
              request.measurements, start_of_retention(request, host.settings())});
  std::erase_if(cleanup->runs,
                [&](const RunRow& run) { return extensions.first(&RunExtension::needs_files_of, run.id); });
  if (!request.dry_run) {
    // Deleting would disturb a measurement, so the scheduler does it between two steps.
    chores.add({[&host, &store, &caches, &changed, cleanup] {
      return clean_up(host.layout, store, caches, changed, cleanup);
    }});
    const Interest nothing_else;
    while (!cleanup->is_done && !active.is_any_step_in_flight()) co_await changed.wait(nothing_else);
  }
  if (!cleanup->errors.empty()) fail(Fault::kFailure, "{}", cleanup->errors.front());
  CleanupView view{{}, cleanup->cache_freed, request.dry_run, !request.dry_run && !cleanup->is_done};
  for (const RunRow& run : cleanup->runs) view.runs.push_back(run.id);
  co_return view;
}

Async<BackUp> answer_backup(const BackUp& request, const Call& call, const StateLayout& layout) {
  if (!call.is_administrator())
    fail(Fault::kDenied,
         "the database holds every user's runs, so only root or sweepd's own user may back it up");
  const CopyDatabase copying{layout.database(), Path("/") / request.file};
  co_await call_worker(copying);
  const BackUp done{copying.to};
  co_return done;
}

Async<CacheView> answer_env_list(const ListEnvironments& /*request*/, const Call& call, const Host& host,
                                 RunStore& runs) {
  CacheView all{.limit = host.settings().env_cache};
  for (const Identity& user : users_in_reach(runs, call)) {
    const ListCache listing{host.layout.cache(user.uid)};
    CacheView theirs = co_await call_worker(user, listing);
    for (CachedEnvironment& environment : theirs.environments) environment.user = user_name(user.uid);
    append(all.environments, theirs.environments);
    all.size += theirs.size;
  }
  std::sort(all.environments.begin(), all.environments.end(),
            [](const auto& a, const auto& b) { return a.last_used > b.last_used; });
  co_return all;
}

ShellRequest answer_env_shell(const OpenEnvironment& asked, const Call& call, Store& store,
                              const StateLayout& layout, const Scheduler& scheduler) {
  const RunRow run = find_run(store, asked.run);
  // Not even root: the environment is its owner's code.
  if (!call.is_owner_of(run))
    fail(Fault::kDenied, "only {} may open the environments of run {}", run.submitter.name, run.id);
  const RunSpec spec = store.runs.spec(run.id);
  ShellRequest shell{environment_request(layout, store, run, spec, asked.config), spec.pass_env};
  EnvRequest& request = shell.environment;
  if (!request.lock && needs_building(spec.recipe, request.config)) {
    fail(Fault::kFailure, "run {} has not resolved the config {}; see 'sweepctl status {}'", run.id,
         request.config.name, run.id);
  }
  const bool is_at_rest = scheduler.is_at_rest();
  for (const RunRow& running : is_at_rest || !request.lock ? std::vector<RunRow>() : store.runs.queue(1)) {
    for (const EnvironmentRow& used : store.environments.list(running.id)) {
      if (used.key == request.lock->key)
        fail(Fault::kFailure,
             "run {} is measuring in this environment; try after it, or after 'sweepctl pause'", running.id);
    }
  }
  request.variables = shell_of(layout, run, run.submitter.identity.uid);
  overlay(request.variables, request.recipe.vars);
  overlay(request.variables, {{"SWEEP_DIR", spec.recipe.sweep_dir},
                              {"SWEEP_RUN_ID", std::to_string(run.id)},
                              {"SWEEP_CONFIG", request.config.name}});
  request.build = is_at_rest;
  request.is_visit = true;
  return shell;
}

}  // namespace

void install_upkeep(Wiring& daemon) {
  daemon.commands.add(answer_gc, daemon.host, daemon.store, daemon.caches, daemon.chores, daemon.changed,
                      daemon.active, daemon.extensions);
  daemon.commands.add(Lane::kReports, answer_backup, daemon.host.layout);
  daemon.commands.add(Lane::kReports, answer_env_list, daemon.host, daemon.store.runs);
  daemon.commands.add(answer_env_shell, daemon.store, daemon.host.layout, daemon.scheduler);
}

}  // namespace sweepd
