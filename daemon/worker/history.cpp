#include "base/clock.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/worker/analysis.hpp"
#include "results/differences.hpp"
#include "results/stats/change_points.hpp"

namespace sweepd {
namespace {

using Tracks = decltype(History::tracks);

Tracks load_tracks(SampleReader& reader, const std::vector<RunRow>& runs, const AnalysisRequest& request) {
  Tracks tracks;
  for (const RunRow& run : runs) {
    for (const auto& [config, samples] : reader.load(run.id)) {
      if (!request.config.empty() && config != request.config) continue;
      for (std::size_t at = 0; at < samples.launches.size(); ++at) {
        if (samples.of(at).empty() || !contains(reader.series()[at].benchmark, request.benchmark)) continue;
        Track& track = tracks[{config, at}];
        track.runs.push_back(run.id);
        track.values.push_back(median_launch(samples.of(at)));
      }
    }
  }
  return tracks;
}

Json change_view(Store& store, const Track& track, const ChangePoint& point, Better better) {
  const StringMap before = store.machine.fingerprint(track.runs[point.index - 1]);
  const StringMap after = store.machine.fingerprint(track.runs[point.index]);
  const auto host = before.empty() || after.empty() ? std::vector<Difference>() : differences(before, after);
  return {{"run", track.runs[point.index]},
          {"previous_run", track.runs[point.index - 1]},
          {"ratio", point.ratio},
          {"verdict",
           better == Better::kUnknown ||
                   ((point.ratio > 1) != (track.values[point.index] + track.values[point.index - 1] < 0)) ==
                       (better == Better::kLower)
               ? Verdict::kRegressed
               : Verdict::kImproved},
          {"host_changed", !host.empty()},
          {"host_changes", host}};
}

}  // namespace

History read_history_of(Store& store, SampleReader& samples, const std::vector<RunRow>& runs,
                        const AnalysisRequest& request) {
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

Json history_of_sweep(const AnalysisRequest& request) {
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
  Json view{{"sweep", name},
            {"directory", request.sweep.folder},
            {"user", runs.back().submitter.name},
            {"shortest_level", shortest},
            {"runs", Json::array()},
            {"benchmarks", Json::array()}};
  for (const RunRow& run : runs)
    view["runs"].push_back(
        {{"id", run.id}, {"label", run.label}, {"submitted_at", iso_time(run.submitted_at)}});
  for (const auto& [key, track] : tracks) {
    const Series& series = samples.series()[key.second];
    Json entry = series_view(key.first, series);
    entry.update({{"runs", track.runs}, {"values", track.values}, {"change_points", track.change_points}});
    view["benchmarks"].push_back(std::move(entry));
  }
  return view;
}

}  // namespace sweepd
