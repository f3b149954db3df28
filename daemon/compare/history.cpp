#include "daemon/compare/history.hpp"

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/compare/sides.hpp"
#include "results/identity/settings.hpp"
#include "results/stats/change_points.hpp"
#include "results/stats/comparison.hpp"
#include "results/stats/looks.hpp"

namespace sweepd {
namespace {

using Tracks = decltype(History::tracks);

Tracks load_tracks(SampleReader& reader, const std::vector<RunRow>& runs, const ReadHistory& request) {
  Tracks tracks;
  for (const RunRow& run : runs) {
    for (const auto& [config, samples] : reader.load(run.id)) {
      if (!request.config.empty() && config != request.config) continue;
      for (std::size_t at = 0; at < samples.launches.size(); ++at) {
        if (samples.of(at).empty() || !contains(reader.series()[at].benchmark, request.benchmark)) continue;
        Track& track = tracks[{config, at}];
        track.runs.push_back(run.id);
        if (samples.settings.contains(at)) track.settings[run.id] = samples.settings.at(at);
        track.values.push_back(median_launch(samples.of(at)));
      }
    }
  }
  return tracks;
}

ChangePointView change_view(Store& store, const Track& track, const ChangePoint& point, Better better) {
  const StringMap before = store.machine.fingerprint(track.runs[point.index - 1]);
  const StringMap after = store.machine.fingerprint(track.runs[point.index]);
  const auto host = before.empty() || after.empty() ? std::vector<Difference>() : differences(before, after);

  std::set<std::string> settings;
  for (const RunId run : {track.runs[point.index - 1], track.runs[point.index]}) {
    if (track.settings.contains(run))
      settings.insert(track.settings.at(run).begin(), track.settings.at(run).end());
  }
  const bool has_risen = (point.ratio > 1) != (track.values[point.index] + track.values[point.index - 1] < 0);
  const bool is_worse = better == Better::kUnknown || has_risen == (better == Better::kLower);
  return {track.runs[point.index],
          track.runs[point.index - 1],
          point.ratio,
          is_worse ? Verdict::kRegressed : Verdict::kImproved,
          !host.empty(),
          host,
          differing_settings(settings)};
}

}  // namespace

History read_history_of(Store& store, SampleReader& samples, const std::vector<RunRow>& runs,
                        const ReadHistory& request) {
  const double min_effect = request.min_effect.value_or(store.runs.spec(runs.back().id).min_effect);
  History history{load_tracks(samples, runs, request)};
  SpikeCount spikes;
  for (const auto& [key, track] : history.tracks) spikes.add(track.values);
  history.shortest_level = spikes.shortest_level(kErrorRate);
  const double risk = kErrorRate / static_cast<double>(history.tracks.size());
  for (auto& [key, track] : history.tracks) {
    for (const ChangePoint& point :
         find_change_points(track.values, min_effect, risk, history.shortest_level))
      track.change_points.push_back(change_view(store, track, point, samples.series()[key.second].better));
  }
  return history;
}

HistoryView history_of_sweep(const ReadHistory& request) {
  Store store(request.database, ReadOnly());
  const std::vector<RunRow> runs = store.runs.of_sweep(request.sweep, request.limit);
  const std::string& name = request.sweep.name;
  if (runs.empty()) {
    const Strings known = store.runs.sweeps();
    fail(Fault::kInput, "no run of the sweep '{}' has ended{}", one_line(name, 80),
         known.empty() || is_listed(known, name) ? "" : "; " + suggest(name, known));
  }
  std::vector<RunId> ids(runs.size());
  std::transform(runs.begin(), runs.end(), ids.begin(), [](const RunRow& run) { return run.id; });
  SampleReader samples = store.read_samples(ids);
  const auto [tracks, shortest] = read_history_of(store, samples, runs, request);

  HistoryView view{name, request.sweep.folder, runs.back().submitter.name, shortest};
  for (const RunRow& run : runs) view.runs.push_back({run.id, run.label, iso_time(run.submitted_at)});
  for (const auto& [key, track] : tracks)
    view.benchmarks.push_back({series_view(key.first, samples.series()[key.second]), track.runs, track.values,
                               track.change_points});
  return view;
}

}  // namespace sweepd
