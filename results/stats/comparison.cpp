#include "results/stats/comparison.hpp"

#include <algorithm>
#include <map>

#include "results/stats/comparer.hpp"

namespace sweepd {
namespace {

/// One for each series that a side of a matchup has, in that order.
std::vector<Comparison> empty_rows(const std::vector<Series>& series, const std::vector<Matchup>& matchups,
                                   const ComparisonRules& rules) {
  std::vector<Comparison> rows;
  for (std::size_t at = 0; at < matchups.size(); ++at) {
    for (std::size_t index = 0; index < series.size(); ++index) {
      const bool is_given =
          !matchups[at].baseline->of(index).empty() || !matchups[at].candidate->of(index).empty();
      if (is_given && !rules.tails.contains(index)) rows.push_back({at, index});
    }
  }
  return rows;
}

bool have_both(const Matchup& matchup, std::size_t series) {
  return !matchup.baseline->of(series).empty() && !matchup.candidate->of(series).empty();
}

Looks looks_for(const std::vector<Comparison>& rows, const std::vector<Matchup>& matchups,
                const std::vector<Contest>& contests, const ComparisonRules& rules) {
  Looks::Design design{rules.least_rounds, rules.most_rounds, 0};
  for (const Comparison& row : rows)
    design.comparisons += have_both(matchups[row.matchup], row.series) ? 1 : 0;
  for (const Matchup& matchup : matchups) {
    design.has_only_pairs |= matchup.spans_nodes;
    for (const auto& [tail, main] : rules.tails) design.tails += have_both(matchup, tail) ? 1 : 0;
  }
  for (const Contest& contest : contests)
    design.summaries += contest.summarised() > 0 ? contest.matchups().size() : 0;
  return Looks(design);
}

/// A tail gets a row only where it has regressed and its main series has not, and then only the worst one
/// does.
void add_tails(std::vector<Comparison>& rows, Comparer& comparer, const ComparisonRules& rules) {
  std::multimap<std::size_t, std::size_t> by_main;
  for (const auto& [tail, main] : rules.tails) by_main.emplace(main, tail);
  std::vector<Comparison> added;
  for (Comparison& row : rows) {
    std::optional<Comparison> worst;
    for (auto [entry, end] = by_main.equal_range(row.series); entry != end && !row.is_worse(); ++entry) {
      Comparison tail{.matchup = row.matchup, .series = entry->second, .is_tail = true};
      comparer.weigh_tail(tail, row);
      if (tail.verdict == Verdict::kRegressed && (!worst || tail.harm > worst->harm)) worst = tail;
    }
    if (worst) added.push_back(*worst);
  }
  rows.insert(rows.end(), added.begin(), added.end());
}

}  // namespace

void sort_rows(std::vector<Comparison>& rows) {
  std::stable_sort(rows.begin(), rows.end(), [](const Comparison& a, const Comparison& b) {
    return a.verdict != b.verdict ? a.verdict < b.verdict : a.harm > b.harm;
  });
}

Comparisons compare_configs(const std::vector<Series>& series, const std::vector<Matchup>& matchups,
                            const ComparisonRules& rules) {
  std::vector<Comparison> rows = empty_rows(series, matchups, rules);
  const std::vector<Contest> contests = contests_of(series, matchups, rules);
  const Looks looks = looks_for(rows, matchups, contests, rules);

  Comparer comparer(series, matchups, contests, rules, looks);
  for (Comparison& row : rows) comparer.fill(row);
  add_tails(rows, comparer, rules);
  sort_rows(rows);

  std::vector<Summary> summaries;
  for (const Contest& contest : contests) {
    for (std::size_t side = 1; side <= contest.matchups().size(); ++side) {
      const Summary summary = comparer.summary(contest, side);
      if (summary.log_ratio) summaries.push_back(summary);
    }
  }
  return {std::move(rows), std::move(summaries), looks};
}

GateState Comparisons::state() const {
  if (std::ranges::any_of(rows, &Comparison::fails_gate) ||
      std::ranges::any_of(summaries, &Comparison::is_worse))
    return GateState::kFailed;
  const auto rules_out = [](const Comparison& row) { return row.obstacle == Obstacle::kNone; };
  const auto is_judged = [](const Comparison& row) { return row.possible_loss.has_value(); };
  return std::ranges::any_of(rows, is_judged) && std::ranges::all_of(rows, rules_out) ? GateState::kPassed
                                                                                      : GateState::kUndecided;
}

}  // namespace sweepd
