#include "daemon/history/sweep_pages.hpp"

#include <cmath>

#include "base/text.hpp"
#include "daemon/alerts/alert_view.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/analysis/sides.hpp"
#include "daemon/api/run_summary.hpp"
#include "daemon/history/change_points.hpp"
#include "daemon/history/commit_links.hpp"
#include "daemon/history/history.hpp"
#include "daemon/history/plotted_runs.hpp"
#include "results/series/mean_choice.hpp"

namespace sweepd {
namespace {

std::vector<RunRow> plotted_runs_of(Store& store, const SweepIdentity& sweep, std::size_t most) {
  return runs_to_plot(store, store.runs.of_sweep(sweep, INT32_MAX), std::nullopt, most);
}

/// How one run's geometric mean differs from that of the runs before it.
struct MeanChange {
  double sum_of_logarithms = 0;  ///< More is worse.
  int count = 0;
};

// From each run to the next by the series that both have, so that a new benchmark moves nothing.
std::vector<double> trend_of(Store& store, const std::vector<RunRow>& runs) {
  SampleReader reader = store.read_samples(ids_of(runs));
  const Tracks tracks = load_tracks(store, reader, runs, {});
  const std::vector<std::size_t> chosen =
      series_for_mean(reader.series(), [](std::size_t /*index*/) { return true; });
  std::map<RunId, MeanChange> changes;
  for (const auto& [key, track] : tracks) {
    changes.try_emplace(track.runs.front());
    if (!std::ranges::binary_search(chosen, key.second)) continue;
    const double sign = reader.series()[key.second].better == Better::kLower ? 1 : -1;
    for (std::size_t at = 1; at < track.values.size(); ++at) {
      if (track.values[at] <= 0 || track.values[at - 1] <= 0) continue;
      MeanChange& change = changes[track.runs[at]];
      change.sum_of_logarithms += sign * (std::log(track.values[at]) - std::log(track.values[at - 1]));
      ++change.count;
    }
  }
  std::vector<double> trend;
  trend.reserve(changes.size());
  double total = 0;
  for (const RunRow& run : runs) {
    if (!changes.contains(run.id)) continue;
    const MeanChange& change = changes.at(run.id);
    total += change.sum_of_logarithms / std::max(change.count, 1);
    trend.push_back(std::exp(std::clamp(total, -100.0, 100.0)));
  }
  return trend;
}

std::string name_with_metric(const SeriesView& series) {
  return shown_benchmark(series, true) + " " + series.metric;
}

/// For a card or a page.
template <typename View>
void note_place(Store& store, const RunRow& run, View& view) {
  const Ledger ledger = run.ledger == 0 ? Ledger() : store.ledgers.get(run.ledger);
  if (ledger.place.empty()) return;
  view.directory = ledger.place;
  view.kind = ledger.kind;
}

/// Those that are wished for, those of the open alerts and of the others, the latest first, and then any.
Strings benchmarks_to_draw(const SweepPage& page, Strings wished) {
  constexpr std::size_t kMostCharts = 6;
  for (const bool is_of_open : {true, false}) {
    for (auto alert = page.alerts.rbegin(); alert != page.alerts.rend(); ++alert) {
      if (is_open(alert->state) == is_of_open) append(wished, page.alerted.at(std::to_string(alert->id)));
    }
  }
  append(wished, page.benchmarks);
  const std::set<std::string> known(page.benchmarks.begin(), page.benchmarks.end());
  Strings chosen;
  for (const std::string& name : wished) {
    if (chosen.size() < kMostCharts && known.contains(name) && !is_listed(chosen, name))
      chosen.push_back(name);
  }
  return chosen;
}

std::vector<std::int64_t> alerts_of_benchmark(const SweepPage& page, const std::string& benchmark) {
  std::vector<std::int64_t> ids;
  for (const AlertView& alert : page.alerts) {
    const bool is_on_line = !page.runs.empty() && page.runs.back().line == alert.branch.value_or("");
    if (is_on_line && is_listed(page.alerted.at(std::to_string(alert.id)), benchmark))
      ids.push_back(alert.id);
  }
  return ids;
}

SweepPage page_of(Store& store, const RunRow& named, const Strings& wished) {
  constexpr std::size_t kMostRuns = 400;
  const std::vector<RunRow> runs = plotted_runs_of(store, named.sweep_identity(), kMostRuns);
  SweepPage page{named.sweep,
                 named.folder,
                 named.submitter.name,
                 {},
                 alert_views(store, store.alerts.of_sweep(named.sweep_identity(), WhichAlerts::kTold))};
  for (const RunRow& run : runs)
    page.runs.push_back({past_run(store, run),
                         store.machine.changes_between(page.runs.empty() ? 0 : page.runs.back().id, run.id)});
  SampleReader reader = store.read_samples(ids_of(runs));
  Tracks tracks = load_tracks(store, reader, runs, {});
  const auto name_of_track = [&](const Tracks::value_type& entry) {
    return name_with_metric(series_view("", reader.series()[entry.first.second], entry.second.names.back()));
  };
  std::set<std::string> names;
  for (const auto& entry : tracks) {
    if (const auto [name, is_new] = names.insert(name_of_track(entry)); is_new)
      page.benchmarks.push_back(*name);
  }
  for (const AlertView& alert : page.alerts) {
    Strings& alerted = page.alerted[std::to_string(alert.id)];
    for (const AlertedBenchmark& one : alert.benchmarks) alerted.push_back(name_with_metric(one.series()));
  }
  const Strings drawn = benchmarks_to_draw(page, wished);
  find_change_points(store, reader, runs, tracks,
                     [&](const auto& entry) { return is_listed(drawn, name_of_track(entry)); });
  for (const std::string& name : drawn) {
    SweepPage::Chart& chart = page.charts.emplace_back(SweepPage::Chart{name});
    chart.alerts = alerts_of_benchmark(page, name);
    for (const auto& entry : tracks) {
      const auto& [key, track] = entry;
      if (name_of_track(entry) != name) continue;
      chart.tracks.push_back({series_view(key.first, reader.series()[key.second], track.names.back()),
                              track.runs, track.values, track.change_points});
    }
  }
  return page;
}

}  // namespace

std::vector<SweepCard> read_sweep_cards(const ReadSweeps& request) {
  constexpr std::size_t kMostSweeps = 50;
  constexpr std::size_t kTrendRuns = 30;
  Store store(request.database, ReadOnly());
  std::vector<SweepIdentity> seen;
  std::vector<SweepCard> cards;
  for (const RunRow& run : store.runs.latest_of_sweeps()) {
    const SweepIdentity sweep = run.sweep_identity();
    if (std::any_of(seen.begin(), seen.end(),
                    [&](const SweepIdentity& other) { return is_same_sweep(sweep, other); }))
      continue;
    seen.push_back(sweep);
    const std::vector<AlertView> alerts =
        alert_views(store, store.alerts.of_sweep(sweep, WhichAlerts::kOpen));
    if (cards.size() >= kMostSweeps && alerts.empty()) continue;
    SweepCard& card = cards.emplace_back(SweepCard{summary_of(run), run.folder, alerts});
    note_place(store, run, card);
    try {
      card.trend = trend_of(store, plotted_runs_of(store, sweep, kTrendRuns));
    } catch (const std::exception&) {
      // A user may have edited a run of another host, which must not take the others' sweeps off the page.
      if (run.ledger == 0) throw;
    }
  }
  std::stable_partition(cards.begin(), cards.end(),
                        [](const SweepCard& card) { return !card.alerts.empty(); });
  return cards;
}

SweepPage read_sweep_page(const ReadSweepPage& request) {
  Store store(request.database, ReadOnly());
  const RunRow named = store.runs.get(request.run);
  SweepPage page = page_of(store, named, {request.benchmark});
  const RunSpec spec = store.runs.spec(named.id);
  page.commit_link_prefix =
      commit_link_prefix(spec.recipe.has_source() ? spec.recipe.checkouts.front().repo : "", spec.origin.ci);
  note_place(store, named, page);
  if (!page.kind) return page;
  Strings drawn;
  for (const SweepPage::Chart& chart : page.charts) drawn.push_back(chart.benchmark);
  std::set<std::string> kinds{*page.kind};
  for (const RunRow& run : store.runs.latest_of_sweeps()) {
    if (run.ledger == 0 || run.sweep != named.sweep ||
        run.submitter.identity.uid != named.submitter.identity.uid)
      continue;
    const Ledger ledger = store.ledgers.get(run.ledger);
    if (ledger.place != page.directory || !kinds.insert(ledger.kind).second) continue;
    const SweepPage other = page_of(store, run, drawn);
    page.other_kinds.push_back({ledger.kind, other.runs, other.charts});
  }
  return page;
}

}  // namespace sweepd
