#pragma once

#include <optional>
#include <vector>

#include "results/trend/outliers.hpp"

namespace sweepd {

/// The nights for which a series was alerted.
struct Episode {
  std::size_t first = 0;
  std::optional<std::size_t> end;  ///< The night of its recovery. Without one, the level has moved.
  bool was_confirmed = false;
};

/// One series, night by night. The detector learns from all nights but the last, which is the one to judge.
struct TimeSeries {
  std::vector<double> costs;  ///< Logarithms, signed so that more is worse. NaN where it has none.
  std::vector<Episode> episodes;
  std::optional<double> error;  ///< Of the last cost, by its launches, if it had several.
};

/// A loss that has lasted until the last night.
struct LevelStep {
  /// The nights on which it may have begun, the likeliest first.
  std::vector<std::size_t> onsets;
  double level = 0;
  double size = 0;
};

/// A move, either way, from one level to the next.
struct LastingStep {
  std::size_t index = 0;  ///< How many costs the series has before it, not counting NaN.
  double before = 0;
  double after = 0;
};

/// Tells the steps in a sweep's series from their noise and outliers, which it learns from all of them.
class StepDetector {
 public:
  /// The most nights that are of use to latest_step().
  static constexpr std::size_t kNights = 120;

  StepDetector(std::vector<TimeSeries> series, double min_effect);

  /// For alerts, which must not wait for more nights than they need.
  [[nodiscard]] std::optional<LevelStep> latest_step(std::size_t index) const;
  /// Whether the last night is back at `level`, from a level that was `size` above that.
  [[nodiscard]] bool has_recovered(std::size_t index, double level, double size) const;
  /// For a history: the steps in the nights that it has learnt from, oldest first, judged with hindsight.
  [[nodiscard]] std::vector<LastingStep> lasting_steps(std::size_t index) const;

 private:
  /// The earlier nights of a series that count, and what they say of it.
  struct Record {
    std::vector<std::size_t> nights;
    std::vector<double> costs;
    std::size_t first_of_level = 0;
    double noise = 0;
    double freedom = 0;
    double own_outliers = 0;
  };
  /// The nights on one side of a possible step, taken as a level of their own.
  struct Side {
    double odds = 0;
    std::size_t nights = 0;
    double level = 0;
  };
  struct Boundary {
    Side before;
    Side after;
  };

  void learn_noise();
  void learn_outliers(const TimeSeries& own, Record& record);
  [[nodiscard]] std::size_t start_of_level(const Record& record) const;
  [[nodiscard]] double evidence(const Record& record, const std::vector<double>& rises, double noise) const;
  [[nodiscard]] double least_odds() const;
  /// `costs` begin with the night next to the step. It takes as many of them as give the best odds.
  [[nodiscard]] Side judge_side(const Record& record, const std::vector<double>& costs, double other_level,
                                std::size_t other_nights) const;
  [[nodiscard]] Boundary judge_boundary(const Record& record, std::size_t start, std::size_t onset) const;
  /// Where each level begins among the record's costs, and then their number.
  [[nodiscard]] std::vector<std::size_t> bounds_of_levels(const Record& record) const;

  std::vector<TimeSeries> series_;
  std::vector<Record> records_;
  double least_step_;
  Outliers outliers_;
};

}  // namespace sweepd
