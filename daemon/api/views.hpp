#pragma once

// A run as clients see it.

#include <functional>
#include <optional>

#include "daemon/protocol/hold.hpp"
#include "daemon/protocol/message.hpp"
#include "sweeps/spec/ci.hpp"
#include "sweeps/spec/recipe.hpp"
#include "sweeps/spec/series_rules.hpp"
#include "sweeps/spec/spec.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {

struct RunSummary {
  std::int64_t id = 0;
  std::string sweep;
  std::string label;
  RunState state = RunState::kQueued;
  Text reason;
  std::string user;
  std::string submitted_at;
  Text started_at;
  Text ended_at;
  std::optional<Seconds> elapsed;
  std::size_t tasks_total = 0;
  std::size_t tasks_done = 0;
  Text published;
  Priority priority = Priority::kNormal;
  SWEEPD_FIELDS(id, sweep, label, state, reason, user, submitted_at, started_at, ended_at, elapsed,
                tasks_total, tasks_done, published, priority);
};

struct VerdictCount {
  std::size_t settled = 0;
  std::size_t total = 0;
  SWEEPD_FIELDS(settled, total);
};

/// Of the cells of a run's races.
struct ContenderCount {
  std::size_t left = 0;
  std::size_t total = 0;
  SWEEPD_FIELDS(left, total);
};

/// What the daemon is doing for a run just now.
struct Progress : RunSummary {
  Text held;
  Omitted<HoldKind> held_kind;
  Text activity;
  Omitted<std::int64_t> step;
  std::optional<Seconds> time_left;
  Omitted<VerdictCount> verdicts;  ///< Where rounds may yet be added.
  Omitted<Seconds> most_time_left;
  Omitted<Seconds> starts_in;  ///< An estimate, where there is something to go by.
  Omitted<ContenderCount> contenders;
  SWEEPD_FIELDS_AFTER(RunSummary, contenders, held, held_kind, activity, step, time_left, verdicts,
                      most_time_left, starts_in);
};

struct JobCell {
  std::string config;
  std::string job;
  std::string cell;
  Json matrix = Json::object();
  SWEEPD_FIELDS(config, job, cell, matrix);

  /// "bench[suite=models]"
  [[nodiscard]] std::string shown_job() const { return job + (cell.empty() ? "" : "[" + cell + "]"); }
};

struct PlannedView : JobCell {
  int shard = 1;
  int round = 1;
  int block = 1;
  SWEEPD_FIELDS_AFTER(JobCell, shard, round, block);
};

/// How a task, or one attempt at it, ended.
struct OutcomeView : PlannedView {
  TaskState state = TaskState::kQueued;
  std::optional<int> exit_code;
  std::optional<int> signal;
  Text reason;
  std::optional<double> wall_time;
  std::optional<Bytes> max_rss;
  Strings warnings;
  Text node;
  Strings gpus;
  std::optional<double> busy_slots;
  std::optional<std::int64_t> environment;
  Text output;
  SWEEPD_FIELDS_AFTER(PlannedView, state, exit_code, signal, reason, wall_time, max_rss, warnings, node, gpus,
                      busy_slots, environment, output);
};

struct TaskView : OutcomeView {
  int attempts = 0;
  int disturbed_attempts = 0;
  SWEEPD_FIELDS_AFTER(OutcomeView, attempts, disturbed_attempts);
};

/// As it is stored with a run.
struct EnvironmentFacts {
  std::string python;
  std::string python_version;
  StringMap packages;
  Backend backend = Backend::kNone;
  std::optional<Installer> installer;
  Text installer_version;
  Text commit;
  StringMap companions;
  Text image;  ///< Its digest.
  SWEEPD_FIELDS(python, python_version, packages, backend, installer, installer_version, commit, companions,
                image);
};

struct EnvironmentView : EnvironmentFacts {
  std::int64_t id = 0;
  std::string config;
  std::string key;
  Seconds setup_time{0};
  SWEEPD_FIELDS_AFTER(EnvironmentFacts, id, config, key, setup_time);
};

struct RunOverview : RunSummary {
  std::string directory;
  std::string baseline;
  Strings warnings;
  Text held;
  StringMap host;
  std::optional<CiInfo> ci;
  Strings configs;
  std::map<std::string, std::int64_t> task_states;
  std::vector<EnvironmentView> environments;
  std::map<std::string, StringMap> settings;  ///< By config: its variables and its project.
  Sections sections;
  SWEEPD_FIELDS_AFTER(RunSummary, directory, baseline, warnings, held, host, ci, configs, task_states,
                      environments, settings, sections);

  [[nodiscard]] std::size_t count_tasks_in(TaskState wanted) const {
    const auto found = task_states.find(std::string(name_of(wanted)));
    return found == task_states.end() ? 0 : static_cast<std::size_t>(found->second);
  }
};

struct RunView : RunOverview {
  std::vector<TaskView> tasks;
  /// For this caller, now; the warnings are for anyone, later.
  Omitted<Strings> notices;
  SWEEPD_FIELDS_AFTER(RunOverview, tasks, notices);

  /// In the daemon, for a large run: gives the rest of the tasks, a page at a time.
  std::function<std::vector<TaskView>()> more_tasks;
};

/// What a run has found, if it is a search and not a comparison of its configs.
struct RunFindings {  // NOLINT(bugprone-exception-escape): as any holder of a Json.
  bool is_final = false;
  bool needs_attention = false;
  std::string title;
  std::string answer;  ///< A sentence.
  std::string markdown;
  Json result;
  SWEEPD_FIELDS(is_final, needs_attention, title, answer, markdown, result);
};

/// Whether a metric's direction is known.
enum class Knowledge { kKnown, kUnknown };
constexpr auto names_of(Knowledge /*tag*/) { return std::array{"known", "unknown"}; }
inline Knowledge knowledge_of(Better better) {
  return better == Better::kUnknown ? Knowledge::kUnknown : Knowledge::kKnown;
}

struct MeasurementView : PlannedView {
  std::string benchmark;
  std::string variant;
  std::string metric;
  double value = 0;
  std::string unit;
  Better better = Better::kLower;
  Knowledge direction = Knowledge::kKnown;
  bool main = true;
  bool partial = false;
  bool disturbed = false;
  std::int64_t attempt = 0;
  std::string node;
  Text gpu;
  SWEEPD_FIELDS_AFTER(PlannedView, benchmark, variant, metric, value, unit, better, direction, main, partial,
                      disturbed, attempt, node, gpu);
};

/// "gemm [batch 8]"
inline std::string with_variant(const std::string& benchmark, const std::string& variant) {
  return benchmark + (variant.empty() ? "" : " [" + variant + "]");
}

/// What `check` prints.
struct PlanView {
  struct ConfigView {
    std::string name;
    Text file;
    Backend backend = Backend::kNone;
    Strings requirements;
    Text ref;
    Text python;
    StringMap settings;
    SWEEPD_FIELDS(name, file, backend, requirements, ref, python, settings);
  };
  struct JobView {
    std::string name;
    std::string run;
    std::optional<Seconds> timeout;
    std::size_t cells = 0;
    Text service;
    Strings shared_over;  ///< The matrix keys whose values share one service.
    std::vector<ExtractRule> extract;
    Strings reject;
    std::vector<MetricRule> metrics;
    SettingChoices settings;
    std::vector<Target> targets;
    std::optional<CapacitySpec> capacity;
    std::optional<RaceSpec> best;
    std::size_t expected_launches = 0;  ///< Over all configs.
    std::size_t most_launches = 0;
    SWEEPD_FIELDS(name, run, timeout, cells, service, shared_over, extract, reject, metrics, settings,
                  targets, capacity, best, expected_launches, most_launches);
  };

  std::string sweep;
  std::string directory;
  std::string baseline;
  int repeat = 1;
  int repeat_max = 1;
  Order order = Order::kInterleaved;
  std::string executor;
  Seconds timeout{0};
  Strings warnings;
  std::vector<ConfigView> configs;
  std::vector<JobView> jobs;
  std::vector<PlannedView> tasks;
  SWEEPD_FIELDS(sweep, directory, baseline, repeat, repeat_max, order, executor, timeout, warnings, configs,
                jobs, tasks);

  std::function<std::vector<PlannedView>()> more_tasks;
};

}  // namespace sweepd
