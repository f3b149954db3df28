#include "daemon/history/plotted_runs.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/analysis/past.hpp"

namespace sweepd {
namespace {

/// The main line if it has the latest run or an open alert, and otherwise the one with most of the recent
/// runs. Nothing if no run is on a line.
std::optional<std::string> line_at_work(Store& store, const std::vector<RunRow>& runs) {
  constexpr std::size_t kRecentRuns = 30;
  Strings recent;
  for (auto run = runs.rbegin(); run != runs.rend() && recent.size() < kRecentRuns; ++run) {
    if (run->line) recent.push_back(run->line.value_or(""));
  }
  if (recent.empty()) return std::nullopt;
  const std::vector<Alert> open = store.alerts.of_sweep(runs.back().sweep_identity(), WhichAlerts::kOpen);
  if (recent.front().empty() || std::ranges::count(open, "", &Alert::line) > 0) return "";
  const auto standing = [&](const std::string& line) {
    return std::pair(std::ranges::count(recent, line), line.empty());
  };
  return *std::ranges::max_element(recent, {}, standing);
}

}  // namespace

std::vector<RunRow> runs_to_plot(Store& store, const std::vector<RunRow>& ended,
                                 const std::optional<std::string>& branch, std::size_t most) {
  if (ended.empty()) return {};
  std::vector<RunRow> runs = ended;
  std::erase_if(runs, [](const RunRow& run) { return run.state == RunState::kCancelled; });
  if (runs.empty()) runs = ended;
  const std::optional<std::string> line = branch ? line_of_branch(*branch) : line_at_work(store, runs);
  std::erase_if(runs, [&](const RunRow& run) { return run.line != line; });
  if (runs.empty() && branch)
    fail(Fault::kInput, "the sweep has no run on the branch '{}'; leave out --branch", one_line(*branch, 80));
  if (runs.empty()) return {ended.back()};

  const RunRow& latest = runs.back();
  Past past = past_of(store, latest, most);
  // Runs of another line would show as a step in this one.
  if (line && !past.is_of_own_line) return {latest};
  if (past.runs.empty() || !store.runs.spec(latest.id).origin.is_pull_request()) past.runs.push_back(latest);
  keep_last(past.runs, most);
  return past.runs;
}

}  // namespace sweepd
