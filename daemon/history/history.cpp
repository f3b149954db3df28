#include "daemon/history/history.hpp"

#include <charconv>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/analysis/sides.hpp"
#include "results/identity/settings.hpp"
#include "results/stats/cards.hpp"
#include "results/stats/change_points.hpp"
#include "results/stats/comparison.hpp"
#include "results/stats/looks.hpp"

namespace sweepd {
namespace {

/// Many benchmarks may change in the same run.
class HostChanges {
 public:
  explicit HostChanges(MachineStore& machine) : machine_(machine) {}

  const std::vector<Difference>& between(RunId earlier, RunId later) {
    const auto [entry, is_new] = known_.try_emplace({earlier, later});
    if (is_new) entry->second = machine_.changes_between(earlier, later);
    return entry->second;
  }

 private:
  MachineStore& machine_;
  std::map<std::pair<RunId, RunId>, std::vector<Difference>> known_;
};

ChangePointView change_view(HostChanges& changes, const Track& track, const ChangePoint& point,
                            Better better) {
  const std::vector<Difference>& host = changes.between(track.runs[point.index - 1], track.runs[point.index]);
  std::set<std::string> settings{*track.settings[point.index - 1], *track.settings[point.index]};
  settings.erase("");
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

/// Adds members to the text of an object that has some.
std::string with_members(std::string object, const std::string& members) {
  return object.insert(object.size() - 1, "," + members);
}

Strings latest_slots(const Track& track, std::size_t most) {
  Strings slots;
  if (std::all_of(track.gpus.begin(), track.gpus.end(), [](const std::string* one) { return one->empty(); }))
    return slots;
  for (std::size_t at = track.gpus.size() - std::min(track.gpus.size(), most); at < track.gpus.size(); ++at)
    slots.push_back(*track.gpus[at]);
  return slots;
}

template <typename Number>
std::string json_of_latest(const std::vector<Number>& numbers, std::size_t most) {
  std::string text = "[";
  for (std::size_t at = numbers.size() - std::min(numbers.size(), most); at < numbers.size(); ++at) {
    std::array<char, 32> digits{};
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), numbers[at]).ptr) +=
        at + 1 < numbers.size() ? "," : "";
  }
  return text + "]";
}

}  // namespace

Tracks load_tracks(Store& store, SampleReader& reader, const std::vector<RunRow>& runs,
                   const ReadHistory& request) {
  Tracks tracks;
  std::map<std::string, std::vector<Track*>> by_series;
  for (const RunRow& run : runs) {
    for (const auto& [config, own] : reader.load_figures(run.id, store.summaries.of_run(run.id))) {
      if (!request.config.empty() && config != request.config) continue;
      std::vector<Track*>& known = by_series[config];
      known.resize(reader.series().size());
      for (const Figure& figure : own.figures) {
        if (!request.benchmark.empty() &&
            !contains(reader.series()[figure.series].benchmark, request.benchmark))
          continue;
        Track*& track = known[figure.series];
        if (track == nullptr) track = &tracks[{config, figure.series}];
        track->runs.push_back(run.id);
        track->values.push_back(figure.median);
        track->settings.push_back(figure.settings);
        track->gpus.push_back(figure.gpus);
      }
    }
  }
  return tracks;
}

History read_history_of(Store& store, SampleReader& samples, const std::vector<RunRow>& runs,
                        const ReadHistory& request) {
  const double min_effect = request.min_effect.value_or(store.runs.spec(runs.back().id).min_effect);
  History history{load_tracks(store, samples, runs, request)};
  HostChanges host_changes(store.machine);
  SpikeCount spikes;
  for (const auto& [key, track] : history.tracks) spikes.add(track.values);
  history.shortest_level = spikes.shortest_level(kErrorRate);
  const double risk = kErrorRate / static_cast<double>(history.tracks.size());
  for (auto& [key, track] : history.tracks) {
    for (const ChangePoint& point :
         find_change_points(track.values, min_effect, risk, history.shortest_level)) {
      if (!may_be_the_cards(*track.gpus[point.index - 1], *track.gpus[point.index], std::log(point.ratio)))
        track.change_points.push_back(
            change_view(host_changes, track, point, samples.series()[key.second].better));
    }
  }
  return history;
}

PastRun past_run(Store& store, const RunRow& run) {
  StringMap commits = store.runs.commits(run.id);
  const std::string commit = value_or(commits, "");
  std::erase_if(commits, [&](const auto& entry) { return entry.second == commit; });
  return {run.id, run.label, iso_time(run.submitted_at), run.state, unless_empty(commit), commits, run.line};
}

std::vector<RunRow> runs_of_sweep(Store& store, const ReadHistory& request) {
  std::vector<RunRow> runs = store.runs.of_sweep(request.sweep, request.limit);
  if (!runs.empty()) return runs;
  const std::string& name = request.sweep.name;
  const Strings known = store.runs.sweeps();
  fail(Fault::kInput, "no run of the sweep '{}' has ended{}", one_line(name, 80),
       known.empty() || is_listed(known, name) ? "" : "; " + suggest(name, known));
}

Verbatim history_of_sweep(const ReadHistory& request) {
  Store store(request.database, ReadOnly());
  const std::vector<RunRow> runs = runs_of_sweep(store, request);
  SampleReader samples = store.read_samples(ids_of(runs));
  const auto [tracks, shortest] = read_history_of(store, samples, runs, request);
  HistoryView view{request.sweep.name, request.sweep.folder, runs.back().submitter.name, shortest};
  for (const RunRow& run : runs) view.runs.push_back(past_run(store, run));
  // The lists of numbers are written directly, which is several times quicker.
  const auto most = static_cast<std::size_t>(request.latest.value_or(INT32_MAX));
  Strings benchmarks;
  for (const auto& [key, track] : tracks) {
    Json rest = TrackView{series_view(key.first, samples.series()[key.second]),
                          {},
                          {},
                          track.change_points,
                          track.values.size(),
                          latest_slots(track, most)};
    for (const char* list : {"runs", "values"}) rest.erase(list);
    benchmarks.push_back(with_members(dump_json(rest), R"("runs":)" + json_of_latest(track.runs, most) +
                                                           R"(,"values":)" +
                                                           json_of_latest(track.values, most)));
  }
  Json rest = view;
  rest.erase("benchmarks");
  return {with_members(dump_json(rest), R"("benchmarks":[)" + join(benchmarks, ",") + "]")};
}

}  // namespace sweepd
