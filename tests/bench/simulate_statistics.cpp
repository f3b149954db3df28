// Sweeps through sweepd's own planner and verdicts, beside the method of sweepd 0.1, which had only ranks.
// The timings are made up; or with `-`, they are real launches on stdin, one a line, dealt out at random.

#include <cstdio>
#include <iostream>
#include <iterator>
#include <numeric>
#include <sstream>

#include "results/trend/step_detector.hpp"
#include "tests/support/simulated_sweep.hpp"
#include "tests/support/simulation.hpp"

namespace sweepd {
namespace {

Verdict verdict_by_ranks(const Shift& shift, double least) {
  const auto [low, high] = shift.interval.value_or(Interval{-HUGE_VAL, HUGE_VAL});
  if (low > 0 && shift.estimate >= least) return Verdict::kRegressed;
  if (high < 0 && shift.estimate <= -least) return Verdict::kImproved;
  return low >= -least && high <= least ? Verdict::kUnchanged : Verdict::kInconclusive;
}

constexpr int kSweeps = 1000;
constexpr std::size_t kBenchmarks = 100;

/// Bonferroni's rule over rank intervals. Early looks share 60% of the risk, and a config stops as a whole.
PlanProgress look_by_ranks(SimulatedSweep& sweep, int rounds) {
  const ComparisonRules& rules = sweep.rules;
  const double whole = kErrorRate / static_cast<double>(sweep.series.size() * sweep.matchups.size());
  std::vector<int> early;
  for (int first = rules.least_rounds; first < rules.most_rounds; ++first, early.clear()) {
    for (int at = first; at < rules.most_rounds; at += (at + 4) / 5) early.push_back(at);
    if (first >= fewest_launches(0.6 * whole / static_cast<double>(early.size()))) break;
  }
  const auto next = std::upper_bound(early.begin(), early.end(), rounds);
  PlanProgress progress{.rounds_done = rounds, .next_look = next == early.end() ? rules.most_rounds : *next};
  const double least = std::log1p(rules.min_effect);
  ShiftEstimator estimator;
  sweep.rows.clear();
  for (const Matchup& matchup : sweep.matchups) {
    const int own = matchup.candidate->rounds;
    const double risk = early.empty()             ? whole
                        : own < rules.most_rounds ? 0.6 * whole / static_cast<double>(early.size())
                                                  : 0.4 * whole;
    bool is_open = false;
    for (std::size_t at = 0; at < sweep.series.size(); ++at) {
      const Shift shift = *shift_between(estimator, matchup,
                                         logarithms(comparable_launches(matchup, at, sweep.series[at], true)),
                                         logarithms(matchup.candidate->of(at)), true, risk);
      sweep.rows.push_back({.series = at, .verdict = verdict_by_ranks(shift, least)});
      is_open |= sweep.rows.back().verdict == Verdict::kInconclusive;
    }
    if (!is_open || own < rounds || rounds >= rules.most_rounds) continue;
    for (const Series& series : sweep.series)
      progress.unsettled[matchup.config].by_job[series.job].insert("");
  }
  return progress;
}

struct Model {
  const char* name;
  SimulatedSweep::Shape shape;
  double spread = 0.02;
  double slow = 0;
  double drift = 0;      ///< With each launch.
  double shared = 0;     ///< By all benchmarks of a launch.
  double mode = 0;       ///< The distance of a second, equally likely mode.
  double unequal = 1;    ///< The noisiest benchmark over the quietest.
  double loss = 0;       ///< Of the first benchmark.
  double wide_loss = 0;  ///< Of all.
};

SimulatedSweep::Launcher made_up(const Model& model, std::uint64_t seed) {
  return [model, noise = Noise(seed), number = 0](std::size_t config, int /*round*/) mutable {
    const double luck = noise.factor(model.shared) * std::pow(1 + model.drift, number++);
    std::vector<double> values(model.shape.benchmarks, luck * (config == 0 ? 1 : 1 + model.wide_loss));
    for (std::size_t at = 0; at < values.size(); ++at) {
      const double spread = model.spread * std::pow(model.unequal, static_cast<double>(at) /
                                                                       static_cast<double>(values.size()));
      values[at] *= noise.factor(spread, model.slow) * (noise.chance(0.5) ? 1 + model.mode : 1);
    }
    if (config != 0) values[0] *= 1 + model.loss;
    return values;
  };
}

void simulate(const Model& model, const std::function<SimulatedSweep::Launcher(std::uint64_t)>& launcher) {
  for (const bool is_peer : {false, true}) {
    std::map<std::string, double> totals;
    for (std::uint64_t seed = 1; seed <= kSweeps; ++seed) {
      const SimulatedSweep sweep(model.shape, seed, launcher(seed),
                                 is_peer ? look_by_ranks : SimulatedSweep::look);
      const auto percent_if_any = [](const auto& rows, const auto& test) {
        return std::any_of(rows.begin(), rows.end(), test) ? 100 : 0;
      };
      totals["alarms"] += sweep.has_alarm() ? 100 : 0;
      totals["found"] += percent_if_any(sweep.rows, [](const Comparison& row) {
        return row.series == 0 && row.verdict == Verdict::kRegressed;
      });
      totals["summary"] += percent_if_any(
          sweep.summaries, [](const Comparison& row) { return row.verdict == Verdict::kRegressed; });
      totals["settled"] += 100 - percent_if_any(sweep.rows, [](const Comparison& row) {
                             return row.verdict == Verdict::kInconclusive;
                           });
      totals["rounds"] += sweep.rounds;
      totals["launches"] += static_cast<double>(sweep.launches);
    }
    std::printf(R"({"model": "%s", "method": "%s")", model.name, is_peer ? "ranks" : "sweepd");
    for (const auto& [name, total] : totals) std::printf(R"(, "%s": %g)", name.c_str(), total / kSweeps);
    std::puts("}");
    std::fflush(stdout);
  }
}

void replay(std::istream& lines) {
  std::vector<std::vector<double>> launches;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    launches.emplace_back(std::istream_iterator<double>(words), std::istream_iterator<double>());
  }
  const auto dealer = [&](std::uint64_t seed) -> SimulatedSweep::Launcher {
    return [left = launches, noise = Noise(seed)](std::size_t /*config*/, int /*round*/) mutable {
      std::swap(left.at(noise.below(left.size())), left.back());
      std::vector<double> values = std::move(left.back());
      left.pop_back();
      return values;
    };
  };
  const std::size_t benchmarks = launches.at(0).size();
  simulate({"identical, in halves", {static_cast<int>(launches.size() / 2), 0, benchmarks}}, dealer);
  simulate({"identical, 4 rounds", {4, 0, benchmarks}}, dealer);
  simulate({"identical, 4 to 30 rounds", {4, 30, benchmarks}}, dealer);
}

/// 30 runs of each benchmark with 1% noise; the first steps by 4% halfway.
void simulate_history(const char* name, double slow) {
  int alarms = 0;
  int found = 0;
  for (int seed = 1; seed <= kSweeps; ++seed) {
    Noise noise(static_cast<std::uint64_t>(seed));
    bool has_alarm = false;
    std::vector<TimeSeries> series(kBenchmarks);
    for (std::size_t benchmark = 0; benchmark < kBenchmarks; ++benchmark) {
      std::vector<double>& costs = series[benchmark].costs;
      for (std::size_t run = 0; run < 30; ++run)
        costs.push_back(std::log(noise.factor(0.01, slow) * (benchmark == 0 && run >= 15 ? 1.04 : 1)));
      costs.push_back(NAN);
    }
    const StepDetector detector(std::move(series), 0.01);
    for (std::size_t benchmark = 0; benchmark < kBenchmarks; ++benchmark) {
      const bool has_change = !detector.lasting_steps(benchmark).empty();
      found += benchmark == 0 && has_change ? 1 : 0;
      has_alarm |= benchmark > 0 && has_change;
    }
    alarms += has_alarm ? 1 : 0;
  }
  std::printf(R"({"model": "%s", "alarms": %g, "found": %g})"
              "\n",
              name, 100.0 * alarms / kSweeps, 100.0 * found / kSweeps);
}

std::vector<Model> all_models() {
  return {{.name = "identical, normal noise"},
          {.name = "identical, outliers", .slow = 0.05},
          {.name = "identical, two modes", .spread = 0.001, .mode = 0.05},
          {.name = "identical, drift", .drift = 0.001},
          {.name = "identical, shared noise", .spread = 0.005, .shared = 0.02},
          {.name = "identical, unequal noise", .spread = 0.001, .unequal = 30},
          {.name = "identical, 5 configs", .shape = {.configs = 5}},
          {.name = "identical, 10 jobs", .shape = {.jobs = 10}},
          {.name = "identical, 2,000 benchmarks", .shape = {.benchmarks = 2000}},
          {.name = "identical, 4 to 7 rounds", .shape = {.most = 7}, .slow = 0.05},
          {.name = "identical, pairs only", .shape = {.spans_nodes = true}, .slow = 0.05},
          {.name = "identical, 1 benchmark", .shape = {.benchmarks = 1}, .spread = 0.05},
          {.name = "plain loss", .shape = {.most = 0}, .spread = 0.003, .loss = 0.05},
          {.name = "plain loss, 2,000 benchmarks",
           .shape = {.most = 0, .benchmarks = 2000},
           .spread = 0.003,
           .loss = 0.05},
          {.name = "quiet", .spread = 0.002, .loss = 0.2},
          {.name = "noisy loss", .slow = 0.05, .loss = 0.05},
          {.name = "noisy loss, 1 benchmark", .shape = {.benchmarks = 1}, .slow = 0.05, .loss = 0.05},
          {.name = "wide loss", .shape = {.least = 5, .most = 0}, .spread = 0.01, .wide_loss = 0.015}};
}

}  // namespace
}  // namespace sweepd

// An argument chooses the models whose names begin with it.
int main(int count, char** arguments) try {
  const std::string wanted = count > 1 ? arguments[1] : "";
  if (wanted == "-") sweepd::replay(std::cin);
  for (const sweepd::Model& model : sweepd::all_models()) {
    if (std::string(model.name).starts_with(wanted))
      sweepd::simulate(model, [&](std::uint64_t seed) { return sweepd::made_up(model, seed); });
  }
  if (!std::string("history").starts_with(wanted)) return 0;
  sweepd::simulate_history("history", 0);
  sweepd::simulate_history("history, slow values", 0.05);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
