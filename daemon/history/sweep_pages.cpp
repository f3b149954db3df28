#include "daemon/history/sweep_pages.hpp"

#include <cmath>

#include "base/text.hpp"
#include "daemon/alerts/alert_view.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/analysis/sides.hpp"
#include "daemon/api/run_summary.hpp"
#include "daemon/history/history.hpp"

namespace sweepd {
namespace {

/// Of one line, so that a branch does not show as a step: the main one, unless the work has moved to another.
std::vector<RunRow> runs_of_main_line(Store& store, const SweepIdentity& sweep, int most) {
  constexpr int kRecentRuns = 10;
  std::vector<RunRow> runs = store.runs.of_sweep(sweep, 3 * most);
  Strings recent;
  for (auto run = runs.rbegin(); run != runs.rend() && recent.size() < kRecentRuns; ++run) {
    if (run->line) recent.push_back(run->line.value_or(""));
  }
  if (!recent.empty()) {
    const bool is_main = recent.front().empty() ||
                         std::ranges::count(store.alerts.of_sweep(sweep, true), "", &Alert::line) > 0;
    const std::string line =
        is_main ? "" : *std::ranges::max_element(recent, {}, [&](const std::string& one) {
          return std::ranges::count(recent, one);
        });
    std::erase_if(runs, [&](const RunRow& run) { return run.line != line; });
  }
  runs.erase(runs.begin(), runs.end() - std::min<std::ptrdiff_t>(most, std::ssize(runs)));
  return runs;
}

// From each run to the next by the series that both have, so that a new benchmark moves nothing.
std::vector<double> trend_of(Store& store, const std::vector<RunRow>& runs) {
  SampleReader reader = store.read_samples(ids_of(runs));
  std::map<RunId, std::pair<double, int>> changes;
  for (const auto& [key, track] : load_tracks(store, reader, runs, {})) {
    const Better better = reader.series()[key.second].better;
    changes.try_emplace(track.runs.front());
    for (std::size_t at = 1; at < track.values.size() && better != Better::kUnknown; ++at) {
      if (track.values[at] <= 0 || track.values[at - 1] <= 0) continue;
      auto& [sum, count] = changes[track.runs[at]];
      sum +=
          (better == Better::kLower ? 1 : -1) * (std::log(track.values[at]) - std::log(track.values[at - 1]));
      ++count;
    }
  }
  std::vector<double> trend;
  trend.reserve(changes.size());
  double total = 0;
  for (const auto& [run, change] : changes)
    trend.push_back(std::exp(std::clamp(total += change.first / std::max(change.second, 1), -100.0, 100.0)));
  return trend;
}

std::string name_with_metric(const SeriesView& series) {
  return shown_benchmark(series, true) + " " + series.metric;
}

}  // namespace

std::vector<SweepCard> read_sweep_cards(const ReadSweeps& request) {
  constexpr std::size_t kMostSweeps = 50;
  constexpr int kTrendRuns = 30;
  Store store(request.database, ReadOnly());
  std::vector<SweepIdentity> seen;
  std::vector<SweepCard> cards;
  for (const RunRow& run : store.runs.latest_of_sweeps()) {
    const SweepIdentity sweep = run.sweep_identity();
    if (std::any_of(seen.begin(), seen.end(),
                    [&](const SweepIdentity& other) { return is_same_sweep(sweep, other); }))
      continue;
    seen.push_back(sweep);
    const std::vector<AlertView> alerts = alert_views(store, store.alerts.of_sweep(sweep, true));
    if (cards.size() < kMostSweeps || !alerts.empty())
      cards.push_back({summary_of(run), run.folder, alerts,
                       trend_of(store, runs_of_main_line(store, sweep, kTrendRuns))});
  }
  std::stable_partition(cards.begin(), cards.end(),
                        [](const SweepCard& card) { return !card.alerts.empty(); });
  return cards;
}

SweepPage read_sweep_page(const ReadSweepPage& request) {
  constexpr int kMostRuns = 400;
  Store store(request.database, ReadOnly());
  const RunRow named = store.runs.get(request.run);
  const std::vector<RunRow> runs = runs_of_main_line(store, named.sweep_identity(), kMostRuns);
  SweepPage page{named.sweep,
                 named.folder,
                 named.submitter.name,
                 {},
                 alert_views(store, store.alerts.of_sweep(named.sweep_identity(), false))};
  for (const RunRow& run : runs)
    page.runs.push_back({past_run(store, run),
                         store.machine.changes_between(page.runs.empty() ? 0 : page.runs.back().id, run.id)});
  SampleReader reader = store.read_samples(ids_of(runs));
  const Tracks tracks = load_tracks(store, reader, runs, {});
  std::multimap<std::string, const Tracks::value_type*> by_name;
  for (const auto& entry : tracks) {
    const std::string name = name_with_metric(series_view("", reader.series()[entry.first.second]));
    if (!by_name.contains(name)) page.benchmarks.push_back(name);
    by_name.emplace(name, &entry);
  }
  page.benchmark = request.benchmark;
  for (auto alert = page.alerts.rbegin(); alert != page.alerts.rend() && !by_name.contains(page.benchmark);
       ++alert)
    page.benchmark = name_with_metric(alert->benchmarks.front().series());
  if (!by_name.contains(page.benchmark))
    page.benchmark = page.benchmarks.empty() ? "" : page.benchmarks.front();
  for (auto [entry, end] = by_name.equal_range(page.benchmark); entry != end; ++entry) {
    const auto& [key, track] = *entry->second;
    page.tracks.push_back({series_view(key.first, reader.series()[key.second]), track.runs, track.values});
  }
  for (const AlertView& alert : page.alerts) {
    if (!runs.empty() && runs.back().line == alert.branch.value_or("") &&
        std::any_of(alert.benchmarks.begin(), alert.benchmarks.end(), [&](const AlertedBenchmark& one) {
          return name_with_metric(one.series()) == page.benchmark;
        }))
      page.its_alerts.push_back(alert.id);
  }
  return page;
}

}  // namespace sweepd
