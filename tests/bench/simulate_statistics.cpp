// Sweeps through sweepd's own planner, verdicts and gate. The timings are made up; or with `-`, they are real
// launches on stdin, one a line, dealt out at random.

#include <cmath>
#include <cstdio>
#include <iostream>
#include <iterator>
#include <sstream>

#include "base/format.hpp"
#include "results/trend/course.hpp"
#include "tests/support/simulated_sweep.hpp"
#include "tests/support/simulation.hpp"

namespace sweepd {
namespace {

constexpr int kSweeps = 1000;
constexpr std::size_t kBenchmarks = 100;

struct Model {
  std::string name;
  SimulatedSweep::Shape shape;
  double spread = 0.02;
  double slow = 0;
  double drift = 0;      ///< With each launch.
  double shared = 0;     ///< By all benchmarks of a launch.
  double mode = 0;       ///< The distance of a second, equally likely mode.
  double unequal = 1;    ///< The noisiest benchmark, which is the first, over the quietest.
  double loss = 0;       ///< Of the first benchmark.
  double wide_loss = 0;  ///< Of all.
  double stalls = 0;    ///< The share of the candidate's launches in which the first benchmark is 50% slower.
  double ticks = 0;     ///< That a timer counts in the usual reading. 0 for a perfect timer.
  double failures = 0;  ///< The share of all values that are not given.
};

/// Made-up launches.
class Launches {
 public:
  Launches(Model model, std::uint64_t seed)
      : model_(std::move(model)), noise_(seed), phase_(noise_.uniform()) {}

  std::vector<double> next(std::size_t config) {
    const double luck = noise_.factor(model_.shared) * std::pow(1 + model_.drift, number_++);
    std::vector<double> values(model_.shape.benchmarks, luck * (config == 0 ? 1 : 1 + model_.wide_loss));
    for (std::size_t at = 0; at < values.size(); ++at) {
      const double share = static_cast<double>(at) / static_cast<double>(values.size());
      values[at] *= noise_.factor(model_.spread * std::pow(model_.unequal, 1 - share), model_.slow);
      if (noise_.chance(0.5)) values[at] *= 1 + model_.mode;
      if (noise_.chance(model_.failures)) values[at] = NAN;
    }
    if (config == 1) values[0] *= 1 + model_.loss;
    if (config == 1 && noise_.chance(model_.stalls)) {
      values[0] *= 1.5;
      has_stalled = true;
    }
    // The true time lies anywhere within a tick.
    if (model_.ticks > 0) values[0] = std::floor(values[0] * (model_.ticks + phase_)) / 1000;
    return values;
  }

  bool has_stalled = false;

 private:
  Model model_;
  Noise noise_;
  double phase_;
  int number_ = 0;
};

/// Means over sweeps, as percentages or counts.
class Tally {
 public:
  void add(const SimulatedSweep& sweep) {
    const auto count_if = [&](const char* name, bool holds) { totals_[name] += holds ? 100 : 0; };
    const Comparison& first = *std::ranges::find(sweep.rows, 0, &Comparison::series);
    count_if("alarms", sweep.has_alarm());
    count_if("passed", sweep.gate == GateState::kPassed);
    count_if("found", first.verdict == Verdict::kRegressed);
    count_if("unchanged", first.verdict == Verdict::kUnchanged);
    count_if("missing", std::ranges::count(sweep.rows, Verdict::kMissing, &Comparison::verdict) > 0);
    count_if("summary", std::ranges::any_of(sweep.summaries, &Comparison::is_worse));
    count_if("settled", std::ranges::count(sweep.rows, Verdict::kInconclusive, &Comparison::verdict) == 0);
    totals_["rounds"] += sweep.rounds;
    ++sweeps_;
  }

  void print(const std::string& name) const {
    std::printf(R"({"model": "%s", "sweeps": %d)", name.c_str(), sweeps_);
    for (const auto& [key, total] : totals_) std::printf(R"(, "%s": %.1f)", key.c_str(), total / sweeps_);
    std::puts("}");
    std::fflush(stdout);
  }

 private:
  std::map<std::string, double> totals_;
  int sweeps_ = 0;
};

void simulate(const Model& model) {
  Tally tally;
  for (std::uint64_t seed = 1; seed <= kSweeps; ++seed) {
    Launches launches(model, seed);
    const SimulatedSweep sweep(model.shape, seed,
                               [&](std::size_t config, int /*round*/) { return launches.next(config); });
    if (model.stalls == 0 || launches.has_stalled) tally.add(sweep);
  }
  tally.print(model.name);
}

/// The loss goes to one benchmark, which is another in each sweep.
void deal(const std::string& name, const SimulatedSweep::Shape& shape,
          const std::vector<std::vector<double>>& launches, double loss) {
  Tally tally;
  for (std::uint64_t seed = 1; seed <= kSweeps; ++seed) {
    std::vector<std::vector<double>> left = launches;
    Noise noise(seed);
    const auto launcher = [&](std::size_t config, int /*round*/) {
      std::swap(left.at(noise.below(left.size())), left.back());
      std::vector<double> values = std::move(left.back());
      left.pop_back();
      std::swap(values.front(), values[seed % values.size()]);
      if (config == 1) values.front() *= 1 + loss;
      return values;
    };
    tally.add(SimulatedSweep(shape, seed, launcher));
  }
  tally.print(name);
}

void replay(std::istream& lines) {
  std::vector<std::vector<double>> launches;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    launches.emplace_back(std::istream_iterator<double>(words), std::istream_iterator<double>());
  }
  const std::size_t benchmarks = launches.at(0).size();
  const auto half = static_cast<int>(launches.size() / 2);
  for (const auto& [kind, loss] : {std::pair{"identical", 0.0}, {"10% slower", 0.1}}) {
    deal(formatted("{}, in halves", kind), {half, 0, benchmarks}, launches, loss);
    deal(formatted("{}, 4 rounds", kind), {4, 0, benchmarks}, launches, loss);
    deal(formatted("{}, 4 to 20 rounds", kind), {4, std::min(20, half), benchmarks}, launches, loss);
  }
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
    }
    Spikes spikes;
    for (const TimeSeries& one : series) spikes.add(one.costs);
    for (std::size_t benchmark = 0; benchmark < kBenchmarks; ++benchmark) {
      const bool has_change = !Course(series[benchmark], 0.01, spikes).steps().empty();
      found += benchmark == 0 && has_change ? 1 : 0;
      has_alarm |= benchmark > 0 && has_change;
    }
    alarms += has_alarm ? 1 : 0;
  }
  std::printf(R"({"model": "%s", "alarms": %g, "found": %g})"
              "\n",
              name, 100.0 * alarms / kSweeps, 100.0 * found / kSweeps);
}

std::vector<Model> kinds_of_noise() {
  return {{.name = "normal noise"},
          {.name = "outliers", .slow = 0.05},
          {.name = "two modes", .spread = 0.001, .mode = 0.05},
          {.name = "drift", .drift = 0.001},
          {.name = "shared noise", .spread = 0.005, .shared = 0.02},
          {.name = "unequal noise", .spread = 0.001, .unequal = 30},
          {.name = "pairs only", .shape = {.spans_nodes = true}, .slow = 0.05},
          {.name = "8% noise", .spread = 0.08},
          {.name = "20% noise", .spread = 0.2}};
}

std::vector<Model> all_models() {
  std::vector<Model> models{
      {.name = "identical, 5 configs", .shape = {.configs = 5}},
      {.name = "identical, 10 jobs", .shape = {.jobs = 10}},
      {.name = "identical, 2,000 benchmarks", .shape = {.benchmarks = 2000}},
      {.name = "identical, 4 to 7 rounds", .shape = {.most = 7}, .slow = 0.05},
      {.name = "identical, 3% noise", .spread = 0.03},
      {.name = "identical, 1 benchmark, 5% noise", .shape = {.benchmarks = 1}, .spread = 0.05},
      {.name = "identical, 1 benchmark, 50% noise", .shape = {.benchmarks = 1}, .spread = 0.5},
      {.name = "flaky, 1 benchmark", .shape = {.benchmarks = 1}, .failures = 0.3},
      {.name = "flaky, 100 benchmarks", .failures = 0.3},
      {.name = "10% slower, 5 configs", .shape = {.configs = 5}, .loss = 0.1},
      {.name = "10% slower, 10 jobs", .shape = {.jobs = 10}, .loss = 0.1},
      {.name = "10% slower, 4 to 7 rounds", .shape = {.most = 7}, .slow = 0.05, .loss = 0.1},
      {.name = "10% slower, 5% noise, among 1", .shape = {.benchmarks = 1}, .spread = 0.05, .loss = 0.1},
      {.name = "stalls", .shape = {.benchmarks = 1}, .spread = 0.001, .stalls = 0.3},
      {.name = "ticks", .shape = {.benchmarks = 1}, .spread = 0.001, .loss = 0.03, .ticks = 10},
      {.name = "5% slower, 5% noise", .shape = {.benchmarks = 1}, .spread = 0.05, .loss = 0.05},
      {.name = "5% slower, outliers", .shape = {.most = 30}, .slow = 0.05, .loss = 0.05},
      {.name = "quiet", .spread = 0.002, .loss = 0.2},
      {.name = "wide loss", .shape = {.least = 5, .most = 0}, .spread = 0.01, .wide_loss = 0.015}};
  for (const std::size_t benchmarks : {100, 2000}) {
    for (const int most : {0, 20})
      models.push_back(
          {.name = formatted("plain loss, {} rounds, among {}", most == 0 ? "4" : "4 to 20", benchmarks),
           .shape = {.most = most, .benchmarks = benchmarks},
           .spread = 0.003,
           .loss = 0.05});
  }
  for (const Model& noise : kinds_of_noise()) {
    models.push_back(noise);
    models.back().name = "identical, " + noise.name;
    for (const std::size_t benchmarks : {1, 10, 100}) {
      Model& slower = models.emplace_back(noise);
      slower.name = formatted("10% slower, {}, among {}", noise.name, benchmarks);
      slower.shape.benchmarks = benchmarks;
      slower.loss = 0.1;
    }
  }
  return models;
}

}  // namespace
}  // namespace sweepd

// An argument chooses the models whose names hold it.
int main(int count, char** arguments) try {
  const std::string wanted = count > 1 ? arguments[1] : "";
  if (wanted == "-") {
    sweepd::replay(std::cin);
    return 0;
  }
  for (const sweepd::Model& model : sweepd::all_models()) {
    if (model.name.find(wanted) != std::string::npos) sweepd::simulate(model);
  }
  if (!std::string("history").starts_with(wanted)) return 0;
  sweepd::simulate_history("history", 0);
  sweepd::simulate_history("history, slow values", 0.05);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
