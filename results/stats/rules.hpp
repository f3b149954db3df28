#pragma once

#include <cstddef>
#include <map>
#include <set>

namespace sweepd {

struct ComparisonRules {
  double min_effect = 0.01;
  /// Of `repeat: {min, max}`; both 0 where the number of rounds did not depend on the values.
  int least_rounds = 0;
  int most_rounds = 0;
  /// Whether both sides come from one run, round by round.
  bool is_paired = false;
  /// The loss that must not pass.
  double max_loss = 0.1;
  /// By series, where a job's `metrics` give another.
  std::map<std::size_t, double> own_max_loss;
  /// The series that are only the mean or a high percentile of a main one, each with that main one. Only a
  /// loss of `max_loss` counts in them, and it need not be ruled out.
  std::map<std::size_t, std::size_t> tails;
  /// The jobs and cells that only an earlier run has, since the user asked for a part of the sweep, or took
  /// them out of a nightly.
  std::set<std::size_t> unasked_places;
  /// Those of jobs that only prepare for others, and mostly find nothing to do. No loss need be ruled out
  /// there.
  std::set<std::size_t> idle_places;

  [[nodiscard]] double max_loss_of(std::size_t series) const {
    const auto found = own_max_loss.find(series);
    return found == own_max_loss.end() ? max_loss : found->second;
  }
};

}  // namespace sweepd
