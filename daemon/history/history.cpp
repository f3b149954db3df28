#include "daemon/history/history.hpp"

#include <charconv>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/analysis/sides.hpp"
#include "daemon/history/change_points.hpp"
#include "daemon/history/plotted_runs.hpp"
#include "results/series/config_identity.hpp"
#include "results/stats/comparison.hpp"
#include "results/stats/looks.hpp"
#include "results/trend/course.hpp"

namespace sweepd {
namespace {

/// Those are the latest runs of each track.
void keep_to(const std::set<RunId>& shown, Tracks& tracks) {
  for (auto& [key, track] : tracks) {
    const auto first = std::ranges::find_if(track.runs, [&](RunId run) { return shown.contains(run); });
    const auto count = static_cast<std::size_t>(track.runs.end() - first);
    keep_last(track.runs, count);
    keep_last(track.values, count);
    keep_last(track.settings, count);
    keep_last(track.gpus, count);
    keep_last(track.names, count);
    std::erase_if(track.change_points,
                  [&](const ChangePointView& point) { return !shown.contains(point.run); });
  }
  std::erase_if(tracks, [](const auto& entry) { return entry.second.runs.empty(); });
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
  if (runs.empty()) return tracks;
  const RunSpec latest = store.runs.spec(runs.back().id);
  for (const RunRow& run : runs) {
    const RunFigures figures = reader.load_figures(run.id);
    for (const auto& [name, own] : figures) {
      // A run that is on no line may have picked one config of several, with --only.
      const bool goes_on =
          run.line && is_same_config({latest.baseline, latest.has_one_config()}, {name, figures.size() == 1});
      const std::string& config = goes_on ? latest.baseline : name;
      if (!is_one_of(request.config, {"", config, name})) continue;
      std::vector<Track*>& known = by_series[config];
      known.resize(reader.series().size());
      for (const Figure& figure : own.figures) {
        Track*& track = known[figure.series];
        if (track == nullptr) track = &tracks[{config, figure.series}];
        track->runs.push_back(run.id);
        track->values.push_back(figure.median);
        track->settings.push_back(figure.settings);
        track->gpus.push_back(figure.gpus);
        track->names.push_back(figure.name);
      }
    }
  }
  reader.require_metrics();
  return tracks;
}

PastRun past_run(Store& store, const RunRow& run) {
  StringMap commits = store.runs.commits(run.id);
  const std::string commit = value_or(commits, "");
  std::erase_if(commits, [&](const auto& entry) { return entry.second == commit; });
  return {run.id, run.label, iso_time(run.submitted_at), run.state, unless_empty(commit), commits, run.line};
}

std::vector<RunRow> runs_of_sweep(Store& store, const ReadHistory& request) {
  std::vector<RunRow> runs = store.runs.of_sweep(request.sweep, INT32_MAX);
  if (!runs.empty()) return runs;
  const std::string& name = request.sweep.name;
  const Strings known = store.runs.sweeps();
  fail(Fault::kInput, "no run of the sweep '{}' has ended{}", one_line(name, 80),
       known.empty() || is_listed(known, name) ? "" : "; " + suggest(name, known));
}

Verbatim history_of_sweep(const ReadHistory& request) {
  Store store(request.database, ReadOnly());
  const std::vector<RunRow> all = runs_of_sweep(store, request);
  const auto limit = static_cast<std::size_t>(request.limit);
  std::vector<RunRow> latest = all;
  keep_last(latest, limit);
  // With the runs before those, since a step is judged by the noise that came before it.
  std::vector<RunRow> runs =
      request.all ? latest : runs_to_plot(store, all, request.branch, limit + kNightsOfUse);
  SampleReader samples = store.read_samples(ids_of(runs), request.metric);
  Tracks tracks = load_tracks(store, samples, runs, request);
  // A series that has changed its name is found by any of them.
  const auto is_asked_for = [&](const Tracks::value_type& entry) {
    return std::ranges::any_of(entry.second.names, [&](const SeriesName* name) {
      return contains(name->shown.benchmark, request.benchmark) ||
             contains(name->given.benchmark, request.benchmark);
    });
  };
  find_change_points(store, samples, runs, tracks, is_asked_for, request.min_effect);
  keep_last(runs, limit);
  const std::vector<RunId> ids = ids_of(runs);
  const std::set<RunId> shown(ids.begin(), ids.end());
  keep_to(shown, tracks);
  HistoryView view{request.sweep.name, request.sweep.folder, runs.back().submitter.name};
  if (!request.all) view.line = runs.back().line;
  for (const RunRow& run : all) {
    const bool is_compared = shown.contains(run.id);
    if (!is_compared && run.place < latest.front().place) continue;
    view.runs.push_back(past_run(store, run));
    view.runs.back().is_compared = is_compared;
  }
  // The lists of numbers are written directly, which is several times quicker.
  const auto most = static_cast<std::size_t>(request.latest.value_or(INT32_MAX));
  Strings benchmarks;
  for (const auto& [key, track] : tracks) {
    Json rest = TrackView{series_view(key.first, samples.series()[key.second], track.names.back()),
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
