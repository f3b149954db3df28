#include "results/stats/comparison.hpp"

#include <algorithm>
#include <cmath>
#include "results/stats/distributions.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

/// Stands in for a value of zero, which then ranks below all others.
constexpr double kNearlyZero = 1e-150;
constexpr double kMostRoundsAdvised = 1e6;

std::vector<double> values_of(const std::vector<Launch>& launches) {
  std::vector<double> values(launches.size());
  std::transform(launches.begin(), launches.end(), values.begin(),
                 [](const Launch& launch) { return launch.value; });
  return values;
}

std::vector<Launch> logarithms(std::vector<Launch> launches) {
  for (Launch& launch : launches) launch.value = std::log(std::max(std::abs(launch.value), kNearlyZero));
  return launches;
}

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
    return side.is_imported && given > 0 ? std::pair(given, std::size_t{0})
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

/// An interval narrows with the square root of the rounds.
int rounds_to_settle(const Comparison& row, double min_effect, int fewest) {
  const auto rounds = static_cast<double>(std::min(row.launches, row.baseline_launches));
  if (!row.log_ratio->interval) return std::max(fewest, static_cast<int>(rounds) + 1);
  const double size = std::abs(row.log_ratio->estimate);
  const double wanted = size >= min_effect ? size : std::max(min_effect - size, min_effect / 4);
  const double excess =
      (row.log_ratio->interval->high - row.log_ratio->interval->low) / 2 / std::max(wanted, 1e-9);
  return static_cast<int>(
      std::ceil(std::clamp(rounds * excess * excess, rounds + 1, std::max(kMostRoundsAdvised, rounds + 1))));
}

Verdict verdict_of(const Shift& shift, double harm, double min_effect) {
  if (!shift.interval) return Verdict::kInconclusive;
  const auto [low, high] = *shift.interval;
  const bool is_significant = low > 0 || high < 0;
  if (is_significant && std::abs(shift.estimate) >= min_effect)
    return harm > 0 ? Verdict::kRegressed : Verdict::kImproved;
  return low >= -min_effect && high <= min_effect ? Verdict::kUnchanged : Verdict::kInconclusive;
}

class Comparer {
 public:
  Comparer(const ComparisonRules& rules, const Looks& looks) : rules_(rules), looks_(looks) {}

  void fill(Comparison& row, const Matchup& matchup, const Series& series) {
    const std::vector<Launch> before = comparable_launches(matchup, row.series, rules_.is_paired);
    const std::vector<Launch>& after = matchup.candidate->of(row.series);
    row.baseline_launches = before.size();
    row.launches = after.size();
    if (!before.empty()) row.baseline_value = median_launch(before);
    if (!after.empty()) row.value = median_launch(after);
    const Failures failures = failures_of(matchup, series, row.series);
    const double risk = looks_.risk_after(matchup.candidate->rounds);
    if (has_begun_to_fail(failures, risk)) {
      row.verdict = Verdict::kMissing;
      row.note = after.empty() ? "it failed, or is gone" : "it fails more often than in the baseline";
    } else if (before.empty() || after.empty()) {
      row.note = after.empty() ? "no valid samples" : "the baseline has no valid samples of it";
    } else {
      judge(row, matchup, series, before, after, risk);
      if (failures.now > 0) row.note = "it failed in some rounds";
      // The values that it did give say nothing of the rounds in which it gave none.
      const bool fails_far_more = 4 * failures.now * failures.tried_before >
                                  (4 * failures.before + failures.tried_before) * failures.tried;
      if (fails_far_more && row.verdict == Verdict::kUnchanged)
        std::tie(row.verdict, row.rounds_needed) =
            std::pair(Verdict::kInconclusive, static_cast<int>(2 * failures.tried));
    }
  }

 private:
  void judge(Comparison& row, const Matchup& matchup, const Series& series, const std::vector<Launch>& before,
             const std::vector<Launch>& after, double risk) {
    bool has_negative = false;
    bool has_positive = false;
    for (const std::vector<Launch>* side : {&before, &after}) {
      for (const Launch& launch : *side) {
        has_negative |= launch.value < 0;
        has_positive |= launch.value > 0;
      }
    }
    if (has_negative && has_positive) {
      row.note = "its values have both signs, so they have no ratio";
      return;
    }
    row.log_ratio =
        shift_between(estimator_, matchup, logarithms(before), logarithms(after), rules_.is_paired, risk);
    if (!row.log_ratio) {
      row.note = "the two never gave a value on the same node";
      return;
    }
    row.harm = (series.better == Better::kLower) != has_negative ? row.log_ratio->estimate
                                                                 : -row.log_ratio->estimate;
    if (series.better == Better::kUnknown) row.harm = std::abs(row.harm);
    row.is_too_early = !row.log_ratio->interval;
    const double min_effect = std::log1p(rules_.min_effect);
    row.verdict = verdict_of(*row.log_ratio, row.harm, min_effect);
    if (row.verdict == Verdict::kInconclusive)
      row.rounds_needed = rounds_to_settle(
          row, min_effect,
          matchup.spans_nodes ? static_cast<int>(std::ceil(std::log2(2 / risk))) : fewest_launches(risk));
  }

  const ComparisonRules& rules_;
  const Looks& looks_;
  ShiftEstimator estimator_;
};

}  // namespace

double median_launch(const std::vector<Launch>& launches) { return median_of(values_of(launches)); }

std::vector<Launch> comparable_launches(const Matchup& matchup, std::size_t series, bool is_paired) {
  std::vector<Launch> launches = matchup.baseline->of(series);
  if (is_paired)
    std::erase_if(launches, [&](const Launch& launch) {
      return launch.block != matchup.candidate->block || launch.round > matchup.candidate->rounds;
    });
  return launches;
}

std::optional<Shift> shift_between(ShiftEstimator& estimator, const Matchup& matchup,
                                   const std::vector<Launch>& before, const std::vector<Launch>& after,
                                   bool is_paired, double risk) {
  std::vector<double> paired;
  auto partner = before.begin();
  for (const Launch& launch : after) {
    while (partner != before.end() && partner->round < launch.round) ++partner;
    if (is_paired && partner != before.end() && partner->round == launch.round)
      paired.push_back(launch.value - partner->value);
  }
  if (!matchup.spans_nodes)
    return estimator.estimate(values_of(before), values_of(after), std::move(paired), risk);
  return paired.empty() ? std::nullopt
                        : std::optional(estimator.estimate_from_pairs(std::move(paired), risk));
}

Comparisons compare_configs(const std::vector<Series>& series, const std::vector<Matchup>& matchups,
                            const ComparisonRules& rules) {
  std::vector<Comparison> rows;
  std::size_t testable = 0;
  for (std::size_t matchup = 0; matchup < matchups.size(); ++matchup) {
    for (std::size_t index = 0; index < series.size(); ++index) {
      const bool had = !matchups[matchup].baseline->of(index).empty();
      const bool has = !matchups[matchup].candidate->of(index).empty();
      if (had || has) rows.push_back({matchup, index});
      testable += had && has ? 1 : 0;
    }
  }
  const Looks looks(rules.least_rounds, rules.most_rounds, testable);
  Comparer comparer(rules, looks);
  for (Comparison& row : rows) comparer.fill(row, matchups[row.matchup], series[row.series]);
  std::stable_sort(rows.begin(), rows.end(), [](const Comparison& a, const Comparison& b) {
    return a.verdict != b.verdict ? a.verdict < b.verdict : a.harm > b.harm;
  });
  return {std::move(rows), looks};
}

std::vector<bool> unsettled_matchups(const Comparisons& comparisons, std::size_t matchups) {
  std::vector<bool> unsettled(matchups);
  for (const Comparison& row : comparisons.rows) {
    if (row.rounds_needed) unsettled[row.matchup] = true;
  }
  return unsettled;
}

}  // namespace sweepd
