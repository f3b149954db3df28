#include "results/stats/contest.hpp"

#include <algorithm>
#include <cmath>

#include "results/identity/metric_names.hpp"
#include "results/measurement.hpp"
#include "results/series/mean_choice.hpp"
#include "results/stats/looks.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

/// The last round that the side has run at all places of these series.
int rounds_of_all(const ConfigSamples& side, const std::vector<Series>& series,
                  const std::vector<std::size_t>& indexes) {
  int rounds = side.rounds;
  for (const std::size_t index : indexes) {
    if (!side.of(index).empty()) rounds = std::min(rounds, side.rounds_at(series[index].place));
  }
  return rounds;
}

/// So that sums of squares keep their precision.
void centre_columns(LaunchTable& table) {
  for (std::size_t column = 0; column < table.columns; ++column) {
    double centre = NAN;
    for (std::size_t at = column; at < table.values.size(); at += table.columns) {
      if (std::isnan(centre)) centre = table.values[at];
      table.values[at] -= centre;
    }
  }
}

}  // namespace

Contest::Contest(const std::vector<Series>& series, const Matchup& first, const ComparisonRules& rules)
    : series_(&series),
      block_(rules.is_paired ? first.candidate->block : 0),
      has_only_pairs_(first.spans_nodes),
      rules_(&rules),
      sides_{first.baseline} {}

void Contest::add(std::size_t index, const Matchup& matchup) {
  matchups_.push_back(index);
  sides_.push_back(matchup.candidate);
}

std::vector<Launch> Contest::launches_of(std::size_t side, std::size_t index) const {
  std::vector<Launch> launches = sides_[side]->of(index);
  if (side == 0 && block_ != 0)
    std::erase_if(launches, [&](const Launch& launch) { return launch.block != block_; });
  // Each imported file may hold other benchmarks, so a file is no round.
  for (std::size_t at = 0; sides_[side]->launches_are_files && at < launches.size(); ++at)
    launches[at].round = static_cast<int>(at) + 1;
  return launches;
}

std::vector<Launch> Contest::positions_of(std::size_t side, std::size_t index) const {
  return on_scale(launches_of(side, index), scale_of(index));
}

void Contest::complete() {
  choose_scales();
  summarise();
}

Contest Contest::narrowed_to(std::size_t index, const Matchup& matchup) const {
  Contest alone(*series_, matchup, *rules_);
  alone.add(index, matchup);
  alone.sizes_of_signed_ = sizes_of_signed_;
  return alone;
}

void Contest::choose_scales() {
  for (std::size_t index = 0; index < series_->size(); ++index) {
    double lowest = 0;
    double highest = 0;
    for (const ConfigSamples* side : sides_) {
      for (const Launch& launch : side->of(index)) {
        lowest = std::min(lowest, launch.value);
        highest = std::max(highest, launch.value);
      }
    }
    if (lowest == 0 || highest == 0 || sides_[0]->of(index).empty()) continue;
    std::vector<double> sizes = values_of(sides_[0]->of(index));
    for (double& size : sizes) size = std::abs(size);
    const double usual = median_of(sizes);
    sizes_of_signed_[index] = usual > 0 ? usual : std::min(-lowest, highest);
  }
}

Scale Contest::scale_of(std::size_t series) const {
  const Series& own = (*series_)[series];
  const auto found = sizes_of_signed_.find(series);
  if (found == sizes_of_signed_.end()) return {own.metric, own.unit, rules_->min_effect};
  return Scale::of_differences(own.unit, found->second, rules_->min_effect);
}

double Contest::least_change(std::size_t series) const {
  const double of_main = std::log1p(rules_->min_effect);
  if (!rules_->tails.contains(series)) return of_main;
  return std::max(of_main, scale_of(series).shift_of(rules_->max_loss_of(series)));
}

bool Contest::is_positive_on_all(std::size_t index, const std::vector<std::size_t>& measured) const {
  return std::all_of(measured.begin(), measured.end(), [&](std::size_t side) {
    const std::vector<Launch> launches = launches_of(side, index);
    return !launches.empty() && std::all_of(launches.begin(), launches.end(),
                                            [](const Launch& launch) { return launch.value > 0; });
  });
}

// A launch counts by how far its values lie from their benchmarks' usual ones, so that a gap moves it little.
void Contest::summarise() {
  means_.assign(sides_.size(), {});
  std::vector<std::size_t> measured{0};
  for (std::size_t side = 1; side < sides_.size(); ++side) {
    const auto& all = sides_[side]->launches;
    if (std::any_of(all.begin(), all.end(), [](const auto& launches) { return !launches.empty(); }))
      measured.push_back(side);
  }
  const std::vector<std::size_t> chosen = series_for_mean(*series_, [&](std::size_t index) {
    return !rules_->tails.contains(index) && is_positive_on_all(index, measured);
  });
  const std::size_t benchmarks = count_benchmarks(*series_, chosen);
  if (benchmarks < 2 || measured.size() < 2) return;
  summarised_ = benchmarks;
  const auto is_higher = [&](std::size_t index) { return (*series_)[index].better == Better::kHigher; };
  better_ = std::all_of(chosen.begin(), chosen.end(), is_higher) ? Better::kHigher : Better::kLower;

  std::vector<std::map<std::pair<int, int>, std::pair<double, int>>> sums(sides_.size());
  for (const std::size_t index : chosen) {
    std::vector<Launch> all;
    std::vector<std::size_t> side_of;
    for (const std::size_t side : measured) {
      const std::vector<Launch> launches = logarithms(launches_of(side, index));
      all.insert(all.end(), launches.begin(), launches.end());
      side_of.resize(all.size(), side);
    }
    const double usual = median_launch(all);
    for (std::size_t at = 0; at < all.size(); ++at) {
      auto& [sum, count] = sums[side_of[at]][{all[at].block, all[at].round}];
      sum += (*series_)[index].better == better_ ? all[at].value - usual : usual - all[at].value;
      ++count;
    }
  }
  for (const std::size_t side : measured) {
    const int rounds = rounds_of_all(*sides_[side], *series_, chosen);
    for (const auto& [slot, sum] : sums[side]) {
      if (slot.second <= rounds) means_[side].push_back({slot.first, slot.second, sum.first / sum.second});
    }
  }
}

Contest::Slots Contest::slots_of(std::size_t side, const std::vector<std::size_t>& series, int rounds) const {
  // Which launches a job has must not depend on their values.
  rounds = std::min(rounds, rounds_of_all(*sides_[side], *series_, series));
  Slots slots;
  for (const std::size_t index : series) {
    for (const Launch& launch : launches_of(side, index)) {
      if (launch.round <= rounds) slots.try_emplace({launch.block, launch.round});
    }
  }
  std::size_t row = 0;
  for (auto& slot : slots) slot.second = row++;
  return slots;
}

void Contest::fill(Table& table, std::size_t side, const Slots& slots) const {
  LaunchTable& launches = table.launches;
  const std::size_t first = launches.values.size();
  launches.sides.push_back(slots.size());
  launches.values.resize(first + slots.size() * launches.columns, NAN);
  for (std::size_t column = 0; column < launches.columns; ++column) {
    const bool is_summary = column == table.series.size();
    for (const Launch& launch : is_summary ? means_[side] : positions_of(side, table.series[column])) {
      if (const auto slot = slots.find({launch.block, launch.round}); slot != slots.end())
        launches.values[first + slot->second * launches.columns + column] = launch.value;
    }
  }
}

Contest::Table Contest::table(int rounds, std::optional<std::size_t> place) const {
  Table table{{.has_only_pairs = has_only_pairs_}};
  for (std::size_t index = 0; index < series_->size(); ++index) {
    if (place.value_or((*series_)[index].place) == (*series_)[index].place && !sides_[0]->of(index).empty())
      table.series.push_back(index);
  }
  const auto tails = std::ranges::stable_partition(
      table.series, [&](std::size_t index) { return !rules_->tails.contains(index); });
  table.launches.benchmarks = table.series.size() - tails.size();
  for (const std::size_t index : table.series) table.launches.least_changes.push_back(least_change(index));
  if (summarised_ > 0) table.launches.least_changes.push_back(std::log1p(rules_->min_effect));
  table.launches.columns = table.launches.least_changes.size();
  const auto fewest = static_cast<std::size_t>(fewest_rounds(has_only_pairs_));
  const Slots of_baseline = slots_of(0, table.series, rounds);
  if (of_baseline.size() < fewest) return table;
  fill(table, 0, of_baseline);
  for (std::size_t side = 1; side < sides_.size(); ++side) {
    const Slots own = slots_of(side, table.series, rounds);
    if (own.size() < fewest) continue;
    fill(table, side, has_only_pairs_ ? of_baseline : own);
    table.matchups.push_back(matchups_[side - 1]);
  }
  centre_columns(table.launches);
  return table;
}

const Contest& contest_of(const std::vector<Contest>& contests, std::size_t matchup) {
  return *std::ranges::find_if(contests, [&](const Contest& contest) {
    return std::ranges::binary_search(contest.matchups(), matchup);
  });
}

std::vector<Contest> contests_of(const std::vector<Series>& series, const std::vector<Matchup>& matchups,
                                 const ComparisonRules& rules) {
  std::vector<Contest> contests;
  std::map<std::pair<const ConfigSamples*, int>, std::size_t> known;
  for (std::size_t at = 0; at < matchups.size(); ++at) {
    const Matchup& matchup = matchups[at];
    const auto [entry, is_new] = known.try_emplace(
        {matchup.baseline, rules.is_paired ? matchup.candidate->block : 0}, contests.size());
    if (is_new) contests.emplace_back(series, matchup, rules);
    contests[entry->second].add(at, matchup);
  }
  for (Contest& contest : contests) contest.complete();
  return contests;
}

}  // namespace sweepd
