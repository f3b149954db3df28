#pragma once

#include <algorithm>
#include <functional>

#include <cmath>
#include "results/stats/next_rounds.hpp"

namespace sweepd {

/// A sweep of made-up launches, run by the product's own planner.
class SimulatedSweep {
 public:
  struct Shape {
    int least = 4;
    int most = 20;                 ///< 0 for a fixed number of rounds.
    std::size_t benchmarks = 100;  ///< In all, dealt out to the jobs.
    std::size_t configs = 2;
    std::size_t jobs = 1;
    bool spans_nodes = false;
    double min_effect = 0.01;
    double max_loss = 0.1;
    const char* unit = "s";
    Better better = Better::kLower;
  };
  /// Gives a task's values, one for each benchmark of the sweep. The baseline is config 0. NaN is a failure.
  using Launcher = std::function<std::vector<double>(std::size_t config, int round)>;
  SimulatedSweep(const Shape& shape, std::uint64_t seed, const Launcher& launcher)
      : series(shape.benchmarks),
        rules{shape.min_effect, shape.least, shape.most, true, shape.max_loss},
        samples_(shape.configs) {
    RunSpec spec;
    spec.repeat = shape.least;
    spec.repeat_max = shape.most;
    spec.baseline = std::to_string(0);
    spec.seed = seed;
    for (std::size_t job = 0; job < shape.jobs; ++job)
      spec.jobs.push_back({.name = std::to_string(job), .cells = {Cell()}});
    for (std::size_t at = 0; at < series.size(); ++at)
      series[at] = {{.job = std::to_string(at % shape.jobs), .benchmark = std::to_string(at)},
                    "{}",
                    shape.unit,
                    shape.better,
                    at % shape.jobs};
    for (std::size_t config = 0; config < shape.configs; ++config) {
      spec.configs.push_back({.name = std::to_string(config)});
      samples_[config].launches.resize(series.size());
      if (config > 0)
        matchups.push_back({std::to_string(config), samples_.data(), &samples_[config], shape.spans_nodes});
    }
    for (PlanProgress progress; launches == 0 || !progress.unsettled.empty(); progress = look()) {
      progress.tasks_planned = launches;
      for (const PlannedTask& task : plan_next_batch(spec, progress)) run(task, launcher);
    }
  }
  SimulatedSweep(const SimulatedSweep&) = delete;
  SimulatedSweep& operator=(const SimulatedSweep&) = delete;

  static bool is_alarm(const Comparison& row) {
    return row.verdict != Verdict::kUnchanged && row.verdict != Verdict::kInconclusive;
  }
  [[nodiscard]] bool has_alarm() const {
    return std::any_of(rows.begin(), rows.end(), is_alarm) ||
           std::any_of(summaries.begin(), summaries.end(), is_alarm);
  }

  std::vector<Series> series;
  std::vector<Matchup> matchups;
  ComparisonRules rules;
  std::vector<Comparison> rows;
  std::vector<Summary> summaries;
  GateState gate = GateState::kUndecided;
  int rounds = 0;
  std::size_t launches = 0;

 private:
  /// Judges the launches so far, and says what is to run next.
  PlanProgress look() {
    const Comparisons found = compare_configs(series, matchups, rules);
    rows = found.rows;
    summaries = found.summaries;
    gate = found.state();
    return progress_after(rounds, found, series, matchups);
  }

  void run(const PlannedTask& task, const Launcher& launcher) {
    const std::size_t config = std::stoul(task.config);
    const std::size_t place = std::stoul(task.job);
    const std::vector<double> values = launcher(config, task.round);
    ConfigSamples& side = samples_[config];
    for (std::size_t at = 0; at < series.size(); ++at) {
      if (series[at].place == place && !std::isnan(values[at]))
        side.launches[at].push_back({1, task.round, values[at]});
    }
    rounds = side.rounds = side.concluded[place] = side.last_rounds[place] = task.round;
    ++launches;
  }

  std::vector<ConfigSamples> samples_;
};

}  // namespace sweepd
