#pragma once

#include <map>

#include "results/trend/line_judge.hpp"
#include "results/trend/step_detector.hpp"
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

/// A sweep's nights, judged by the daemon's own judge. Nobody acknowledges an alert.
class SimulatedNights {
 public:
  SimulatedNights(const NightsModel& model, std::uint64_t seed)
      : truths(model.benchmarks, 1), model_(model), noise_(seed), series_(model.benchmarks) {
    for (std::size_t at = 0; at < series_.size(); ++at) series_[at].benchmark = std::to_string(at);
  }

  /// Nights count from 0, and each one's run has its number as its id.
  struct News {
    std::size_t first_night = 0;
    std::vector<std::size_t> benchmarks;
    bool is_new_alert = false;  ///< If not, they have joined an open one.
  };

  /// Returns the benchmarks that are alerted anew.
  std::vector<News> pass_night() {
    const auto tonight = static_cast<std::int64_t>(nights_passed_++);
    ConfigFigures figures{.places = {0}};
    for (const double value : launch())
      figures.figures.push_back({figures.figures.size(), value, -1, &no_text_, &no_text_});
    nights_.push_back({{"default", std::move(figures)}});
    keep_last(nights_, StepDetector::kNights);
    Line line{
        .nights = nights_, .min_effect = 0.01, .has_one_config = [](std::int64_t /*run*/) { return true; }};
    for (std::int64_t run = tonight + 1 - std::ssize(nights_); run <= tonight; ++run)
      line.runs.push_back(run);
    std::vector<News> news;
    for (const Alert& judged : judge_last_night(line, series_, alerts_)) {
      News one{static_cast<std::size_t>(judged.first_run), new_benchmarks_in(judged), judged.id == 0};
      if (one.is_new_alert) {
        alerts_.push_back(judged);
        alerts_.back().id = std::ssize(alerts_);
      } else {
        update_alert(stored(judged), judged, tonight);
      }
      if (!one.benchmarks.empty()) news.push_back(std::move(one));
    }
    return news;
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

  Alert& stored(const Alert& judged) { return alerts_.at(static_cast<std::size_t>(judged.id - 1)); }

  std::vector<std::size_t> new_benchmarks_in(const Alert& judged) {
    std::vector<std::size_t> benchmarks;
    for (const AlertedSeries& one : judged.series) {
      if (judged.id == 0 ||
          std::ranges::count(stored(judged).series, one.benchmark, &AlertedSeries::benchmark) == 0)
        benchmarks.push_back(std::stoul(one.benchmark));
    }
    return benchmarks;
  }

  NightsModel model_;
  Noise noise_;
  std::vector<Series> series_;
  std::string no_text_;
  std::size_t nights_passed_ = 0;
  std::vector<RunFigures> nights_;
  std::vector<Alert> alerts_;
};

}  // namespace sweepd
