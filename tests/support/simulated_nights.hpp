#pragma once

#include "daemon/alerts/findings.hpp"
#include "results/trend/line_judge.hpp"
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
  bool can_confirm = false;  ///< As when each night has a new commit.
};

/// A sweep's nights, with the daemon's own judge, planner and findings. Nobody acknowledges an alert.
class SimulatedNights {
 public:
  SimulatedNights(const NightsModel& model, std::uint64_t seed)
      : truths(model.benchmarks, 1), model_(model), noise_(seed), series_(model.benchmarks) {
    for (std::size_t at = 0; at < series_.size(); ++at) series_[at].benchmark = std::to_string(at);
  }

  /// Nights count from 0, and each one's run has its number as its id.
  void pass_night() { pass_night(launch(truths)); }

  /// With these values in place of a launch. NaN is none.
  void pass_night(const std::vector<double>& values) {
    const auto tonight = std::ssize(past_truths_);
    past_truths_.push_back(truths);
    ConfigFigures figures{.places = {{0, 1}}};
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (!std::isnan(values[at])) figures.figures.push_back({at, values[at], -1, &no_text_, &no_text_});
    }
    nights_.push_back({{"default", std::move(figures)}});
    keep_last(nights_, kNightsOfUse + 1);
    Line line{.nights = nights_,
              .min_effect = 0.01,
              .max_loss = 0.1,
              .benchmarks_may_differ = true,
              .has_one_config = [](std::int64_t /*run*/) { return true; }};
    for (std::int64_t run = tonight + 1 - std::ssize(nights_); run <= tonight; ++run)
      line.runs.push_back(run);
    for (Alert& judged : judge_last_night(line, series_, records_)) {
      if (judged.id != 0) {
        update_alert(records_.at(static_cast<std::size_t>(judged.id - 1)), judged, tonight);
      } else if (model_.can_confirm) {
        confirm(judged);
      } else if (judged.has_lasted) {
        leave_unconfirmed(judged, "");
        store(judged);
      }
    }
  }

  /// Those that people have been told of.
  [[nodiscard]] std::vector<Alert> alerts() const {
    std::vector<Alert> told = records_;
    std::erase_if(told, [](const Alert& alert) { return alert.is_suspicion(); });
    return told;
  }

  [[nodiscard]] bool is_alerted(std::size_t benchmark) const {
    return std::ranges::any_of(records_, [&](const Alert& alert) {
      return is_open(alert.state) &&
             std::ranges::count(alert.series, std::to_string(benchmark), &AlertedSeries::benchmark) > 0;
    });
  }

  std::vector<double> truths;
  std::size_t confirming_launches = 0;

 private:
  std::vector<double> launch(std::vector<double> values) {
    const auto slowdown = [&] {
      return noise_.chance(model_.slow)
                 ? 1 + model_.least_slow + noise_.uniform() * (model_.most_slow - model_.least_slow)
                 : 1;
    };
    const double shared = slowdown();
    for (double& value : values)
      value *= noise_.factor(0.01) * (model_.is_slow_together ? shared : slowdown());
    return values;
  }

  void store(Alert alert) {
    alert.id = std::ssize(records_) + 1;
    records_.push_back(std::move(alert));
  }

  void confirm(Alert& suspicion) {
    const Experiment experiment = confirming_experiment(suspicion, {});
    const SimulatedSweep::Shape shape{.least = experiment.repeat,
                                      .most = experiment.repeat_max,
                                      .benchmarks = suspicion.series.size(),
                                      .min_effect = experiment.min_effect,
                                      .max_loss = experiment.max_loss.value_or(0)};
    const SimulatedSweep sweep(shape, noise_.below(1000), [&](std::size_t config, int /*round*/) {
      const auto night =
          static_cast<std::size_t>(config == 0 ? suspicion.last_good_run : suspicion.raised_by);
      std::vector<double> values;
      values.reserve(suspicion.series.size());
      for (const AlertedSeries& one : suspicion.series)
        values.push_back(past_truths_[night][std::stoul(one.benchmark)]);
      return launch(values);
    });
    confirming_launches += sweep.launches;
    ComparisonView view;
    for (const Comparison& row : sweep.rows) {
      ComparisonRow& shown = view.comparisons.emplace_back();
      shown.benchmark = suspicion.series[row.series].benchmark;
      shown.verdict = row.verdict;
      shown.ratio = std::exp(row.harm);
      shown.baseline_value = row.baseline_value;
      shown.value = row.value;
      shown.possible_loss = row.possible_loss;
    }
    std::vector<Alert> others = take_confirmation(suspicion, view);
    others.insert(others.begin(), suspicion);
    for (Alert& part : others) {
      if (part.state == AlertState::kSuspected) {
        confirm(part);
      } else {
        store(part);
      }
    }
  }

  NightsModel model_;
  Noise noise_;
  std::vector<Series> series_;
  std::string no_text_;
  std::vector<std::vector<double>> past_truths_;
  std::vector<RunFigures> nights_;
  std::vector<Alert> records_;
};

}  // namespace sweepd
