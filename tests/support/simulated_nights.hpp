#pragma once

#include <map>

#include "results/stats/levels.hpp"
#include "tests/support/simulated_sweep.hpp"
#include "tests/support/simulation.hpp"

namespace sweepd {

/// One launch a night, with 1% noise.
struct NightsModel {
  double slow = 0;           ///< The chance of an outlier.
  double least_slow = 0.25;  ///< Their sizes are spread evenly between these two.
  double most_slow = 0.25;
  bool is_slow_together = false;
  std::size_t benchmarks = 200;
};

/// A sweep's nights, judged as the daemon judges them. Nobody acknowledges an alert.
class SimulatedNights {
 public:
  SimulatedNights(const NightsModel& model, std::uint64_t seed)
      : truths(model.benchmarks, 1), model_(model), noise_(seed), all_(model.benchmarks) {}

  /// Returns the benchmarks that are alerted anew, by their first night.
  std::map<std::size_t, std::vector<std::size_t>> pass_night() {
    const std::vector<double> values = launch();
    for (std::size_t at = 0; at < all_.size(); ++at) all_[at].costs.push_back(std::log(values[at]));
    const std::size_t night = all_.front().costs.size() - 1;
    const std::size_t skipped = night - std::min(night, Levels::kNights - 1);
    const Levels levels(latest(skipped), 0.01);
    std::map<std::size_t, std::vector<std::size_t>> alerted;
    for (std::size_t at = 0; at < all_.size(); ++at) {
      bool has_recovered = false;
      for (std::size_t number = 0; number < all_[at].episodes.size(); ++number) {
        const LevelStep& step = steps_[{at, number}];
        if (all_[at].episodes[number].end || !levels.has_recovered(at, step.level, step.size)) continue;
        all_[at].episodes[number].end = night;
        has_recovered = true;
      }
      const auto step = has_recovered ? std::nullopt : levels.step_in(at);
      if (!step) continue;
      steps_[{at, all_[at].episodes.size()}] = *step;
      all_[at].episodes.push_back({step->onsets.front() + skipped});
      alerted[all_[at].episodes.back().first].push_back(at);
    }
    return alerted;
  }

  /// Whether `follow_up: [confirm]` would confirm an alert of that many benchmarks that have not changed.
  bool confirms_by_luck(std::size_t benchmarks) {
    const SimulatedSweep sweep({.least = 4, .most = 16, .benchmarks = benchmarks}, noise_.below(1000),
                               [&](std::size_t /*config*/, int /*round*/) { return launch(); });
    return std::any_of(sweep.rows.begin(), sweep.rows.end(),
                       [](const Comparison& row) { return row.verdict == Verdict::kRegressed; });
  }

  std::vector<double> truths;

 private:
  std::vector<double> launch() {
    const auto slowdown = [&] {
      return noise_.chance(model_.slow)
                 ? 1 + model_.least_slow + noise_.uniform() * (model_.most_slow - model_.least_slow)
                 : 1;
    };
    const double shared = slowdown();
    std::vector<double> values = truths;
    for (double& value : values)
      value *= noise_.factor(0.01) * (model_.is_slow_together ? shared : slowdown());
    return values;
  }

  [[nodiscard]] std::vector<Course> latest(std::size_t skipped) const {
    std::vector<Course> courses;
    const auto shifted = [&](std::size_t night) { return night - std::min(night, skipped); };
    for (const Course& whole : all_) {
      Course& course = courses.emplace_back(
          Course{{whole.costs.begin() + static_cast<std::ptrdiff_t>(skipped), whole.costs.end()}});
      for (const Episode& episode : whole.episodes)
        course.episodes.push_back(
            {shifted(episode.first), episode.end ? std::optional(shifted(*episode.end)) : std::nullopt});
    }
    return courses;
  }

  NightsModel model_;
  Noise noise_;
  std::vector<Course> all_;
  std::map<std::pair<std::size_t, std::size_t>, LevelStep> steps_;
};

}  // namespace sweepd
