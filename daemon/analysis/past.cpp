#include "daemon/analysis/past.hpp"

#include <algorithm>

namespace sweepd {
namespace {

/// Bounds the specs that are read, as a sweep may have many thousands of runs.
constexpr std::size_t kMostSpecsRead = 2000;

bool has_one_config(const RunSpec& spec) {
  return spec.configs.size() == 1 && !spec.purpose.traits().compares_across_rounds;
}

std::vector<RunRow> on_line(std::vector<RunRow> runs, const std::optional<std::string>& line) {
  std::erase_if(runs, [&](const RunRow& run) { return !line || run.line != line; });
  return runs;
}

std::vector<RunRow> without_pull_requests(Store& store, std::vector<RunRow> runs) {
  keep_last(runs, kMostSpecsRead);
  std::erase_if(runs, [&](const RunRow& run) {
    if (run.line) return false;
    const RunSpec spec = store.runs.spec(run.id);
    return spec.origin.is_pull_request() || spec.purpose.traits().compares_across_rounds;
  });
  return runs;
}

std::optional<RunId> baseline_among(Store& store, std::vector<RunRow> runs) {
  keep_last(runs, kMostSpecsRead);
  for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
    if (run->state == RunState::kSucceeded && has_one_config(store.runs.spec(run->id)) &&
        store.measurements.any_of_run(run->id))
      return run->id;
  }
  return std::nullopt;
}

}  // namespace

Past past_of(Store& store, const RunRow& run, std::size_t most) {
  std::vector<RunRow> earlier = store.runs.of_sweep(run.sweep_identity(), INT32_MAX, run.id);
  std::erase_if(earlier, [](const RunRow& other) { return other.state == RunState::kCancelled; });
  const bool needs_baseline = has_one_config(store.runs.spec(run.id));
  Past past;
  const auto consider = [&](const std::vector<RunRow>& candidates) {
    if (past.runs.empty()) past.runs = candidates;
    if (needs_baseline && !past.baseline) past.baseline = baseline_among(store, candidates);
  };
  const auto is_complete = [&] { return !past.runs.empty() && (past.baseline || !needs_baseline); };

  consider(on_line(earlier, run.line));
  past.is_of_own_line = !past.runs.empty();
  if (!is_complete() && run.line != "") consider(on_line(earlier, ""));
  if (!is_complete()) consider(without_pull_requests(store, earlier));
  keep_last(past.runs, most);
  return past;
}

}  // namespace sweepd
