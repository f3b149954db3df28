#pragma once

#include "base/types.hpp"

namespace sweepd {

using Values = std::vector<double>;

/// Normal noise between launches, with a few values that may lie anywhere.
class NoiseModel {
 public:
  /// Learnt from the launches that points have had more than one of, and never below `least`.
  NoiseModel(const std::vector<const Values*>& replicates, double least);

  /// For a test that fails at random: values are 1 or 0, and a level is how often it fails.
  static NoiseModel of_chances();

  [[nodiscard]] bool is_of_chances() const { return is_of_chances_; }
  [[nodiscard]] double spread() const { return spread_; }
  /// The standard error of the difference of two levels from this many values each.
  [[nodiscard]] double error_of(std::size_t first, std::size_t second) const;
  /// The mean of those near the median.
  [[nodiscard]] double level_of(Values values) const;
  [[nodiscard]] double log_likelihood(const Values& values, double level) const;

 private:
  double spread_;
  bool is_of_chances_ = false;
};

}  // namespace sweepd
