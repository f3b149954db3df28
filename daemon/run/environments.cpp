#include "daemon/run/environments.hpp"

#include <thread>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/secrets/names.hpp"
#include "base/secrets/vault.hpp"
#include "base/subprocess.hpp"
#include "base/units.hpp"
#include "daemon/api/views.hpp"
#include "daemon/api/worker_messages.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/run/clearance.hpp"
#include "daemon/run/steps.hpp"
#include "envmgr/cache_window.hpp"
#include "sweeps/spec/limits.hpp"

namespace sweepd {
namespace {

/// Installers use several cores each, and share one network link.
std::size_t parallel_builds() { return std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, 4); }

/// What is passed or exported may change a build. A token changes with every run, and changes none.
Variables variables_that_builds_see(const RunContext& context) {
  Variables exported;
  for (const std::string& name : context.spec.recipe.shell_inputs)
    exported[name] = value_or(context.secrets.shell, name);
  for (const auto& [name, value] : context.secrets.passed) {
    if (!names_credential(name, value)) exported[name] = without_passwords(value);
  }
  for (const Exports* exports : {&context.host_exports, &context.sweep_exports}) {
    for (const Export& change : *exports) {
      if (!names_credential(change.name, change.after.value_or("")))
        exported[change.name] = without_passwords(change.after.value_or(""));
    }
  }
  return exported;
}

EnvReply reply_in(const ExitRecord& record) {
  if (record.ending != Ending::kSucceeded) return {.error = record.reason, .no_space = record.disk_full};
  try {
    return parse_json(record.reply).get<EnvReply>();
  } catch (const std::exception& error) {
    return {.error = formatted("the builder's reply is unreadable: {}", error.what())};
  }
}

EnvironmentFacts facts_of(const Lock& lock, const Config& config, const EnvFacts& built) {
  EnvironmentFacts facts{built.python, built.python_version, built.packages,
                         lock.project.tool == ProjectTool::kPixi ? Backend::kConda : config.backend};
  facts.companions = lock.commits;
  facts.image = unless_empty(lock.image_digest);
  if (facts.companions.erase("") > 0) facts.commit = value_or(lock.commits, "");
  if (lock.installer != Installer::kAuto) {
    facts.installer = lock.installer;
    facts.installer_version = lock.installer_version;
  }
  return facts;
}

}  // namespace

EnvRequest environment_request(const StateLayout& layout, Store& store, const RunRow& run,
                               const RunSpec& spec, const std::string& config) {
  EnvRequest request{.recipe = recipe_for(spec.recipe_of(config), spec.config(config)),
                     .config = spec.config(config),
                     .setup_hook = spec.hooks.setup,
                     .run_token = formatted("{}-{}-{}", run.id, run.epoch, spec.seed),
                     .cache = layout.cache(run.submitter.identity.uid)};
  if (const auto row = store.environments.latest(run.id, config))
    request.lock = parse_json(row->lock).get<Lock>();
  request.is_replica = spec.purpose.traits().replays_builds;
  return request;
}

bool RunEnvironments::needs_work(const std::string& config) const {
  return !failed_.contains(config) && find(config) == nullptr;
}

const ReadyEnvironment* RunEnvironments::find(const std::string& config) const {
  static const ReadyEnvironment bare_host;
  if (!needs_building(context_.spec.recipe_of(config), context_.spec.config(config))) return &bare_host;
  const auto found = ready_.find(config);
  return found != ready_.end() && found->second.generation == context_.caches.generation() ? &found->second
                                                                                           : nullptr;
}

bool RunEnvironments::has_all(const Strings& configs) const {
  return std::ranges::all_of(configs, [&](const std::string& config) { return find(config) != nullptr; });
}

StepRow RunEnvironments::launch(const std::string& config, bool build, bool is_alone) const {
  EnvRequest request =
      environment_request(context_.host.layout, context_.store, context_.run, context_.spec, config);
  request.variables = context_.sweep_variables(config);
  request.installer_settings = context_.secrets.installer_settings;
  request.tool_path = context_.secrets.tool_path;
  request.passwords = context_.secrets.passwords;
  request.secrets = context_.hidden();
  request.build_variables = variables_that_builds_see(context_);
  request.is_alone = is_alone;
  request.scratch = context_.host.layout.scratch(context_.user().uid, context_.run.id);
  request.build = build;
  Phase phase = context_.sweep_phase("", Role::kProgram, "");
  phase.argv = {own_program(kWorkerProgram), PrepareEnvironment::kName};
  phase.input = dump_json(request);
  phase.workdir = "/";
  phase.variables.clear();

  StepRow step = new_step(context_, StepKind::kEnvironment,
                          formatted("{}: {}", config, build ? "building its environment" : "resolving"));
  step.config = config;
  step.id = context_.store.steps.add(step);
  launch_step(context_, step, {.phases = {phase}});
  return step;
}

void RunEnvironments::fail_config(const std::string& config, const std::string& reason) {
  failed_.insert(config);
  ready_.erase(config);
  context_.store.tasks.end_queued(context_.run.id, config, TaskState::kEnvFailed, reason);
  context_.report(formatted("{}: env-failed: {}", config, reason));
  if (!context_.spec.keep_going)
    context_.abandon(TaskState::kSkipped, formatted("{} failed, and keep_going is false", config));
}

void RunEnvironments::store_reply(const std::string& config, const EnvReply& reply) {
  cache_grew_ |= reply.cache_grew;
  for (const std::string& warning : reply.warnings)
    context_.warn_once(config + ": " + context_.conceal(warning));
  if (!reply.lock) return;
  const auto earlier = context_.store.environments.latest(context_.run.id, config);
  const bool is_known = earlier && earlier->key == reply.lock->key;
  const std::string facts = dump_json(
      facts_of(*reply.lock, context_.spec.config(config), reply.ready ? reply.ready->facts : EnvFacts()));
  const std::int64_t row = context_.store.environments.save(
      context_.run.id, {0, config, reply.lock->key, dump_json(*reply.lock),
                        !reply.ready && is_known ? earlier->facts : facts, reply.took.count()});
  if (!reply.ready) return;
  const bool is_news = !ready_.contains(config) || reply.cache_grew;
  const Seconds took = reply.took + Seconds(is_known && !ready_.contains(config) ? earlier->setup_time : 0);
  const Strings& in_place = reply.ready->built_in_place;
  if (!in_place.empty() && !ready_.contains(config) && context_.spec.configs.size() > 1)
    context_.warn(formatted(
        "{}: its build wrote {} outside its environment, where all configs share it{}; to give each its own, "
        "make the project the sweep's 'source', or build into the environment",
        config, join_some(in_place, 2),
        are_used_together_ ? ""
                           : ". It is built again before each turn, unless the build tool takes another "
                             "config's output for up to date"));
  ready_[config] = {*reply.ready, row, context_.caches.generation()};
  if (is_news) context_.store.tallies.count_environment(!reply.cache_grew);
  if (is_news) context_.report(formatted("{}: environment ready in {}", config, format_elapsed(took)));
}

bool RunEnvironments::store_outcome(const StepRow& step, const std::optional<ExitRecord>& record) {
  const EnvReply reply = record ? reply_in(*record) : EnvReply{.error = "its supervisor was lost each time"};
  const bool is_host_fault = !record || reply.no_space;
  const bool will_repeat = is_host_fault && setbacks_[step.config]++ < kMaxRerunsAfterLoss;
  // A builder that was cut off leaves half an environment, which a trim removes.
  cache_grew_ |= record && record->ending != Ending::kSucceeded && !context_.is_cancel_forced();
  ran_out_of_space_ |= reply.no_space && will_repeat;
  context_.store.transact([&] {
    context_.store.steps.close(step.id);
    store_reply(step.config, reply);
    for (const std::string& warning : record ? record->warnings : Strings())
      context_.warn(step.title + ": " + warning);
    if (!reply.error.empty() && !will_repeat && !context_.must_stop())
      fail_config(step.config, context_.conceal(reply.error));
  });
  return !will_repeat;
}

// Where all are needed at once, the warning must do.
void RunEnvironments::doubt_builds_in_place(const std::string& built_last) {
  for (auto& [config, ready] : ready_) {
    if (config != built_last && !ready.environment.built_in_place.empty() && !are_used_together_)
      ready.generation = -1;
  }
}

Async<> RunEnvironments::adopt() {
  for (const StepRow& step : context_.store.steps.open_steps(context_.run.id)) {
    if (step.kind != StepKind::kEnvironment) continue;
    const StepEnd end = co_await await_step(context_, step);
    store_outcome(step, end.record);
  }
  // The builder may have been an earlier release's, which does not say how to activate it.
  for (auto& [config, ready] : ready_) ready.generation = -1;
}

Async<> RunEnvironments::prepare(Strings configs, bool build, Strings keep) {
  for (bool is_repeat = false; !configs.empty() && context_.store.tasks.next(context_.run.id);
       is_repeat = true) {
    // What was built ahead gives way if the disk is short.
    const bool may_start = co_await await_clearance(context_, Strings());
    if (!may_start) co_return;
    std::vector<StepRow> steps;
    const bool is_alone = configs.size() == 1;
    for (const std::string& config : std::exchange(configs, {}))
      steps.push_back(launch(config, build, is_alone));
    for (const StepRow& step : steps) {
      const StepEnd end = co_await await_step(context_, step);
      if (!end.started) fail_unstarted(context_, step);
      if (!store_outcome(step, end.record)) configs.push_back(step.config);
      if (ready_.contains(step.config)) keep.push_back(ready_.at(step.config).environment.key);
    }
    if (build) doubt_builds_in_place(is_alone ? steps.front().config : "");
    if (std::exchange(ran_out_of_space_, false)) co_await make_room(context_, Strings(), is_repeat);
  }
  if (std::exchange(cache_grew_, false)) co_await trim(context_.host.settings().env_cache, keep);
}

Async<> RunEnvironments::trim(Bytes limit, Strings keep) {
  const TrimCache request{.limit = limit, .keep = keep};
  const Trimmed trimmed = co_await context_.caches.trim(context_.user(), request, context_.run.id);
  is_over_limit_ = trimmed.remaining > context_.host.settings().env_cache;
  const std::set<std::string> evicted(trimmed.evicted.begin(), trimmed.evicted.end());
  std::erase_if(ready_, [&](const auto& entry) { return evicted.contains(entry.second.environment.key); });
}

Async<> RunEnvironments::resolve_all() {
  Strings wave;
  const Strings configs = context_.store.tasks.upcoming_configs(context_.run.id);
  for (const std::string& config : configs) {
    if (needs_work(config) && !context_.store.environments.latest(context_.run.id, config))
      wave.push_back(config);
    if (wave.size() < parallel_builds() && &config != &configs.back()) continue;
    co_await prepare(wave, false, Strings());
    wave.clear();
  }
}

Async<std::optional<std::size_t>> RunEnvironments::build_ahead(Strings configs) {
  const Bytes limit = context_.host.settings().env_cache;
  // A comparison needs the baseline and one other, whatever the limit says.
  const std::size_t fewest = revisits_configs(context_.spec) ? 2 : 1;
  CacheWindow window(limit);
  window_keys_.clear();
  for (auto next = configs.begin(); next != configs.end() && !context_.must_stop();) {
    const std::size_t held = window.keys().size();
    const std::optional<Bytes> measured = co_await free_space_of_user(context_);
    const Bytes free = measured.value_or(0);
    const std::size_t room =
        needs_work(*next)
            ? std::min(window.room(free - std::min(free, context_.host.settings().min_free_disk)),
                       parallel_builds())
            : std::size_t{!window.is_over_limit()};
    if (room == 0 && held >= fewest) co_return held;
    Strings wave{*next++};
    while (wave.size() < room && next != configs.end() && needs_work(*next)) wave.push_back(*next++);
    if (needs_work(wave.front())) {
      // Before the first, only an earlier window can say how much room it will take.
      const Bytes expected =
          std::min(limit, held > 0 ? window.expected_size() * wave.size() : expected_size_);
      if (expected > 0) co_await trim(limit - expected, window.keys());
      co_await prepare(wave, true, window.keys());
    }
    for (const std::string& config : wave) {
      if (ready_.contains(config)) window.add(ready_.at(config).environment);
    }
    window_keys_ = window.keys();
    expected_size_ = window.expected_size();
  }
  co_return std::nullopt;
}

Async<> RunEnvironments::provide(std::string config) {
  // One that is merely in doubt is seen to alone. Otherwise a job that damages a shared package every
  // time would have all the others rebuilt every time.
  const Strings just_this{config};
  if (failed_.contains(config)) co_return fail_config(config, "it did not build before");
  if (ready_.contains(config)) co_return co_await prepare(just_this, true, window_keys_);
  Strings upcoming = context_.store.tasks.upcoming_configs(context_.run.id);
  std::stable_partition(upcoming.begin(), upcoming.end(),
                        [&](const std::string& name) { return name == config; });
  // Every block needs the baseline, so it must not be evicted for one of the others.
  if (revisits_configs(context_.spec)) {
    std::stable_partition(upcoming.begin(), upcoming.end(),
                          [&](const std::string& name) { return name == context_.spec.baseline; });
  }
  co_await build_ahead(upcoming);
}

Async<> RunEnvironments::provide_together(Strings configs) {
  Strings keep;
  Strings wave;
  for (const std::string& config : configs) {
    if (failed_.contains(config)) {
      fail_config(config, "it did not build before");
    } else if (const ReadyEnvironment* ready = find(config)) {
      keep.push_back(ready->environment.key);
    } else if (wave.size() < parallel_builds() && !is_listed(wave, config)) {
      wave.push_back(config);
    }
  }
  co_await prepare(wave, true, keep);
}

Async<> RunEnvironments::finish() {
  if (is_over_limit_) co_await trim(context_.host.settings().env_cache, Strings());
}

}  // namespace sweepd
