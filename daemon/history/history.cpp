#include "daemon/history/history.hpp"

#include <charconv>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/analysis/sides.hpp"
#include "daemon/history/plotted_runs.hpp"
#include "results/identity/settings.hpp"
#include "results/identity/stable_names.hpp"
#include "results/identity/work.hpp"
#include "results/series/config_identity.hpp"
#include "results/series/scale.hpp"
#include "results/stats/cards.hpp"
#include "results/stats/comparison.hpp"
#include "results/stats/looks.hpp"
#include "results/trend/step_detector.hpp"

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

/// Nothing where the value before is zero, or the two have different signs.
std::optional<double> ratio_of_levels(double before, double after) {
  if (before == 0 || after / before < 0) return std::nullopt;
  return after / before;
}

/// A metric whose direction is unknown is taken as a cost.
double sign_of_losses(Better better) { return better == Better::kHigher ? -1 : 1; }

/// With one more night than the runs, so that the detector learns from them all.
TimeSeries costs_of(const Track& track, const std::vector<RunRow>& runs, Better better, const Scale& scale) {
  TimeSeries series{std::vector<double>(runs.size() + 1, NAN)};
  std::size_t night = 0;
  for (std::size_t at = 0; at < track.runs.size(); ++at) {
    while (runs[night].id != track.runs[at]) ++night;
    series.costs[night] = sign_of_losses(better) * scale.position(track.values[at]);
  }
  return series;
}

/// Over a few runs on each side of the step, so that their own variation shows.
WorkChange work_around(const Track& track, std::size_t step) {
  constexpr std::size_t kRunsEachSide = 4;
  const std::span<const std::string* const> all = track.settings;
  return change_of_work(work_in(all.first(step).last(std::min(step, kRunsEachSide))),
                        work_in(all.subspan(step, std::min(all.size() - step, kRunsEachSide))));
}

ChangePointView change_view(HostChanges& changes, const Track& track, const LastingStep& step,
                            const Series& series, const Scale& scale) {
  const Better better = series.better;
  const std::vector<Difference>& host = changes.between(track.runs[step.index - 1], track.runs[step.index]);
  const Strings settings{*track.settings[step.index - 1], *track.settings[step.index]};
  const double sign = sign_of_losses(better);
  const bool is_worse = better == Better::kUnknown || step.after > step.before;
  const WorkChange work = counts_requests(series.metric) ? WorkChange() : work_around(track, step.index);
  const Verdict gain =
      work.may_explain(step.after - step.before) ? Verdict::kInconclusive : Verdict::kImproved;
  Strings differing = differing_settings(settings);
  append(differing, work.amounts);
  const std::string& earlier = track.names[step.index - 1]->given.benchmark;
  const std::string& later = track.names[step.index]->given.benchmark;
  if (blurred_name(earlier) != blurred_name(later))
    differing.insert(differing.begin(),
                     formatted("benchmark ({}, {})", one_line(earlier, 100), one_line(later, 100)));
  return {track.runs[step.index],
          track.runs[step.index - 1],
          ratio_of_levels(scale.value(sign * step.before), scale.value(sign * step.after)),
          is_worse ? Verdict::kRegressed : gain,
          !host.empty(),
          host,
          differing};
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
  // A series that has changed its name is found by any of them.
  const auto is_asked_for = [&](const SeriesName* name) {
    return contains(name->shown.benchmark, request.benchmark) ||
           contains(name->given.benchmark, request.benchmark);
  };
  std::erase_if(tracks,
                [&](const auto& entry) { return std::ranges::none_of(entry.second.names, is_asked_for); });
  return tracks;
}

Tracks read_history_of(Store& store, SampleReader& samples, const std::vector<RunRow>& runs,
                       const ReadHistory& request) {
  Tracks tracks = load_tracks(store, samples, runs, request);
  std::vector<TimeSeries> costs;
  costs.reserve(tracks.size());
  const double min_effect = request.min_effect.value_or(store.runs.spec(runs.back().id).min_effect);
  const auto scale_of = [&](const Series& series) { return Scale(series.metric, series.unit, min_effect); };
  for (const auto& [key, track] : tracks) {
    const Series& series = samples.series()[key.second];
    costs.push_back(costs_of(track, runs, series.better, scale_of(series)));
  }
  const StepDetector detector(std::move(costs), min_effect);
  HostChanges host_changes(store.machine);
  std::size_t index = 0;
  for (auto& [key, track] : tracks) {
    for (const LastingStep& step : detector.lasting_steps(index)) {
      if (may_be_the_cards(*track.gpus[step.index - 1], *track.gpus[step.index], step.after - step.before))
        continue;
      const Series& series = samples.series()[key.second];
      track.change_points.push_back(change_view(host_changes, track, step, series, scale_of(series)));
    }
    ++index;
  }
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
  const std::vector<RunRow> runs = request.all ? latest : runs_to_plot(store, all, request.branch, limit);
  SampleReader samples = store.read_samples(ids_of(runs), request.metric);
  const Tracks tracks = read_history_of(store, samples, runs, request);
  HistoryView view{request.sweep.name, request.sweep.folder, runs.back().submitter.name};
  if (!request.all) view.line = runs.back().line;
  for (const RunRow& run : all) {
    const bool is_compared = std::ranges::binary_search(runs, run.id, {}, &RunRow::id);
    if (!is_compared && run.id < latest.front().id) continue;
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
