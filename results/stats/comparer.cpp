#include "results/stats/comparer.hpp"

#include <algorithm>
#include <cmath>

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/identity/work.hpp"
#include "results/stats/cards.hpp"
#include "results/stats/far_launches.hpp"
#include "results/stats/first_cells.hpp"
#include "results/stats/tick.hpp"

namespace sweepd {
namespace {

/// The logarithms of negative values are of their sizes, which go the other way.
Better direction_on_scale(Better better, const Scale& scale, const std::vector<Launch>& before,
                          const std::vector<Launch>& after) {
  const auto is_negative = [](const Launch& launch) { return launch.value < 0; };
  const bool is_turned = std::ranges::any_of(before, is_negative) || std::ranges::any_of(after, is_negative);
  if (!is_turned || scale.is_of_differences() || better == Better::kUnknown) return better;
  return better == Better::kLower ? Better::kHigher : Better::kLower;
}

/// Whether it lost anything in the job and cell of the series.
bool has_fault_at(const ConfigSamples& side, const Series& series) {
  for (auto entry = side.left_out.lower_bound({series.job, series.cell}); entry != side.left_out.end();
       ++entry) {
    if (entry->second.job != series.job || entry->second.cell != series.cell) break;
    if (entry->second.is_fault) return true;
  }
  return false;
}

void add_note(Comparison& row, const std::string& note) { row.note += row.note.empty() ? note : "; " + note; }

/// Takes back a verdict that would reassure, and that no number of rounds would give either.
void withhold(Comparison& row) {
  if (row.is_worse()) return;
  row.verdict = Verdict::kInconclusive;
  row.is_nearly_unchanged = false;
  row.rounds_needed.reset();
  row.within.reset();
  row.noise.reset();
}

void restate_as_difference(Comparison& row, const Scale& scale) {
  row.within.reset();
  Shift difference{scale.value(row.log_ratio.value().estimate)};
  if (const auto& interval = row.log_ratio->interval)
    difference.interval = Interval{scale.value(interval->low), scale.value(interval->high)};
  row.difference = difference;
}

void weigh_cards(Comparison& row, const Matchup& matchup, std::size_t place) {
  const auto slot = [&](const ConfigSamples& side) {
    return side.slots.contains(place) ? main_slot(side.slots.at(place)) : "";
  };
  if (!row.log_ratio || (row.verdict != Verdict::kRegressed && row.verdict != Verdict::kImproved) ||
      !may_be_the_cards(slot(*matchup.baseline), slot(*matchup.candidate), row.log_ratio->estimate))
    return;
  row.verdict = Verdict::kInconclusive;
  row.note = "it ran on other cards, which can differ by as much";
}

// The values that a side did give say nothing of the rounds in which it gave none.
void weigh_failures(Comparison& row, const Failures& failures) {
  if (failures.now > 0) add_note(row, "it failed in some rounds");
  if (failures.now == 0 && failures.before > 0) add_note(row, "the baseline failed in some rounds");
  const bool is_lopsided =
      (failures.now == 0) != (failures.before == 0) || std::abs(failures.rise()) >= row.max_loss;
  if (is_lopsided && row.verdict == Verdict::kUnchanged) withhold(row);
  if (is_lopsided) row.is_nearly_unchanged = false;
  if (failures.rise() >= row.max_loss) row.obstacle = Obstacle::kFailures;
}

std::string far_launches_note(const Comparison& row, const Outskirts& outskirts) {
  const std::size_t own = outskirts.of_candidate.above + outskirts.of_candidate.below;
  const std::size_t of_baseline = outskirts.of_baseline.above + outskirts.of_baseline.below;
  if (own + of_baseline == 0)
    return "the typical launch is unchanged, but the mean of the launches has moved";
  return formatted("far from the rest lie {} of its {} launches, and {} of the baseline's {}", own,
                   row.launches, of_baseline, row.baseline_launches);
}

void weigh_far_launches(Comparison& row, const RowEvidence& evidence) {
  if (row.verdict != Verdict::kUnchanged && !row.is_nearly_unchanged) return;
  const Outskirts outskirts(evidence.before, evidence.after, evidence.least_change);
  if (!outskirts.is_lopsided) return;
  if (row.verdict == Verdict::kUnchanged) add_note(row, far_launches_note(row, outskirts));
  withhold(row);
}

/// The loss in the mean of all launches. For an unknown direction, the larger of the two ways.
double harm_to_mean(const RowEvidence& evidence) {
  double most = -HUGE_VAL;
  for (const Better better : {Better::kLower, Better::kHigher}) {
    if (evidence.better != better && evidence.better != Better::kUnknown) continue;
    const auto costs = [better](const std::vector<Launch>& launches) {
      std::vector<double> values = values_of(launches);
      for (double& value : values) value = better == Better::kLower ? value : -value;
      return values;
    };
    most = std::max(most, rise_of_mean(costs(evidence.before), costs(evidence.after)));
  }
  return most;
}

}  // namespace

Comparer::Comparer(const std::vector<Series>& series, const std::vector<Matchup>& matchups,
                   const std::vector<Contest>& contests, const ComparisonRules& rules, const Looks& looks)
    : series_(series), matchups_(matchups), contests_(contests), rules_(rules), looks_(looks) {
  for (const Matchup& matchup : matchups)
    effects_of_order_.push_back(effects_of_going_first(series, {matchup.baseline, matchup.candidate}, rules));
}

bool Comparer::has_rounds_left(const Comparison& row) const {
  return matchups_[row.matchup].candidate->rounds_at(series_[row.series].place) < rules_.most_rounds;
}

RowEvidence Comparer::gather(Comparison& row, const Scale& scale) {
  const Series& series = series_[row.series];
  const Matchup& matchup = matchups_[row.matchup];
  const std::vector<Launch> before = comparable_launches(matchup, row.series, series, rules_.is_paired);
  const std::vector<Launch>& after = matchup.candidate->of(row.series);
  row.max_loss = rules_.max_loss_of(row.series);
  row.baseline_launches = before.size();
  row.launches = after.size();
  if (!before.empty()) row.baseline_value = median_launch(before);
  if (!after.empty()) row.value = median_launch(after);
  return {on_scale(before, scale),
          on_scale(after, scale),
          direction_on_scale(series.better, scale, before, after),
          contest_of(contests_, row.matchup).least_change(row.series),
          looks_.rank_risk(matchup.candidate->rounds_at(series.place)),
          looks_.last_risk(),
          scale.is_of_differences() ? 0 : std::log1p(relative_tick(series, before, after))};
}

void Comparer::fill(Comparison& row) {
  const Series& series = series_[row.series];
  const Matchup& matchup = matchups_[row.matchup];
  const Scale scale = contest_of(contests_, row.matchup).scale_of(row.series);
  const RowEvidence evidence = gather(row, scale);
  const Failures failures = failures_of(matchup, series, row.series);
  if (missing_.has_begun_to_fail(failures) || evidence.rounds() == 0)
    return account_for_absence(row, failures);

  const std::optional<Interval> own = judge_.judge(row, matchup, evidence);
  if (!row.log_ratio) {
    row.obstacle = Obstacle::kNoValues;
    return;
  }
  if (row.verdict == Verdict::kInconclusive && own && has_rounds_left(row))
    row.is_nearly_unchanged = prospects_.is_nearly_unchanged(evidence, *own);
  if (row.verdict == Verdict::kInconclusive && evidence.tick >= evidence.least_change)
    row.coarse_tick = std::expm1(evidence.tick);
  if (row.within) row.noise = noise_.of(matchup, row.series);
  rule_out(row, evidence, scale);
  weigh_far_launches(row, evidence);
  weigh_failures(row, failures);
  look_ahead(row, evidence, scale);
  weigh_work(row);
  weigh_order(row);
  if (rules_.idle_places.contains(series.place)) row.excuse();
  if (!rules_.is_paired) weigh_cards(row, matchup, series.place);
  if (scale.is_of_differences()) restate_as_difference(row, scale);
}

void Comparer::account_for_absence(Comparison& row, const Failures& failures) {
  const Series& series = series_[row.series];
  const Matchup& matchup = matchups_[row.matchup];
  if (missing_.has_begun_to_fail(failures)) {
    row.verdict = Verdict::kMissing;
    row.note = row.launches == 0 ? why_gone(matchup, series) : "it fails more often than in the baseline";
  } else if (row.launches > 0) {
    row.obstacle = has_fault_at(*matchup.baseline, series) ? Obstacle::kNoValues : Obstacle::kNoBaseline;
    row.note = "the baseline has no valid samples of it";
    row.wants_rounds = failures.is_flaky() && has_rounds_left(row);
  } else {
    if (!rules_.unasked_places.contains(series.place)) row.obstacle = Obstacle::kNoValues;
    row.note = "no valid samples";
    if (!matchup.candidate->last_rounds.contains(series.place)) row.note += ", as it was not run";
    row.wants_rounds = failures.now > 0 && has_rounds_left(row);
  }
}

std::string Comparer::why_gone(const Matchup& matchup, const Series& series) {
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

void Comparer::rule_out(Comparison& row, const RowEvidence& evidence, const Scale& scale) {
  const Matchup& matchup = matchups_[row.matchup];
  const double risk = looks_.ruling_out_risk(matchup.candidate->rounds_at(series_[row.series].place));
  const std::optional<double> typical =
      row.is_too_early ? std::nullopt : judge_.most_harm(matchup, evidence, risk);
  if (!typical) {
    row.obstacle = Obstacle::kTooFewRounds;
    row.rounds_to_rule_out =
        std::max(fewest_rounds(matchup.spans_nodes), static_cast<int>(evidence.rounds()) + 1);
    return;
  }
  const double limit = scale.shift_of(row.max_loss);
  const double of_mean = scale.is_of_differences() ? *typical : harm_to_mean(evidence);
  row.possible_loss = scale.loss_at(std::max({*typical + evidence.tick, of_mean, 0.0}));
  if (*typical + evidence.tick < limit) {
    if (of_mean >= limit) row.obstacle = Obstacle::kSlowLaunches;
    return;
  }
  row.obstacle = 2 * evidence.tick >= limit ? Obstacle::kTimer : Obstacle::kNoise;
  // An interval narrows with the square root of the rounds. Further rounds are taken to show no loss.
  const double excess = (*typical - row.harm) / (limit - std::clamp(row.harm, 0.0, limit / 2));
  row.rounds_to_rule_out =
      static_cast<int>(std::min(1e6, std::max(2.0, 1.5 * excess * excess) * evidence.rounds()));
}

void Comparer::look_ahead(Comparison& row, const RowEvidence& evidence, const Scale& scale) {
  if (row.is_worse() || !has_rounds_left(row)) return;
  const Prospects::Forecast forecast =
      prospects_.forecast(matchups_[row.matchup], evidence, row.log_ratio.value().estimate);
  if (row.obstacle == Obstacle::kNone) {
    row.wants_rounds =
        row.verdict == Verdict::kInconclusive && prospects_.is_likely_to_confirm_change(forecast, evidence);
  } else if (row.obstacle == Obstacle::kNoise || row.obstacle == Obstacle::kTimer) {
    row.wants_rounds = prospects_.may_decide(forecast, evidence, scale.shift_of(row.max_loss));
  } else {
    row.wants_rounds = true;
  }
}

// Doing less is no gain, and doing as well on less may hide a loss.
void Comparer::weigh_work(Comparison& row) {
  const Matchup& matchup = matchups_[row.matchup];
  const auto before = matchup.baseline->work.find(row.series);
  const auto after = matchup.candidate->work.find(row.series);
  if (before == matchup.baseline->work.end() || after == matchup.candidate->work.end() ||
      counts_requests(series_[row.series].metric))
    return;
  const WorkChange change = change_of_work(before->second, after->second);
  row.unequal_work = change.amounts;
  const bool is_in_doubt = row.verdict == Verdict::kImproved
                               ? change.may_explain(row.log_ratio.value().estimate)
                               : change.is_large();
  if (!is_in_doubt) return;
  with_withheld_verdicts_.insert(row.matchup);
  row.obstacle = Obstacle::kUnequalWork;
  row.wants_rounds &= row.harm > 0;
  withhold(row);
}

// Most of its launches then measure the service's cache, and more rounds would only add to those.
void Comparer::weigh_order(Comparison& row) {
  const auto effect = effects_of_order_[row.matchup].find(row.series);
  if (effect == effects_of_order_[row.matchup].end()) return;
  add_note(row, formatted(
                    "it is {} times as large when its cell goes first on the service, as with a prefix cache",
                    format_quantity(effect->second, "")));
  with_withheld_verdicts_.insert(row.matchup);
  row.obstacle = Obstacle::kOrderOfCells;
  row.wants_rounds = false;
  withhold(row);
}

void Comparer::weigh_tail(Comparison& tail, Comparison& main) {
  const Matchup& matchup = matchups_[tail.matchup];
  const Series& series = series_[tail.series];
  const Scale scale = contest_of(contests_, tail.matchup).scale_of(tail.series);
  RowEvidence evidence = gather(tail, scale);
  if (evidence.rounds() == 0 || scale.is_of_differences()) return;
  evidence.rank_risk = looks_.tail_risk(matchup.candidate->rounds_at(series.place));
  evidence.last_risk = looks_.tail_risk(rules_.most_rounds);
  const std::optional<Interval> own = judge_.judge(tail, matchup, evidence);
  if (!rules_.is_paired) weigh_cards(tail, matchup, series.place);
  if (!own) return;

  // One cold launch widens the interval, but not the typical error.
  const double error = typical_error(matchup, evidence.before, evidence.after, rules_.is_paired);
  const bool is_unproven = tail.verdict == Verdict::kInconclusive;
  const bool is_suspected = is_unproven && tail.harm >= std::max(evidence.least_change, 2 * error);
  const double least = std::log1p(rules_.min_effect);
  const bool has_moved = own->low > least || own->high < -least;
  if (!has_moved && !is_suspected && tail.verdict != Verdict::kRegressed) return;

  const std::string moved = formatted("its {} has moved by {:+.0f}%", series.metric,
                                      100 * std::expm1(tail.log_ratio.value().estimate));
  const bool is_all_but_proven = is_unproven && tail.harm >= std::max(2 * evidence.least_change, 6 * error);
  if (is_all_but_proven && main.obstacle == Obstacle::kNone) {
    main.obstacle = Obstacle::kTail;
    main.note = moved;
  } else if (main.verdict == Verdict::kUnchanged) {
    add_note(main, moved);
  }
  if (main.verdict == Verdict::kUnchanged) withhold(main);
  main.is_nearly_unchanged = false;
  main.wants_rounds |= is_suspected && has_rounds_left(tail);
}

Summary Comparer::summary(const Contest& contest, std::size_t side) {
  Summary made{
      {contest.matchups()[side - 1], EarlyIntervals::kSummary}, contest.summarised(), contest.better()};
  const Matchup& matchup = matchups_[made.matchup];
  RowEvidence evidence{contest.means(0), contest.means(side), made.better, std::log1p(rules_.min_effect)};
  if (evidence.rounds() == 0) return made;
  const int rounds = evidence.after.back().round;
  if (rules_.is_paired)
    std::erase_if(evidence.before, [&](const Launch& launch) { return launch.round > rounds; });
  evidence.rank_risk = looks_.summary_risk(rounds);
  evidence.last_risk = looks_.summary_risk(rules_.most_rounds);
  made.baseline_launches = evidence.before.size();
  made.launches = evidence.after.size();
  if (evidence.rounds() > 0) judge_.judge(made, matchup, evidence);
  if (!made.log_ratio) return made;

  if (made.verdict == Verdict::kInconclusive && rounds < rules_.most_rounds)
    made.wants_rounds = prospects_.is_likely_to_confirm_change(
        prospects_.forecast(matchup, evidence, made.log_ratio->estimate), evidence);
  if (!rules_.is_paired) {
    for (const auto& [place, slots] : matchup.candidate->slots) weigh_cards(made, matchup, place);
  }
  if (with_withheld_verdicts_.contains(made.matchup)) {
    withhold(made);
    made.wants_rounds = false;
  }
  return made;
}

}  // namespace sweepd
