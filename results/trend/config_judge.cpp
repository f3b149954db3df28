#include "results/trend/config_judge.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "results/identity/settings.hpp"
#include "results/identity/stable_names.hpp"
#include "results/identity/work.hpp"
#include "results/measurement.hpp"
#include "results/series/job_costs.hpp"
#include "results/series/units.hpp"
#include "results/stats/cards.hpp"

namespace sweepd {
namespace {

constexpr std::size_t kEnoughNights = 4;

bool are_alike(const std::string* slots, const std::string* others) {
  return slots == others || (slots != nullptr && others != nullptr && are_same_cards(*slots, *others));
}

bool is_absent(double value) { return std::isnan(value); }

std::ptrdiff_t count_present(const TimeSeries& series) {
  return std::ssize(series.costs) - std::ranges::count_if(series.costs, is_absent);
}

}  // namespace

ConfigJudge::ConfigJudge(const std::vector<std::int64_t>& runs, ConfigNights nights,
                         const std::vector<Series>& series, std::vector<Alert*> alerts, double min_effect)
    : runs_(runs),
      nights_(std::move(nights)),
      series_(series),
      alerts_(std::move(alerts)),
      min_effect_(min_effect),
      names_(series.size()) {
  for (std::size_t night = 0; night < nights_.size(); ++night) {
    if (nights_[night] == nullptr) continue;
    for (const Figure& figure : nights_[night]->figures) take_figure(figure, night);
  }
  for (const auto& [index, values] : values_) index_of_[key_of(index)] = index;
  if (!alerts_.empty()) note_alerts();
}

void ConfigJudge::take_figure(const Figure& figure, std::size_t night) {
  TimeSeries& values = values_[figure.series];
  values.costs.resize(nights_.size(), NAN);
  const Scale scale = scale_of(figure.series);
  values.costs[night] = scale.position(figure.median);
  if (night + 1 == nights_.size() && figure.error >= 0)
    values.error = figure.error * (scale.is_of_differences() ? values.costs[night] : 1);
  std::vector<const SeriesName*>& names = names_[figure.series];
  if (figure.name != nullptr && (names.empty() || names.back() != figure.name)) names.push_back(figure.name);
  if (has_facts(*figure.settings) && !counts_requests(series_[figure.series].metric)) {
    work_[figure.series].resize(nights_.size());
    work_[figure.series][night] = figure.settings;
  }
  if (figure.gpus->empty()) return;
  std::vector<const std::string*>& slots = slots_[figure.series];
  slots.resize(nights_.size());
  slots[night] = figure.gpus;
}

// An alert keeps the name that a series had then, which may have held another date, port or model.
void ConfigJudge::note_alerts() {
  std::map<SeriesKey, std::size_t> by_blurred_key;
  for (const auto& [index, values] : values_) {
    for (const SeriesName* name : names_[index]) {
      by_blurred_key[blurred_key(name->shown)] = index;
      if (name->given != name->shown) by_blurred_key[blurred_key(name->given)] = index;
    }
  }
  for (Alert* alert : alerts_) {
    for (std::size_t position = 0; position < alert->series.size(); ++position) {
      const SeriesKey& key = alert->series[position];
      if (const auto exact = index_of_.find(key); exact != index_of_.end()) {
        note_alerted({alert, position, exact->second});
      } else if (const auto alike = by_blurred_key.find(blurred_key(key)); alike != by_blurred_key.end()) {
        note_alerted({alert, position, alike->second});
      }
    }
  }
}

void ConfigJudge::note_alerted(const Alerted& alerted) {
  alerted_.push_back(alerted);
  const AlertedSeries& one = alerted.alert->series[alerted.position];
  const std::size_t index = alerted.index;
  Episode episode{.first = night_of(alerted.alert->first_run), .was_confirmed = alerted.alert->was_confirmed};
  latest_alert_[index] = std::max(latest_alert_[index], episode.first);
  if (!one.value) return;
  latest_step_[index] = std::max(latest_step_[index], episode.first);
  if (one.recovered_in) episode.end = night_of(*one.recovered_in);
  values_[index].episodes.push_back(episode);
}

void ConfigJudge::add_watched(std::vector<TimeSeries>& watched) {
  for (const auto& [index, values] : values_) {
    if (is_absent(values.costs.back())) continue;
    for (const int sign : {1, -1}) {
      const Better better_this_way = sign > 0 ? Better::kHigher : Better::kLower;
      if (series_[index].better == better_this_way) continue;
      watched_as_[{index, sign}] = watched.size();
      watched.push_back(on_tonights_cards(index));
      for (double& cost : watched.back().costs) cost *= sign;
    }
  }
}

bool ConfigJudge::has_recovered(const StepDetector& detector, const Alerted& alerted) const {
  const AlertedSeries& one = alerted.alert->series[alerted.position];
  if (is_absent(values_.at(alerted.index).costs.back())) return false;
  if (!one.value) return true;
  const Unit then = parse_unit(one.unit);
  const Unit now = parse_unit(series_[alerted.index].unit);
  const Conversion convert = then.dimension == now.dimension ? Conversion(then, now) : Conversion();
  const double level = scale_of(alerted.index).position(convert(one.level));
  const double step = scale_of(alerted.index).position(convert(*one.value)) - level;
  const int sign = step > 0 ? 1 : -1;
  const auto watched = watched_as_.find({alerted.index, sign});
  if (watched == watched_as_.end() || !detector.has_recovered(watched->second, sign * level, sign * step))
    return false;
  if (may_owe_recovery_to_work(alerted.index, night_of(alerted.alert->first_run), step)) return false;
  // Faster cards can make up for a small step.
  const auto slots = slots_.find(alerted.index);
  if (slots == slots_.end() || std::abs(step) >= 2 * kSpreadOfCards) return true;
  return are_alike(slots->second.back(), slots->second[night_of(alerted.alert->first_run)]);
}

std::set<std::size_t> ConfigJudge::find_recoveries(const StepDetector& detector) {
  std::set<std::size_t> recovered;
  for (const Alerted& alerted : alerted_) {
    AlertedSeries& one = alerted.alert->series[alerted.position];
    if (!alerted.alert->is_live() || one.recovered_in || !has_recovered(detector, alerted)) continue;
    one.recovered_in = runs_.back();
    if (one.value) recovered.insert(alerted.index);
  }
  return recovered;
}

void ConfigJudge::find_steps(const StepDetector& detector, const std::set<std::size_t>& recovered,
                             SeriesByOnset& found) const {
  std::map<Way, LevelStep> steps;
  std::map<std::size_t, std::size_t> votes;  // By night.
  for (const auto& [way, watched] : watched_as_) {
    if (recovered.contains(way.first)) continue;
    const std::optional<LevelStep> step = detector.latest_step(watched);
    if (!step) continue;
    steps[way] = *step;
    for (const std::size_t onset : step->onsets) ++votes[onset];
  }
  for (const Alert* alert : alerts_) {
    if (alert->is_live()) votes[night_of(alert->first_run)] += alert->series.size();
  }
  for (const auto& [way, step] : steps) {
    const auto [index, sign] = way;
    const std::size_t onset =
        *std::ranges::max_element(step.onsets, {}, [&](std::size_t night) { return votes[night]; });
    if (latest_step_.contains(index) && latest_step_.at(index) >= onset) continue;
    found[onset].push_back(alerted_series(index, sign * step.level, sign * (step.level + step.size)));
  }
}

std::vector<double> ConfigJudge::recent_values(std::size_t index) const {
  constexpr std::size_t kSteadyNights = 3;
  const std::vector<double>& all = values_.at(index).costs;
  const auto first = static_cast<std::size_t>(std::ranges::find_if_not(all, is_absent) - all.begin());
  std::vector<double> recent;
  for (std::size_t night = nights_.size() - 1; night > first && recent.size() < kSteadyNights; --night) {
    const ConfigFigures* earlier = nights_[night - 1];
    if (earlier != nullptr && earlier->places.contains(series_[index].place))
      recent.push_back(all[night - 1]);
  }
  return recent;
}

void ConfigJudge::find_vanished(SeriesByOnset& found) const {
  const std::size_t tonight = nights_.size() - 1;
  PlacesWithResults results;
  for (const Figure& figure : nights_.back()->figures) results.note(series_[figure.series]);
  for (const auto& [index, values] : values_) {
    if (!is_absent(values.costs.back()) || !nights_.back()->places.contains(series_[index].place)) continue;
    const bool was_alerted = latest_alert_.contains(index);
    if (was_alerted && latest_alert_.at(index) >= tonight) continue;
    const std::vector<double> recent = recent_values(index);
    if (recent.empty() || is_absent(recent.front()) || results.replace(series_[index])) continue;
    const bool comes_and_goes = !was_alerted && std::ranges::any_of(recent, is_absent);
    if (!comes_and_goes && !is_divided_tonight(index))
      found[tonight].push_back(alerted_series(index, recent.front(), std::nullopt));
  }
}

std::int64_t ConfigJudge::last_good_run(const AlertedSeries& one, std::size_t onset) const {
  const std::size_t index = index_of_.at(one);
  const TimeSeries values = one.value ? on_tonights_cards(index) : values_.at(index);
  std::size_t night = onset - 1;
  while (night > 0 && is_absent(values.costs[night])) --night;
  return runs_[night];
}

bool ConfigJudge::may_owe_recovery_to_work(std::size_t index, std::size_t first, double step) const {
  if (!work_.contains(index)) return false;
  const std::span<const std::string* const> nights = work_.at(index);
  const Work tonight = work_in(nights.last(1));
  const auto differs_from = [&](std::size_t night) {
    return change_of_work(work_in(nights.subspan(night, 1)), tonight).size > std::abs(step) / 2;
  };
  std::size_t good = first == 0 ? 0 : first - 1;
  while (good > 0 && nights[good] == nullptr) --good;
  // Where the work is as it was on the bad night too, it is no cause.
  return differs_from(good) && differs_from(first);
}

// Once there are enough of them, only the nights that did much the same work. Less work for a while is no
// level.
TimeSeries ConfigJudge::with_tonights_work(std::size_t index) const {
  const TimeSeries& all = values_.at(index);
  if (!work_.contains(index)) return all;
  const std::span<const std::string* const> nights = work_.at(index);
  const Work tonight = work_in(nights.last(1));
  TimeSeries same = all;
  for (std::size_t night = 0; night < nights.size(); ++night) {
    if (nights[night] != nights.back() &&
        change_of_work(work_in(nights.subspan(night, 1)), tonight).size > std::log(kPlainlyDifferent))
      same.costs[night] = NAN;
  }
  return std::cmp_greater(count_present(same), kEnoughNights) ? same : all;
}

// Only the nights on the same GPU slot or, while those are few, all of them with the cards' spread as noise.
TimeSeries ConfigJudge::on_tonights_cards(std::size_t index) const {
  TimeSeries all = with_tonights_work(index);
  if (!slots_.contains(index)) return all;
  const std::vector<const std::string*>& slots = slots_.at(index);
  TimeSeries same = all;
  for (std::size_t night = 0; night < slots.size(); ++night) {
    if (!are_alike(slots[night], slots.back())) same.costs[night] = NAN;
  }
  if (count_present(same) >= std::min<std::ptrdiff_t>(kEnoughNights, count_present(all))) return same;
  all.error = std::max(all.error.value_or(0), kSpreadOfCards / 4);
  return all;
}

bool ConfigJudge::is_divided_tonight(std::size_t index) const {
  const SeriesKey& key = key_of(index);
  const std::string start = key.variant.empty() ? "" : key.variant + " ";
  for (auto entry = index_of_.upper_bound(key); entry != index_of_.end(); ++entry) {
    const SeriesKey& other = entry->first;
    if (other.job != key.job || other.cell != key.cell || other.benchmark != key.benchmark) break;
    const TimeSeries& values = values_.at(entry->second);
    if (other.metric == key.metric && other.variant.starts_with(start) && count_present(values) == 1 &&
        !is_absent(values.costs.back()))
      return true;
  }
  return false;
}

Scale ConfigJudge::scale_of(std::size_t index) const {
  return {series_[index].metric, series_[index].unit, min_effect_};
}

const SeriesKey& ConfigJudge::key_of(std::size_t index) const {
  return names_[index].empty() ? series_[index].key() : names_[index].back()->shown;
}

std::size_t ConfigJudge::night_of(std::int64_t run) const {
  return static_cast<std::size_t>(std::lower_bound(runs_.begin(), runs_.end() - 1, run) - runs_.begin());
}

AlertedSeries ConfigJudge::alerted_series(std::size_t index, double level, std::optional<double> now) const {
  const Series& one = series_[index];
  AlertedSeries alerted{key_of(index), one.matrix, one.unit, scale_of(index).value(level)};
  if (now) alerted.value = scale_of(index).value(*now);
  return alerted;
}

}  // namespace sweepd
