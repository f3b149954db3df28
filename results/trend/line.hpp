#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "results/alert.hpp"
#include "results/series/scale.hpp"
#include "results/trend/course.hpp"
#include "results/trend/figures.hpp"

namespace sweepd {

/// Finds the nights of some runs, which are in the order of their commits.
class NightsOfRuns {
 public:
  explicit NightsOfRuns(const std::vector<std::int64_t>& runs) : runs_(runs) {}

  /// A run that is not among them would follow the last that came before it. Those with higher ids may be
  /// of older commits, so they say nothing.
  [[nodiscard]] std::size_t of(std::int64_t run) const {
    auto found = std::ranges::find(runs_, run);
    if (found == runs_.end())
      found = std::find_if(runs_.rbegin(), runs_.rend(), [&](std::int64_t one) { return one < run; }).base();
    return static_cast<std::size_t>(found - runs_.begin());
  }

  /// Of one series of an alert. Nothing if the alert began after these runs.
  [[nodiscard]] std::optional<Episode> episode_of(const Alert& alert, const AlertedSeries& one) const {
    Episode episode{.first = of(alert.first_run), .was_confirmed = alert.was_confirmed};
    if (one.recovered_in && of(*one.recovered_in) < runs_.size()) episode.end = of(*one.recovered_in);
    return episode.first < runs_.size() ? std::optional(episode) : std::nullopt;
  }

 private:
  const std::vector<std::int64_t>& runs_;
};

/// Gives an episode its level and its cost. `unit` is the series' now, and `sign` makes its losses rises.
inline Episode on_scale(Episode episode, const AlertedSeries& one, const std::string& unit,
                        const Scale& scale, double sign) {
  episode.level = sign * scale.position(one.in_unit(unit, one.level));
  episode.cost = sign * scale.position(one.in_unit(unit, one.value.value_or(0)));
  return episode;
}

/// The latest runs of one line, oldest first. The last is the one to judge.
struct Line {
  std::string name;  ///< Empty for the main one.
  std::vector<std::int64_t> runs;
  std::span<const RunFigures> nights;  ///< One for each run.
  double min_effect = 0;
  double max_loss = 0;
  /// Then a series that a night lacks has not vanished.
  bool benchmarks_may_differ = false;
  /// The nights that were not judged when they ran, as they were of old commits.
  std::set<std::size_t> added_later;
  /// Whether a run, perhaps an older one than these, had one config.
  std::function<bool(std::int64_t run)> has_one_config;

  /// How many of the nights from `first` up to `end` were judged when they ran.
  [[nodiscard]] std::size_t judged_among(std::size_t first, std::size_t end) const {
    return end - first -
           static_cast<std::size_t>(
               std::distance(added_later.lower_bound(first), added_later.lower_bound(end)));
  }
};

}  // namespace sweepd
