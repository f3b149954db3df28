#include "daemon/history/change_points.hpp"

#include "base/text.hpp"
#include "results/identity/settings.hpp"
#include "results/identity/stable_names.hpp"
#include "results/identity/work.hpp"
#include "results/series/config_identity.hpp"
#include "results/series/scale.hpp"
#include "results/stats/cards.hpp"
#include "results/trend/line.hpp"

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

TimeSeries costs_of(const Track& track, const std::vector<RunRow>& runs, Better better, const Scale& scale) {
  TimeSeries series{std::vector<double>(runs.size(), NAN)};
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

/// `index` is that of its first value in the track.
ChangePointView change_view(HostChanges& changes, const Track& track, const LevelStep& step,
                            std::size_t index, const Series& series, const Scale& scale) {
  const Better better = series.better;
  const std::vector<Difference>& host = changes.between(track.runs[index - 1], track.runs[index]);
  const Strings settings{*track.settings[index - 1], *track.settings[index]};
  const double sign = sign_of_losses(better);
  const bool is_worse = better == Better::kUnknown || step.after > step.before;
  const WorkChange work = counts_requests(series.metric) ? WorkChange() : work_around(track, index);
  const Verdict gain =
      work.may_explain(step.after - step.before) ? Verdict::kInconclusive : Verdict::kImproved;
  Strings differing = differing_settings(settings);
  append(differing, work.amounts);
  const std::string& earlier = track.names[index - 1]->given.benchmark;
  const std::string& later = track.names[index]->given.benchmark;
  if (blurred_name(earlier) != blurred_name(later))
    differing.insert(differing.begin(),
                     formatted("benchmark ({}, {})", one_line(earlier, 100), one_line(later, 100)));
  return {track.runs[index],
          track.runs[index - 1],
          ratio_of_levels(scale.value(sign * step.before), scale.value(sign * step.after)),
          is_worse ? Verdict::kRegressed : gain,
          !host.empty(),
          host,
          differing};
}

/// The alerts of the line that some runs are on, by the series that they name.
class AlertedEpisodes {
 public:
  struct Entry {
    std::string config;
    bool was_only_one = false;
    AlertedSeries series;
    Episode episode;
    RunId last_good_run = 0;
  };

  AlertedEpisodes(Store& store, const std::vector<RunRow>& runs)
      : has_one_config_(store.runs.spec(runs.back().id).has_one_config()) {
    const std::vector<RunId> ids = ids_of(runs);
    for (const Alert& alert : store.alerts.until(runs.back(), WhichAlerts::kTold)) {
      const bool was_only_one = store.runs.spec(alert.first_run).has_one_config();
      for (const AlertedSeries& one : alert.series) {
        const std::optional<Episode> episode = NightsOfRuns(ids).episode_of(alert, one);
        if (episode)
          by_key_.emplace(one, Entry{alert.config, was_only_one, one, *episode, alert.last_good_run});
      }
    }
  }

  [[nodiscard]] std::vector<Entry> of(const std::string& config, const Track& track) const {
    std::vector<Entry> entries;
    if (by_key_.empty()) return entries;
    std::set<SeriesKey> keys;
    for (std::size_t at = 0; at < track.names.size(); ++at) {
      if (at == 0 || track.names[at] != track.names[at - 1]) keys.insert(track.names[at]->shown);
    }
    for (const SeriesKey& key : keys) {
      for (auto [found, end] = by_key_.equal_range(key); found != end; ++found) {
        const Entry& entry = found->second;
        if (is_same_config({config, has_one_config_}, {entry.config, entry.was_only_one}))
          entries.push_back(entry);
      }
    }
    return entries;
  }

 private:
  bool has_one_config_;
  std::multimap<SeriesKey, Entry> by_key_;
};

}  // namespace

void find_change_points(Store& store, const SampleReader& reader, const std::vector<RunRow>& runs,
                        Tracks& tracks, const TrackChoice& is_wanted, std::optional<double> min_effect) {
  if (runs.empty()) return;
  const double least = min_effect.value_or(store.runs.spec(runs.back().id).min_effect);
  const AlertedEpisodes alerted(store, runs);
  const std::vector<RunId> ids = ids_of(runs);
  HostChanges host_changes(store.machine);
  const auto scale_of = [&](const Series& series) { return Scale(series.metric, series.unit, least); };
  std::map<std::string, Spikes> spikes;
  std::map<const Track*, TimeSeries> costs;
  for (const auto& [key, track] : tracks) {
    const Series& series = reader.series()[key.second];
    costs[&track] = costs_of(track, runs, series.better, scale_of(series));
    spikes[key.first].add(costs[&track].costs);
  }
  if (is_wanted) std::erase_if(tracks, [&](const Tracks::value_type& entry) { return !is_wanted(entry); });

  for (auto& [key, track] : tracks) {
    const Series& series = reader.series()[key.second];
    const Scale scale = scale_of(series);
    TimeSeries& own = costs.at(&track);
    for (const AlertedEpisodes::Entry& entry : alerted.of(key.first, track)) {
      if (entry.series.value) {
        own.episodes.push_back(
            on_scale(entry.episode, entry.series, series.unit, scale, sign_of_losses(series.better)));
      } else if (entry.episode.first > 0) {
        track.change_points.push_back(
            {runs[entry.episode.first].id, entry.last_good_run, std::nullopt, Verdict::kMissing});
      }
    }
    for (const LevelStep& step : Course(own, least, spikes.at(key.first)).steps()) {
      const auto earlier = std::span(own.costs).first(step.onsets.front());
      const auto index = static_cast<std::size_t>(
          std::ranges::count_if(earlier, [](double cost) { return !std::isnan(cost); }));
      if (index == 0 || index == track.runs.size()) continue;
      if (!step.is_known &&
          may_be_the_cards(*track.gpus[index - 1], *track.gpus[index], step.after - step.before))
        continue;
      track.change_points.push_back(change_view(host_changes, track, step, index, series, scale));
    }
    std::ranges::stable_sort(track.change_points, {},
                             [&](const ChangePointView& point) { return NightsOfRuns(ids).of(point.run); });
  }
}

}  // namespace sweepd
