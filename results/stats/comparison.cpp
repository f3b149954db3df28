#include "results/stats/comparison.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "results/identity/work.hpp"
#include "results/stats/cards.hpp"
#include "results/stats/distributions.hpp"
#include "results/stats/judge.hpp"
#include "results/stats/noise.hpp"

namespace sweepd {
namespace {

int concluded_tasks(const ConfigSamples& samples, const Series& series) {
  const auto found = samples.concluded.find(series.place);
  return found == samples.concluded.end() ? 0 : found->second;
}

/// How often each side was to give a value, and did not.
struct Failures {
  std::size_t tried_before = 0;
  std::size_t before = 0;
  std::size_t tried = 0;
  std::size_t now = 0;
};

Failures failures_of(const Matchup& matchup, const Series& series, std::size_t index) {
  const auto count = [&](const ConfigSamples& side) {
    const std::size_t given = side.of(index).size();
    const auto tried = static_cast<std::size_t>(concluded_tasks(side, series));
    return side.launches_are_files && given > 0 ? std::pair(given, std::size_t{0})
                                                : std::pair(tried, tried - std::min(given, tried));
  };
  const auto [tried_before, before] = count(*matchup.baseline);
  const auto [tried, now] = count(*matchup.candidate);
  return {tried_before, before, tried, now};
}

bool has_begun_to_fail(const Failures& failures, double risk) {
  if (failures.now == 0 || failures.before == failures.tried_before) return false;
  return failures.now == failures.tried || chance_of_as_many_failures(failures.tried_before, failures.before,
                                                                      failures.tried, failures.now) <= risk;
}

/// For the logarithms of the values' sizes.
Better direction_of_sizes(Better better, const std::vector<Launch>& before,
                          const std::vector<Launch>& after) {
  const auto is_negative = [](const Launch& launch) { return launch.value < 0; };
  const bool is_turned = std::any_of(before.begin(), before.end(), is_negative) ||
                         std::any_of(after.begin(), after.end(), is_negative);
  if (!is_turned || better == Better::kUnknown) return better;
  return better == Better::kLower ? Better::kHigher : Better::kLower;
}

class Comparer {
 public:
  Comparer(const std::vector<Series>& series, const ComparisonRules& rules, const Looks& looks,
           const EarlyIntervals& early)
      : series_(series), rules_(rules), looks_(looks), judge_(rules, early), noise_(series) {}

  void fill(Comparison& row, const Matchup& matchup) {
    const Series& series = series_[row.series];
    const std::vector<Launch> before = comparable_launches(matchup, row.series, series, rules_.is_paired);
    const std::vector<Launch>& after = matchup.candidate->of(row.series);
    row.baseline_launches = before.size();
    row.launches = after.size();
    if (!before.empty()) row.baseline_value = median_launch(before);
    if (!after.empty()) row.value = median_launch(after);
    const Failures failures = failures_of(matchup, series, row.series);
    if (has_begun_to_fail(failures, looks_.even_risk())) {
      row.verdict = Verdict::kMissing;
      row.note = after.empty() ? why_gone(matchup, series) : "it fails more often than in the baseline";
    } else if (before.empty() || after.empty()) {
      row.note = after.empty() ? "no valid samples" : "the baseline has no valid samples of it";
      if (after.empty() && !matchup.candidate->last_rounds.contains(series.place))
        row.note += ", as it was not run";
    } else if (has_both_signs(before, after)) {
      row.note = "its values have both signs, so they have no ratio";
    } else {
      const Scale scale(series.metric, series.unit, rules_.min_effect);
      judge_.judge(
          row, matchup,
          {on_scale(before, scale), on_scale(after, scale), direction_of_sizes(series.better, before, after),
           looks_.rank_risk(matchup.candidate->rounds_at(series.place)), looks_.last_risk()});
      if (scale.is_of_differences()) restate_as_difference(row, scale);
      if (row.within) row.noise = noise_.of(matchup, row.series);
      weigh_failures(row, failures);
      weigh_work(row, matchup);
      if (!rules_.is_paired) weigh_cards(row, matchup, series.place);
    }
  }

  Summary summary(const Contest& contest, std::size_t side, const Matchup& matchup) {
    Summary made{
        {contest.matchups()[side - 1], EarlyIntervals::kSummary}, contest.summarised(), contest.better()};
    Judge::Evidence evidence{contest.means(0), contest.means(side), made.better, looks_.summary_risk(),
                             looks_.summary_risk()};
    if (rules_.is_paired && !evidence.after.empty())
      std::erase_if(evidence.before,
                    [&](const Launch& launch) { return launch.round > evidence.after.back().round; });
    made.baseline_launches = evidence.before.size();
    made.launches = evidence.after.size();
    if (!evidence.before.empty() && !evidence.after.empty()) judge_.judge(made, matchup, evidence);
    for (const auto& [place, slots] :
         rules_.is_paired ? std::map<std::size_t, Strings>() : matchup.candidate->slots)
      weigh_cards(made, matchup, place);
    if (with_unequal_work_.contains(made.matchup) &&
        (made.verdict == Verdict::kImproved || made.verdict == Verdict::kUnchanged))
      made.verdict = Verdict::kInconclusive;
    return made;
  }

 private:
  std::string why_gone(const Matchup& matchup, const Series& series) {
    if (by_key_.empty()) {
      for (std::size_t index = 0; index < series_.size(); ++index) by_key_.emplace(series_[index], index);
    }
    for (auto [entry, end] = by_key_.equal_range(series); entry != end; ++entry) {
      if (!matchup.candidate->of(entry->second).empty())
        return formatted("it is now given in '{}', which cannot be converted to '{}'",
                         one_line(series_[entry->second].unit, 40), one_line(series.unit, 40));
    }
    return "it failed, or is gone";
  }

  static void restate_as_difference(Comparison& row, const Scale& scale) {
    row.within.reset();
    if (!row.log_ratio) return;
    Shift difference{scale.value(row.log_ratio->estimate)};
    if (const auto& interval = row.log_ratio->interval)
      difference.interval = Interval{scale.value(interval->low), scale.value(interval->high)};
    row.difference = difference;
  }

  // Doing less is no gain, and doing as well on less may hide a loss.
  void weigh_work(Comparison& row, const Matchup& matchup) {
    const Series& series = series_[row.series];
    const auto before = matchup.baseline->work.find(row.series);
    const auto after = matchup.candidate->work.find(row.series);
    if (before == matchup.baseline->work.end() || after == matchup.candidate->work.end() || !row.log_ratio ||
        counts_requests(series.metric))
      return;
    const WorkChange change = change_of_work(before->second, after->second);
    row.unequal_work = change.amounts;
    const bool is_in_doubt =
        row.verdict == Verdict::kImproved ? change.may_explain(row.log_ratio->estimate) : change.is_large();
    if (!is_in_doubt) return;
    with_unequal_work_.insert(row.matchup);
    if (row.verdict != Verdict::kRegressed) row.verdict = Verdict::kInconclusive;
  }

  static void weigh_cards(Comparison& row, const Matchup& matchup, std::size_t place) {
    const auto slot = [&](const ConfigSamples& side) {
      return side.slots.contains(place) ? main_slot(side.slots.at(place)) : "";
    };
    if (!row.log_ratio || (row.verdict != Verdict::kRegressed && row.verdict != Verdict::kImproved) ||
        !may_be_the_cards(slot(*matchup.baseline), slot(*matchup.candidate), row.log_ratio->estimate))
      return;
    row.verdict = Verdict::kInconclusive;
    row.note = "it ran on other cards, which can differ by as much";
  }

  // The values that it did give say nothing of the rounds in which it gave none.
  static void weigh_failures(Comparison& row, const Failures& failures) {
    if (failures.now > 0) row.note = "it failed in some rounds";
    const bool fails_far_more = 4 * failures.now * failures.tried_before >
                                (4 * failures.before + failures.tried_before) * failures.tried;
    if (!fails_far_more || row.verdict == Verdict::kRegressed || row.verdict == Verdict::kImproved) return;
    row.may_settle = true;
    if (row.verdict == Verdict::kUnchanged) row.rounds_needed = static_cast<int>(2 * failures.tried);
    row.verdict = Verdict::kInconclusive;
  }

  const std::vector<Series>& series_;
  const ComparisonRules& rules_;
  const Looks& looks_;
  Judge judge_;
  NoiseSources noise_;
  std::multimap<SeriesKey, std::size_t> by_key_;  ///< Filled when it is first needed.
  std::set<std::size_t> with_unequal_work_;       ///< Matchups.
};

}  // namespace

Comparisons compare_configs(const std::vector<Series>& series, const std::vector<Matchup>& matchups,
                            const ComparisonRules& rules) {
  std::vector<Comparison> rows;
  Looks::Design design{rules.least_rounds, rules.most_rounds, 0};
  for (std::size_t matchup = 0; matchup < matchups.size(); ++matchup) {
    design.has_only_pairs |= matchups[matchup].spans_nodes;
    for (std::size_t index = 0; index < series.size(); ++index) {
      const bool had = !matchups[matchup].baseline->of(index).empty();
      const bool has = !matchups[matchup].candidate->of(index).empty();
      if (had || has) rows.push_back({matchup, index});
      design.comparisons += had && has ? 1 : 0;
    }
  }
  const std::vector<Contest> contests = contests_of(series, matchups, rules.is_paired, rules.min_effect);
  for (const Contest& contest : contests)
    design.summaries += contest.summarised() > 0 ? contest.matchups().size() : 0;
  Comparisons found{std::move(rows), {}, Looks(design)};
  const EarlyIntervals early(series, matchups, contests, found.looks, std::log1p(rules.min_effect),
                             rules.is_paired);
  Comparer comparer(series, rules, found.looks, early);
  for (Comparison& row : found.rows) comparer.fill(row, matchups[row.matchup]);
  std::stable_sort(found.rows.begin(), found.rows.end(), [](const Comparison& a, const Comparison& b) {
    return a.verdict != b.verdict ? a.verdict < b.verdict : a.harm > b.harm;
  });
  for (const Contest& contest : contests) {
    for (std::size_t side = 1; side <= contest.matchups().size(); ++side) {
      const Summary summary = comparer.summary(contest, side, matchups[contest.matchups()[side - 1]]);
      if (summary.log_ratio) found.summaries.push_back(summary);
    }
  }
  return found;
}

}  // namespace sweepd
