#include "results/stats/early_intervals.hpp"

#include <algorithm>

#include <cmath>
#include "results/stats/distributions.hpp"

namespace sweepd {
namespace {

std::set<std::size_t> places_compared(const std::vector<Series>& series, const Matchup& matchup) {
  std::set<std::size_t> places;
  for (std::size_t index = 0; index < series.size(); ++index) {
    if (!matchup.baseline->of(index).empty() && !matchup.candidate->of(index).empty())
      places.insert(series[index].place);
  }
  return places;
}

}  // namespace

EarlyIntervals::EarlyIntervals(const std::vector<Series>& series, const std::vector<Matchup>& matchups,
                               const std::vector<Contest>& contests, const Looks& looks) {
  if (const auto first = looks.first()) {
    std::vector<Contest::Table> tables;
    tables.reserve(contests.size());
    for (const Contest& contest : contests) tables.push_back(contest.table(first->rounds));
    add(std::move(tables), first->risk, 1);
  }
  const auto closing = looks.closing();
  if (!closing) return;
  // Their values chose which jobs and configs went on, so each is tested alone and those that stopped count
  // too.
  std::vector<std::pair<std::size_t, std::size_t>> families;
  for (std::size_t at = 0; at < matchups.size(); ++at) {
    for (const std::size_t place : places_compared(series, matchups[at])) families.emplace_back(at, place);
  }
  for (const auto& [at, place] : families) {
    if (matchups[at].candidate->rounds_at(place) < closing->rounds) continue;
    const Contest alone = contest_of(contests, at).narrowed_to(at, matchups[at]);
    add({alone.table(closing->rounds, place)}, closing->risk, families.size());
  }
}

void EarlyIntervals::add(std::vector<Contest::Table> tables, double risk, std::size_t shared_by) {
  risk /= static_cast<double>(shared_by);
  std::erase_if(tables, [](const Contest::Table& table) { return table.matchups.empty(); });
  std::vector<LaunchTable> launches;
  std::size_t tests = 0;
  for (Contest::Table& table : tables) {
    tests += table.matchups.size() * table.launches.columns;
    launches.push_back(std::move(table.launches));
  }
  const std::optional<double> critical = critical_t(launches, risk);
  std::map<double, double> bounds;
  for (std::size_t at = 0; critical && at < tables.size(); ++at) {
    const std::vector<Contrast> contrasts = contrasts_in(launches[at]);
    for (std::size_t cell = 0; cell < contrasts.size(); ++cell) {
      const Contrast& contrast = contrasts[cell];
      if (contrast.fewest < fewest_rounds(launches[at].has_only_pairs)) continue;
      // Relabelling says how far luck reaches where nothing changed. Student's t keeps the interval honest
      // where something did, and can only take alarms away.
      const auto [bound, is_new] = bounds.try_emplace(contrast.freedom);
      if (is_new) bound->second = students_t_bound(contrast.freedom, risk / static_cast<double>(tests));
      const double margin = std::max(*critical, bound->second) * contrast.error;
      const std::size_t column = cell % launches[at].columns;
      const std::vector<std::size_t>& series = tables[at].series;
      shifts_.emplace(
          std::pair(tables[at].matchups[cell / launches[at].columns],
                    column < series.size() ? series[column] : kSummary),
          Shift{contrast.difference, Interval{contrast.difference - margin, contrast.difference + margin}});
    }
  }
}

std::vector<Shift> EarlyIntervals::of(std::size_t matchup, std::size_t series) const {
  std::vector<Shift> found;
  for (auto [entry, end] = shifts_.equal_range({matchup, series}); entry != end; ++entry)
    found.push_back(entry->second);
  return found;
}

}  // namespace sweepd
