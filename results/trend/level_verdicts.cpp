#include "results/trend/level_verdicts.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

#include "results/series/scale.hpp"
#include "results/stats/distributions.hpp"
#include "results/stats/looks.hpp"

namespace sweepd {
namespace {

/// Whether it says something of the run that no level can make up for.
bool is_beyond_levels(Obstacle obstacle) {
  return obstacle == Obstacle::kOrderOfCells || obstacle == Obstacle::kUnequalWork ||
         obstacle == Obstacle::kTail;
}

class LevelJudge {
 public:
  LevelJudge(const std::vector<Series>& series, const ComparisonRules& rules, std::size_t rows)
      : series_(series), rules_(rules), risk_(kErrorRate / static_cast<double>(rows)) {}

  void judge_on_own_line(Comparison& row, const Standing& standing, const ConfigSamples& tonight) const {
    const Verdict of_launches = row.verdict;
    if (row.is_tail) {
      row.obstacle = Obstacle::kTail;
    } else if (!row.value) {
      // The line's judge knows whether a benchmark that was launched is gone, or only comes and goes.
      const std::size_t place = series_[row.series].place;
      const bool was_launched = !tonight.launches_are_files && tonight.concluded.contains(place);
      row.obstacle =
          was_launched || rules_.unasked_places.contains(place) ? Obstacle::kNone : Obstacle::kNoValues;
    } else {
      withhold(row, is_beyond_levels(row.obstacle) ? row.obstacle : Obstacle::kNone);
      row.possible_loss.reset();
      const Verdict verdict = standing.can_judge ? restate(row, standing) : Verdict::kInconclusive;
      if (verdict == Verdict::kRegressed || row.obstacle == Obstacle::kNone) row.verdict = verdict;
      if (standing.is_alerted && row.harm > std::log1p(rules_.min_effect)) row.verdict = Verdict::kRegressed;
      const bool is_young = standing.nights < kFewestNights;
      if (of_launches == Verdict::kMissing || (is_young && of_launches == Verdict::kUnchanged))
        row.verdict = of_launches;
    }
    row.is_only_suspected = row.is_worse() && !standing.is_alerted;
    if (row.is_only_suspected && row.note.empty())
      row.note = "no alert stands for it, so it does not fail the gate";
  }

  void judge_beside_line(Comparison& row, const Standing& standing) const {
    if (row.is_tail || !row.value || row.verdict == Verdict::kMissing || !standing.can_judge) return;
    if (standing.nights < kFewestNights || !has_ratio(row, standing)) {
      // The launches have spoken. Two nights differ by some noise of their own, too.
      if (row.verdict != Verdict::kUnchanged &&
          std::abs(row.harm) < 2 * normal_bound(risk_) * kLeastNightNoise)
        row.verdict = Verdict::kInconclusive;
      return;
    }
    const bool stands = is_beyond_levels(row.obstacle) || row.obstacle == Obstacle::kFailures ||
                        row.obstacle == Obstacle::kSlowLaunches || row.obstacle == Obstacle::kTimer;
    withhold(row, stands ? row.obstacle : Obstacle::kNone);
    const Verdict verdict = restate(row, standing);
    // If the last night was as bad, the loss may be the line's own.
    const bool may_be_inherited = verdict == Verdict::kRegressed &&
                                  !is_change(standing, standing.tonight - standing.last_night) &&
                                  is_change(standing, standing.last_night - standing.level);
    if (!may_be_inherited && (verdict == Verdict::kRegressed || !stands)) row.verdict = verdict;
    allow_for_young_gain(row, standing);
    if (stands || row.is_worse() || row.possible_loss < row.max_loss) return;
    row.obstacle = Obstacle::kNoise;
    row.rounds_to_rule_out = INT_MAX;
  }

 private:
  static constexpr double kLeastNightNoise = 0.007;

  static void withhold(Comparison& row, Obstacle obstacle) {
    row.verdict = Verdict::kInconclusive;
    row.obstacle = obstacle;
    row.is_too_early = false;
    row.rounds_needed.reset();
    row.within.reset();
    row.noise.reset();
  }

  /// If the line's last night was far better than its level, that may be where it stands now.
  void allow_for_young_gain(Comparison& row, const Standing& standing) const {
    const Better better = series_[row.series].better;
    const Scale scale = scale_of(row);
    const double gain = -harm_in({.level = standing.level, .tonight = standing.last_night}, better);
    if (gain < scale.shift_of(row.max_loss) / 2) return;
    row.possible_loss = std::max(row.possible_loss.value_or(0), scale.loss_at(row.harm + gain));
    if (row.note.empty()) row.note = "the line's last run was better than its level";
  }

  [[nodiscard]] Scale scale_of(const Comparison& row) const {
    return {series_[row.series].metric, series_[row.series].unit, rules_.min_effect};
  }

  [[nodiscard]] bool has_ratio(const Comparison& row, const Standing& standing) const {
    const Scale scale = scale_of(row);
    return scale.is_of_differences() ||
           (scale.value(standing.level) > 0 && scale.value(standing.tonight) > 0);
  }

  [[nodiscard]] double margin_of(const Standing& standing) const {
    const Spread& spread = standing.spread;
    return std::max(students_t_bound(spread.freedom, risk_) * spread.deviation, 1.25 * spread.reach);
  }

  [[nodiscard]] bool is_change(const Standing& standing, double shift) const {
    return std::abs(shift) > std::max(margin_of(standing), std::log1p(rules_.min_effect));
  }

  /// Gives it the figures against its level, and returns what those say.
  Verdict restate(Comparison& row, const Standing& standing) const {
    const Scale scale = scale_of(row);
    const double shift = standing.tonight - standing.level;
    const double margin = margin_of(standing);
    row.harm = harm_in(standing, series_[row.series].better);
    const double doubt =
        students_t_bound(standing.spread.freedom, 2 * kErrorRate) * standing.spread.deviation;
    row.possible_loss = scale.loss_at(std::max(row.harm + doubt, 0.0));
    row.baseline_value = scale.value(standing.level);
    if (has_ratio(row, standing)) row.log_ratio = Shift{shift, Interval{shift - margin, shift + margin}};
    if (scale.is_of_differences())
      row.difference =
          Shift{scale.value(shift), Interval{scale.value(shift - margin), scale.value(shift + margin)}};
    if (is_change(standing, shift)) return row.harm > 0 ? Verdict::kRegressed : Verdict::kImproved;
    return std::abs(shift) + margin <= std::log1p(rules_.min_effect) ? Verdict::kUnchanged
                                                                     : Verdict::kInconclusive;
  }

  const std::vector<Series>& series_;
  const ComparisonRules& rules_;
  double risk_;
};

}  // namespace

double harm_in(const Standing& standing, Better better) {
  const double shift = standing.tonight - standing.level;
  if (better == Better::kUnknown) return std::abs(shift);
  return better == Better::kLower ? shift : -shift;
}

void judge_by_levels(Comparisons& comparisons, const std::vector<Series>& series,
                     const std::vector<Matchup>& matchups, const ComparisonRules& rules,
                     const Levels& levels) {
  const LevelJudge judge(series, rules, std::max<std::size_t>(comparisons.rows.size(), 1));
  for (Comparison& row : comparisons.rows) {
    if (rules.idle_places.contains(series[row.series].place) && !row.is_worse()) continue;
    const Matchup& matchup = matchups[row.matchup];
    const Standing standing = levels.of(matchup.config, row.series);
    if (levels.is_own_line) {
      judge.judge_on_own_line(row, standing, *matchup.candidate);
    } else {
      judge.judge_beside_line(row, standing);
    }
  }
  sort_rows(comparisons.rows);
  // A night that is slow as a whole moves the mean most of all.
  if (levels.is_own_line || levels.nights >= kFewestNights) comparisons.summaries.clear();
}

}  // namespace sweepd
