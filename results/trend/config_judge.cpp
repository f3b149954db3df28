#include "results/trend/config_judge.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace sweepd {

ConfigJudge::ConfigJudge(const Line& line, ConfigNights nights, const std::vector<Series>& series,
                         const std::vector<Alert*>& alerts)
    : line_(line), nights_(line.runs), series_(series), tracks_(std::move(nights), series, line.min_effect) {
  for (Alert* alert : alerts) {
    for (AlertedSeries& one : alert->series) {
      const std::optional<std::size_t> index = tracks_.find(one);
      const std::optional<Episode> episode = nights_.episode_of(*alert, one);
      if (index && episode) entries_[*index].push_back({alert, &one, *episode});
    }
  }
  for (const auto& [index, values] : tracks_.values())
    spikes_.add(values.costs, series_[index].better == Better::kHigher ? -1 : 1);
  for (const auto& [index, values] : tracks_.values()) {
    flaky_ += tracks_.has_ever_failed(index) ? 1 : 0;
    if (!tracks_.has_value_tonight(index)) continue;
    trace(index);
    neighbours_.add(courses_.at(index).begin()->second);
    rivals_[series_[index].place] += courses_.at(index).size();
  }
}

const std::vector<ConfigJudge::Entry>& ConfigJudge::entries_of(std::size_t index) const {
  static const std::vector<Entry> none;
  const auto found = entries_.find(index);
  return found == entries_.end() ? none : found->second;
}

void ConfigJudge::trace(std::size_t index) {
  for (const int sign : {1, -1}) {
    if (series_[index].better == (sign > 0 ? Better::kHigher : Better::kLower)) continue;
    TimeSeries own = tracks_.on_tonights_cards(index);
    for (double& cost : own.costs) cost *= sign;
    for (const Entry& entry : entries_of(index)) {
      if (entry.alert->is_told() && entry.series->value)
        own.episodes.push_back(
            on_scale(entry.episode, *entry.series, series_[index].unit, tracks_.scale_of(index), sign));
    }
    courses_[index].insert_or_assign(sign, Course(own, line_.min_effect, spikes_));
  }
}

double ConfigJudge::position_of(std::size_t index, const AlertedSeries& one, double value) const {
  return tracks_.scale_of(index).position(one.in_unit(series_[index].unit, value));
}

bool ConfigJudge::has_recovered(std::size_t index, const Entry& entry) const {
  const AlertedSeries& one = *entry.series;
  if (!tracks_.has_value_tonight(index)) return false;
  if (one.failures) {
    const std::vector<NightsLaunches> launches = tracks_.launches_of(index);
    return has_stopped_failing(std::span(launches).subspan(entry.episode.first), one.failures->before,
                               one.failures->after);
  }
  if (!one.value) return true;
  const double level = position_of(index, one, one.level);
  const double step = position_of(index, one, *one.value) - level;
  const int sign = step > 0 ? 1 : -1;
  const auto course = courses_.at(index).find(sign);
  return course != courses_.at(index).end() && course->second.has_recovered(sign * level, sign * step) &&
         !tracks_.may_only_seem_recovered(index, entry.episode.first, step);
}

void ConfigJudge::mark_recoveries() {
  for (auto& [index, entries] : entries_) {
    bool has_any = false;
    for (Entry& entry : entries) {
      if (!entry.alert->is_live() || entry.series->recovered_in || !has_recovered(index, entry)) continue;
      entry.series->recovered_in = line_.runs.back();
      entry.episode.end = line_.runs.size() - 1;
      has_any = true;
    }
    if (has_any) trace(index);
  }
}

bool ConfigJudge::is_news(std::size_t index, const Loss& loss, std::size_t plain) const {
  // However long its confirmation has had to wait.
  const Alert* known = suspicion_of(index, loss);
  if (known != nullptr && nights_.of(known->first_run) <= plain) return true;
  const bool is_before_first_night = line_.judged_among(0, plain + 1) == 0;
  return !is_before_first_night && line_.judged_among(plain, line_.runs.size()) <= kLongestOnset;
}

std::optional<Loss> ConfigJudge::step_of(std::size_t index, int sign, const Course& course) const {
  const auto loss_in = [&](const LevelStep& step, bool has_lasted) {
    return Loss{alerted_series(index, sign * step.before, sign * step.after), step.onsets, has_lasted,
                step.undoes_gain};
  };
  const std::optional<LevelStep> lasting = course.new_loss();
  if (lasting && is_news(index, loss_in(*lasting, true), lasting->found)) return loss_in(*lasting, true);

  Caution caution{rivals_.at(series_[index].place), tracks_.scale_of(index).shift_of(line_.max_loss)};
  for (const Entry& entry : entries_of(index)) {
    if (entry.alert->state == AlertState::kDismissed && entry.series->value)
      caution.cleared = {nights_.of(entry.alert->raised_by),
                         sign * position_of(index, *entry.series, *entry.series->value)};
  }
  const std::optional<LevelStep> suspected = suspicion_in(course, neighbours_, caution);
  return suspected ? std::optional(loss_in(*suspected, false)) : std::nullopt;
}

std::optional<Loss> ConfigJudge::failure_of(std::size_t index) const {
  if (line_.benchmarks_may_differ || !tracks_.has_ever_failed(index)) return std::nullopt;
  std::optional<std::size_t> alerted;  // The night on which its latest alert began.
  std::vector<NightsLaunches> launches = tracks_.launches_of(index);
  for (const Entry& entry : entries_of(index)) {
    if (!entry.alert->is_told() || entry.series->value) continue;
    alerted = std::max(alerted.value_or(0), entry.episode.first);
    // What was mended says nothing of how often it fails, and nor does the time before a rate that stands.
    const auto night = [&](std::size_t number) {
      return launches.begin() + static_cast<std::ptrdiff_t>(number);
    };
    if (entry.episode.end > entry.episode.first)
      std::fill(night(entry.episode.first), night(*entry.episode.end), NightsLaunches());
    if (!entry.episode.end) std::fill(night(0), night(entry.episode.first), NightsLaunches());
  }

  const auto absence = tracks_.absence_of(index);
  if (absence && (absence->was_steady || alerted)) {
    const std::size_t onset = absence->nights.front();
    const bool has_lasted = absence->nights.size() > 1;
    Loss loss{alerted_series(index, absence->last_value, std::nullopt), {onset}, has_lasted};
    if (alerted >= onset || !is_news(index, loss, absence->nights[has_lasted ? 1 : 0])) return std::nullopt;
    return loss;
  }
  if (!absence && !tracks_.has_value_tonight(index)) return std::nullopt;
  const std::optional<FailureStep> step = failure_step_in(launches, flaky_);
  if (!step || alerted >= step->onset) return std::nullopt;
  const double value = absence ? absence->last_value : tracks_.values().at(index).costs.back();
  Loss loss{alerted_series(index, value, std::nullopt), {step->onset}, step->has_lasted};
  loss.series.failures = {step->before, step->after};
  return loss;
}

std::vector<Loss> ConfigJudge::losses_of(std::size_t index) const {
  std::vector<Loss> losses;
  if (auto failure = failure_of(index)) losses.push_back(std::move(*failure));
  if (!courses_.contains(index)) return losses;
  for (const auto& [sign, course] : courses_.at(index)) {
    if (auto step = step_of(index, sign, course)) losses.push_back(std::move(*step));
  }
  return losses;
}

const Alert* ConfigJudge::suspicion_of(std::size_t index, const Loss& loss) const {
  const Alert* found = nullptr;
  for (const Entry& entry : entries_of(index)) {
    const bool is_same_kind = entry.series->value.has_value() == loss.series.value.has_value();
    if (entry.alert->is_suspicion() && is_same_kind &&
        nights_.of(entry.alert->raised_by) >= loss.onsets.front())
      found = entry.alert;
  }
  return found;
}

std::vector<Loss> ConfigJudge::new_losses() const {
  std::vector<Loss> found;
  for (const auto& [index, values] : tracks_.values()) {
    for (Loss& loss : losses_of(index)) {
      const Alert* known = suspicion_of(index, loss);
      if (known == nullptr || (loss.has_lasted && known->state != AlertState::kSuspected))
        found.push_back(std::move(loss));
    }
  }
  return found;
}

Standing ConfigJudge::standing_of(std::size_t index) const {
  Standing standing;
  if (courses_.contains(index)) {
    const auto& [sign, course] = *courses_.at(index).begin();
    const std::vector<Course::Night>& nights = course.nights();
    const std::size_t earlier = nights.size() - 1;
    standing = {earlier,
                course.can_judge(),
                sign * nights.back().level,
                sign * nights[earlier - std::min<std::size_t>(earlier, 1)].cost,
                sign * nights.back().cost,
                neighbours_.spread_of(course, earlier)};
  }
  for (const Entry& entry : entries_of(index)) {
    if (!is_open(entry.alert->state) || entry.episode.end || std::exchange(standing.is_alerted, true))
      continue;
    if (entry.series->value) standing.level = position_of(index, *entry.series, entry.series->level);
  }
  for (const Loss& loss : losses_of(index)) {
    const Alert* known = suspicion_of(index, loss);
    if (loss.series.value && !loss.undoes_gain && !standing.is_alerted)
      standing.level = position_of(index, loss.series, loss.series.level);
    if (known != nullptr && known->state == AlertState::kDismissed && !loss.has_lasted) continue;
    standing.suspected = loss.series;
    if (known != nullptr && known->is_under_way) standing.confirming_run = known->follow_ups.back();
    break;
  }
  return standing;
}

std::map<std::size_t, Standing> ConfigJudge::standings() const {
  std::map<std::size_t, Standing> standings;
  for (const auto& [index, values] : tracks_.values()) standings[index] = standing_of(index);
  return standings;
}

bool ConfigJudge::was_cleared(const AlertedSeries& one, std::size_t onset) const {
  return std::ranges::any_of(entries_of(tracks_.find(one).value()), [&](const Entry& entry) {
    return entry.alert->state == AlertState::kDismissed && entry.episode.first == onset;
  });
}

std::int64_t ConfigJudge::earlier_good_run(const std::vector<AlertedSeries>& series,
                                           std::size_t onset) const {
  constexpr std::size_t kNightsOfDoubt = 15;
  for (const AlertedSeries& one : series) {
    for (const Entry& entry : entries_of(tracks_.find(one).value())) {
      const std::optional<std::size_t> end = entry.episode.end;
      if (entry.episode.was_confirmed && end && *end < onset && *end + kNightsOfDoubt >= onset)
        return entry.alert->last_good_run;
    }
  }
  return 0;
}

std::int64_t ConfigJudge::last_good_run(const AlertedSeries& one, std::size_t onset) const {
  const std::size_t index = tracks_.find(one).value();
  const TimeSeries values = one.value ? tracks_.on_tonights_cards(index) : tracks_.values().at(index);
  std::size_t night = onset - 1;
  while (night > 0 && std::isnan(values.costs[night])) --night;
  return line_.runs[night];
}

AlertedSeries ConfigJudge::alerted_series(std::size_t index, double level, std::optional<double> now) const {
  const Series& one = series_[index];
  const Scale scale = tracks_.scale_of(index);
  AlertedSeries alerted{tracks_.key_of(index), one.matrix, one.unit, scale.value(level)};
  if (now) alerted.value = scale.value(*now);
  return alerted;
}

}  // namespace sweepd
