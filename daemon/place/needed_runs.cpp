#include "daemon/place/needed_runs.hpp"

#include <set>

namespace sweepd {
namespace {

/// Those that have ended, newest first, for that line and for the main one.
std::vector<std::vector<RunRow>> lines_that_count(Store& store, const SweepIdentity& sweep,
                                                  const std::optional<std::string>& line,
                                                  PlaceInHistory before) {
  std::vector<std::vector<RunRow>> lines;
  for (const std::string& name : std::set<std::string>{"", line.value_or("")}) {
    std::vector<RunRow>& runs = lines.emplace_back(store.runs.of_line(sweep, name));
    std::erase_if(runs, [&](const RunRow& run) { return !has_ended(run.state) || run.place >= before; });
    std::ranges::reverse(runs);
  }
  return lines;
}

}  // namespace

std::vector<RunRow> outlines_of_baselines(Store& store, const SweepIdentity& sweep,
                                          const std::optional<std::string>& line, PlaceInHistory before) {
  std::vector<RunRow> needed;
  for (const std::vector<RunRow>& runs : lines_that_count(store, sweep, line, before)) {
    const auto succeeded = std::ranges::find(runs, RunState::kSucceeded, &RunRow::state);
    if (!runs.empty()) needed.push_back(runs.front());
    if (succeeded != runs.end() && succeeded != runs.begin()) needed.push_back(*succeeded);
  }
  std::erase_if(needed, [](const RunRow& run) { return run.presence != Presence::kOutline; });
  return needed;
}

std::vector<RunRow> outlines_with_other_metrics(Store& store, const RunRow& run) {
  constexpr std::size_t kMostRunsBack = 60;
  MetricChoice choice = store.choose_metrics(run.id);
  std::vector<RunRow> needed;
  for (const std::vector<RunRow>& runs : lines_that_count(store, run.sweep_identity(), run.line, run.place)) {
    for (std::size_t at = 0; at < std::min(runs.size(), kMostRunsBack); ++at) {
      choice.turn_to(runs[at].id);
      if (runs[at].presence == Presence::kOutline && !choice.is_as_stored()) needed.push_back(runs[at]);
    }
  }
  return needed;
}

}  // namespace sweepd
