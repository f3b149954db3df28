// Sweeps of made-up timings through sweepd's own planner and verdicts, beside TorchBench's 7% rule.

#include <cstdio>

#include "results/stats/change_points.hpp"
#include "results/stats/comparison.hpp"
#include "sweeps/plan/plan.hpp"
#include "tests/support/simulation.hpp"

namespace sweepd {
namespace {

constexpr int kSweeps = 1000;
constexpr std::size_t kBenchmarks = 100;

struct Model {
  const char* name;
  double spread = 0.02;
  double slow = 0.05;
  double drift = 0;   ///< With each launch.
  double shared = 0;  ///< By all benchmarks of a launch.
  double mode = 0;    ///< The distance of a second, equally likely mode.
  double loss = 0;    ///< Of the first benchmark.
};

class SimulatedSweep {
 public:
  SimulatedSweep(const Model& model, std::uint64_t seed) : model_(model), noise_(seed) {
    const RunSpec spec{.configs = {{.name = "a"}, {.name = "b"}},
                       .jobs = {{.cells = {Cell()}}},
                       .repeat = 5,
                       .repeat_max = 30,
                       .baseline = "a",
                       .seed = seed};
    const std::vector<Series> series(kBenchmarks);
    for (PlanProgress progress; progress.tasks_planned == 0 || !progress.unsettled.empty();) {
      for (const PlannedTask& task : plan_next_batch(spec, progress)) launch(task, progress.tasks_planned++);
      const Comparisons comparisons = compare_configs(series, {{"b", &baseline_, &candidate}},
                                                      {spec.min_effect, spec.repeat, spec.repeat_max, true});
      rows = comparisons.rows;
      const auto next = comparisons.looks.next_after(candidate.rounds);
      progress = {.tasks_planned = progress.tasks_planned,
                  .rounds_done = candidate.rounds,
                  .next_look = next.value_or(0)};
      if (next && unsettled_matchups(comparisons, 1)[0]) progress.unsettled["b"] = 1;
    }
  }

  /// On the first round alone, as TorchBench has just one.
  [[nodiscard]] double single_change(std::size_t benchmark) const {
    return candidate.of(benchmark)[0].value / baseline_.of(benchmark)[0].value - 1;
  }

  ConfigSamples candidate;
  std::vector<Comparison> rows;

 private:
  void launch(const PlannedTask& task, std::size_t number) {
    ConfigSamples& samples = task.config == "a" ? baseline_ : candidate;
    samples.launches.resize(kBenchmarks);
    samples.rounds = samples.concluded[0] = task.round;
    const double luck = noise_.factor(model_.shared) * std::pow(1 + model_.drift, number);
    for (std::size_t benchmark = 0; benchmark < kBenchmarks; ++benchmark) {
      double value = luck * noise_.factor(model_.spread, model_.slow);
      value *= 1 + (noise_.chance(0.5) ? model_.mode : 0);
      value *= 1 + (benchmark == 0 && task.config == "b" ? model_.loss : 0);
      samples.launches[benchmark].push_back({1, task.round, value});
    }
  }

  const Model& model_;
  Noise noise_;
  ConfigSamples baseline_;
};

void simulate(const Model& model) {
  int alarms = 0;
  int found = 0;
  int rounds = 0;
  int settled = 0;
  int rule_alarms = 0;
  int rule_found = 0;
  for (int seed = 1; seed <= kSweeps; ++seed) {
    const SimulatedSweep sweep(model, static_cast<std::uint64_t>(seed));
    const auto any = [&](const auto& test) {
      return std::any_of(sweep.rows.begin(), sweep.rows.end(), test) ? 1 : 0;
    };
    const auto is_slower = [&](const Comparison& row) { return row.series == 0 && model.loss > 0; };
    alarms += any([&](const Comparison& row) {
      return !is_slower(row) && row.verdict != Verdict::kUnchanged && row.verdict != Verdict::kInconclusive;
    });
    found += any([&](const Comparison& row) { return is_slower(row) && row.verdict == Verdict::kRegressed; });
    settled += 1 - any([](const Comparison& row) { return row.verdict == Verdict::kInconclusive; });
    rule_alarms += any([&](const Comparison& row) {
      return !is_slower(row) && std::abs(sweep.single_change(row.series)) >= 0.07;
    });
    rule_found += model.loss > 0 && sweep.single_change(0) >= 0.07 ? 1 : 0;
    rounds += sweep.candidate.rounds;
  }
  const double percent = 100.0 / kSweeps;
  std::printf(
      R"({"model": "%s", "alarms": %g, "found": %g, "rounds": %g, "settled": %g, "rule_alarms": %g, "rule_found": %g})"
      "\n",
      model.name, alarms * percent, found * percent, 1.0 * rounds / kSweeps, settled * percent,
      rule_alarms * percent, rule_found * percent);
}

/// 30 runs of each benchmark with 1% noise; the first steps by 4% halfway.
void simulate_history(const char* name, double slow) {
  int alarms = 0;
  int found = 0;
  for (int seed = 1; seed <= kSweeps; ++seed) {
    Noise noise(static_cast<std::uint64_t>(seed));
    bool has_alarm = false;
    std::vector<std::vector<double>> series(kBenchmarks, std::vector<double>(30));
    SpikeCount spikes;
    for (std::size_t benchmark = 0; benchmark < kBenchmarks; ++benchmark) {
      std::vector<double>& values = series[benchmark];
      for (std::size_t run = 0; run < values.size(); ++run)
        values[run] = noise.factor(0.01, slow) * (benchmark == 0 && run >= 15 ? 1.04 : 1);
      spikes.add(values);
    }
    for (std::size_t benchmark = 0; benchmark < kBenchmarks; ++benchmark) {
      const bool has_change = !find_change_points(series[benchmark], 0.01, kErrorRate / kBenchmarks,
                                                  spikes.shortest_level(kErrorRate))
                                   .empty();
      found += benchmark == 0 && has_change ? 1 : 0;
      has_alarm |= benchmark > 0 && has_change;
    }
    alarms += has_alarm ? 1 : 0;
  }
  std::printf(R"({"model": "%s", "alarms": %g, "found": %g})"
              "\n",
              name, 100.0 * alarms / kSweeps, 100.0 * found / kSweeps);
}

}  // namespace
}  // namespace sweepd

int main() try {
  using sweepd::Model;
  for (const Model& model :
       {Model{"identical"}, Model{.name = "identical, drift", .drift = 0.001},
        Model{.name = "identical, shared noise", .shared = 0.02},
        Model{.name = "identical, two modes", .mode = 0.05},
        Model{.name = "identical, two sharp modes", .spread = 0.001, .slow = 0, .mode = 0.05},
        Model{.name = "one 5% slower", .loss = 0.05},
        Model{.name = "quiet, one 20% slower", .spread = 0.002, .slow = 0, .loss = 0.2}})
    sweepd::simulate(model);
  sweepd::simulate_history("history", 0);
  sweepd::simulate_history("history, slow values", 0.05);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
