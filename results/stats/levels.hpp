// Judges the latest run of a sweep against the level that its earlier runs have held.
#pragma once

#include <optional>
#include <vector>

#include "results/stats/outliers.hpp"

namespace sweepd {

/// The nights for which a series was alerted.
struct Episode {
  std::size_t first = 0;
  std::optional<std::size_t> end;  ///< The night of its recovery. Without one, the level has moved.
  bool was_confirmed = false;
};

/// One series, night by night. The last night is the one to judge.
struct Course {
  std::vector<double> costs;  ///< Logarithms, signed so that more is worse. NaN where it has none.
  std::vector<Episode> episodes;
  std::optional<double> error;  ///< Of the last, by its launches, if it had several.
};

struct LevelStep {
  /// The nights on which it may have begun, the likeliest first.
  std::vector<std::size_t> onsets;
  double level = 0;
  double size = 0;
};

class Levels {
 public:
  /// The most nights that are of use.
  static constexpr std::size_t kNights = 120;

  Levels(std::vector<Course> courses, double min_effect);

  [[nodiscard]] std::optional<LevelStep> step_in(std::size_t course) const;
  /// Whether it is back at `level`, from one that was `size` above that.
  [[nodiscard]] bool has_recovered(std::size_t course, double level, double size) const;

 private:
  /// A course's earlier nights that count.
  struct Past {
    std::vector<std::size_t> nights;
    std::vector<double> costs;
    std::size_t first_of_level = 0;
    double noise = 0;
    double freedom = 0;
    double own_outliers = 0;
  };

  void learn_noise();
  void learn_outliers(const Course& course, Past& past);
  [[nodiscard]] std::size_t start_of_level(const Past& past) const;
  [[nodiscard]] double evidence(const Past& past, const std::vector<double>& rises, double noise) const;

  std::vector<Course> courses_;
  std::vector<Past> pasts_;
  double least_step_;
  Outliers outliers_;
};

}  // namespace sweepd
