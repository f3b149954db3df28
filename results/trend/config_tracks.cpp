#include "results/trend/config_tracks.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "results/identity/settings.hpp"
#include "results/identity/stable_names.hpp"
#include "results/identity/work.hpp"
#include "results/measurement.hpp"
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

ConfigTracks::ConfigTracks(ConfigNights nights, const std::vector<Series>& series, double min_effect)
    : nights_(std::move(nights)), series_(series), min_effect_(min_effect), names_(series.size()) {
  for (std::size_t night = 0; night < nights_.size(); ++night) {
    if (nights_[night] == nullptr) continue;
    for (const Figure& figure : nights_[night]->figures) take_figure(figure, night);
  }
  for (const auto& [index, values] : values_) index_of_[key_of(index)] = index;
  for (const Figure& figure : nights_.back()->figures) results_.note(series_[figure.series]);
}

void ConfigTracks::take_figure(const Figure& figure, std::size_t night) {
  TimeSeries& values = values_[figure.series];
  values.costs.resize(nights_.size(), NAN);
  const Scale scale = scale_of(figure.series);
  values.costs[night] = scale.position(figure.median);
  if (night + 1 == nights_.size() && figure.error >= 0)
    values.error = figure.error * (scale.is_of_differences() ? values.costs[night] : 1);
  if (figure.failed > 0) failed_[figure.series][night] = figure.failed;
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

bool ConfigTracks::has_value_tonight(std::size_t index) const {
  return !is_absent(values_.at(index).costs.back());
}

bool ConfigTracks::was_due(std::size_t index, std::size_t night) const {
  return nights_[night] != nullptr && nights_[night]->places.contains(series_[index].place);
}

bool ConfigTracks::has_ever_failed(std::size_t index) const {
  const std::vector<double>& costs = values_.at(index).costs;
  for (auto cost = std::ranges::find_if_not(costs, is_absent); cost != costs.end(); ++cost) {
    if (is_absent(*cost) && was_due(index, static_cast<std::size_t>(cost - costs.begin()))) return true;
  }
  return failed_.contains(index);
}

std::vector<NightsLaunches> ConfigTracks::launches_of(std::size_t index) const {
  const std::vector<double>& costs = values_.at(index).costs;
  std::vector<NightsLaunches> launches(nights_.size());
  const auto first = static_cast<std::size_t>(std::ranges::find_if_not(costs, is_absent) - costs.begin());
  for (std::size_t night = first; night < nights_.size(); ++night) {
    if (!was_due(index, night)) continue;
    const std::size_t tried = nights_[night]->places.at(series_[index].place);
    launches[night] = {tried, is_absent(costs[night]) ? tried : 0};
  }
  if (failed_.contains(index)) {
    for (const auto& [night, failed] : failed_.at(index)) launches[night].failed = failed;
  }
  return launches;
}

std::optional<std::size_t> ConfigTracks::find(const SeriesKey& key) const {
  if (const auto exact = index_of_.find(key); exact != index_of_.end()) return exact->second;
  if (by_blurred_key_.empty()) {
    for (const auto& [index, values] : values_) {
      for (const SeriesName* name : names_[index]) {
        by_blurred_key_[blurred_key(name->shown)] = index;
        if (name->given != name->shown) by_blurred_key_[blurred_key(name->given)] = index;
      }
    }
  }
  const auto alike = by_blurred_key_.find(blurred_key(key));
  return alike == by_blurred_key_.end() ? std::nullopt : std::optional(alike->second);
}

std::optional<ConfigTracks::Absence> ConfigTracks::absence_of(std::size_t index) const {
  constexpr std::size_t kSteadyNights = 3;
  if (has_value_tonight(index) || !was_due(index, nights_.size() - 1) || results_.replace(series_[index]))
    return std::nullopt;
  const std::vector<double>& costs = values_.at(index).costs;
  const auto first = static_cast<std::size_t>(std::ranges::find_if_not(costs, is_absent) - costs.begin());
  Absence absence;
  std::vector<double> before;
  for (std::size_t end = nights_.size(); end > first && before.size() < kSteadyNights; --end) {
    if (!was_due(index, end - 1)) continue;
    if (before.empty() && is_absent(costs[end - 1])) {
      absence.nights.insert(absence.nights.begin(), end - 1);
    } else {
      before.push_back(costs[end - 1]);
    }
  }
  if (before.empty() || is_divided_since(index, absence.nights.front())) return std::nullopt;
  absence.last_value = before.front();
  absence.was_steady = std::ranges::none_of(before, is_absent);
  return absence;
}

bool ConfigTracks::may_only_seem_recovered(std::size_t index, std::size_t first, double step) const {
  if (may_owe_recovery_to_work(index, first, step)) return true;
  // Faster cards can make up for a small step.
  const auto slots = slots_.find(index);
  if (slots == slots_.end() || std::abs(step) >= 2 * kSpreadOfCards) return false;
  return !are_alike(slots->second.back(), slots->second[first]);
}

bool ConfigTracks::may_owe_recovery_to_work(std::size_t index, std::size_t first, double step) const {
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
TimeSeries ConfigTracks::with_tonights_work(std::size_t index) const {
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
TimeSeries ConfigTracks::on_tonights_cards(std::size_t index) const {
  TimeSeries all = with_tonights_work(index);
  if (!slots_.contains(index)) return all;
  const std::vector<const std::string*>& slots = slots_.at(index);
  TimeSeries same = all;
  for (std::size_t night = 0; night < slots.size(); ++night) {
    if (!are_alike(slots[night], slots.back())) same.costs[night] = NAN;
  }
  if (count_present(same) >= std::min<std::ptrdiff_t>(kEnoughNights, count_present(all))) return same;
  all.error = std::max(all.error.value_or(0), kSpreadOfCards / 4);
  all.least_step = kSpreadOfCards;
  return all;
}

bool ConfigTracks::is_divided_since(std::size_t index, std::size_t night) const {
  const SeriesKey& key = key_of(index);
  const std::string start = key.variant.empty() ? "" : key.variant + " ";
  for (auto entry = index_of_.upper_bound(key); entry != index_of_.end(); ++entry) {
    const SeriesKey& other = entry->first;
    if (other.job != key.job || other.cell != key.cell || other.benchmark != key.benchmark) break;
    const std::span<const double> costs = values_.at(entry->second).costs;
    if (other.metric == key.metric && other.variant.starts_with(start) &&
        std::ranges::all_of(costs.first(night), is_absent) && !is_absent(costs.back()))
      return true;
  }
  return false;
}

Scale ConfigTracks::scale_of(std::size_t index) const {
  return {series_[index].metric, series_[index].unit, min_effect_};
}

const SeriesKey& ConfigTracks::key_of(std::size_t index) const {
  return names_[index].empty() ? series_[index].key() : names_[index].back()->shown;
}

}  // namespace sweepd
