#pragma once

#include <functional>
#include <span>

#include "results/alert.hpp"
#include "results/stats/samples.hpp"
#include "results/trend/figures.hpp"

namespace sweepd {

/// The latest runs of one line, oldest first. The last is the one to judge.
struct Line {
  std::string name;  ///< Empty for the main one.
  std::vector<std::int64_t> runs;
  std::span<const RunFigures> nights;  ///< One for each run.
  double min_effect = 0;
  /// Then a series that a night lacks has not vanished.
  bool benchmarks_may_differ = false;
  /// Whether a run, perhaps an older one than these, had one config.
  std::function<bool(std::int64_t run)> has_one_config;
};

/// `known` are the line's alerts so far. Returns the new alerts, which have no id, and the open ones that
/// have gained a series or in which one has recovered.
std::vector<Alert> judge_last_night(const Line& line, const std::vector<Series>& series,
                                    std::vector<Alert> known);

}  // namespace sweepd
