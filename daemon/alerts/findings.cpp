#include "daemon/alerts/findings.hpp"

#include <cmath>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "results/identity/stable_names.hpp"
#include "results/series/scale.hpp"

namespace sweepd {
namespace {

constexpr double kShareThatExplains = 0.7;

bool is_lasting(const Alert& alert) { return alert.has_lasted || alert.number != 0; }

double size_of_ratio(const std::optional<double>& ratio) {
  return ratio > 0 ? std::abs(std::log(*ratio)) : INFINITY;
}

/// Its row. A name may hold another date or port than on its night, and then the worst of those alike stands
/// for it.
const ComparisonRow* measured_again(const AlertedSeries& one, const std::vector<ComparisonRow>& rows) {
  auto found = std::ranges::find(rows, one.key(), &ComparisonRow::key);
  if (found == rows.end())
    found = std::ranges::find(rows, focus_key(one),
                              [](const ComparisonRow& row) { return focus_key(row.key()); });
  return found == rows.end() ? nullptr : &*found;
}

enum class Finding { kWorse, kUnclear, kAlike };

Finding finding_on(const AlertedSeries& one, const ComparisonRow* row) {
  if (row == nullptr) return Finding::kUnclear;
  if (row->verdict == Verdict::kRegressed || row->verdict == Verdict::kMissing) return Finding::kWorse;
  if (!row->value || !row->baseline_value) return Finding::kUnclear;
  if (!one.value) return row->launches >= row->baseline_launches ? Finding::kAlike : Finding::kUnclear;
  // A timer that showed the step is fine enough to show that it is gone.
  const bool is_ruled_out =
      row->verdict != Verdict::kInconclusive || row->value == row->baseline_value ||
      (row->possible_loss && *row->possible_loss < kShareThatExplains * std::expm1(one.size()));
  return is_ruled_out ? Finding::kAlike : Finding::kUnclear;
}

/// A night's step may be part accident. People and searches get the one that is really there.
void take_smaller_step(AlertedSeries& one, const ComparisonRow& row) {
  if (one.value && row.ratio && size_of_ratio(row.ratio) < size_of_ratio(one.ratio()))
    one.value = one.level * *row.ratio;
}

std::string what_was_confirmed(const AlertedSeries& one, const ComparisonRow& row) {
  const std::string name = one_line(shown_benchmark(row, false), 100) + " " + row.metric;
  if (one.failures) return name + " fails more often";
  if (row.verdict == Verdict::kMissing) return name + " is missing";
  return name + " is " + (row.ratio || row.difference ? shown_change(row) : "worse");
}

void confirm(Alert& alert, const ComparisonView& comparison, const std::string& opening) {
  alert.state = AlertState::kConfirmed;
  alert.was_confirmed = true;
  // Its first series was found worse, so it has a row.
  const ComparisonRow* worst = measured_again(alert.series.front(), comparison.comparisons);
  alert.news.push_back(
      formatted("{}, and confirmed it: {}.", opening, what_was_confirmed(alert.series.front(), *worst)));
}

void leave_unclear(Alert& alert, const ComparisonView& comparison, const std::string& opening) {
  const bool is_measured = std::ranges::all_of(alert.series, [&](const AlertedSeries& one) {
    const ComparisonRow* row = measured_again(one, comparison.comparisons);
    return row != nullptr && row->baseline_value;
  });
  if (!is_measured) alert.inquiries.clear();
  leave_unconfirmed(alert,
                    opening + (is_measured ? ", but they were too noisy to tell apart."
                                           : ", but the last good one gives no value now either. So the "
                                             "cause may be the host, or a file of the sweep."));
}

void clear(Alert& alert, const ComparisonView& comparison, const std::string& opening) {
  if (alert.earlier_good_run != 0) {
    alert.news.push_back(formatted("{}, and they do not differ. So run {} may only have seemed good.",
                                   opening, alert.last_good_run));
    alert.last_good_run = std::exchange(alert.earlier_good_run, 0);
    alert.inquiries.insert(alert.inquiries.begin(), Inquiry::kConfirm);
    return;
  }
  alert.inquiries.clear();
  alert.news.push_back(formatted("{}, and they do not differ. So the step is the host's. {}", opening,
                                 alert.host_changes.empty()
                                     ? "No recorded fact of the host changed; the sweep's own files and what "
                                       "the job reads are not recorded."
                                     : "The host changed: " + describe(alert.host_changes) + "."));
  alert.state = is_lasting(alert) ? AlertState::kNotReproduced : AlertState::kDismissed;
  if (alert.is_told()) return;
  // Where the build now stands is what the next nights are suspected against.
  for (AlertedSeries& one : alert.series) {
    if (one.value) one.value = measured_again(one, comparison.comparisons)->value;
  }
}

}  // namespace

std::optional<double> threshold_of(const Alert& alert) {
  double least = INFINITY;
  // An error rate has no size as a ratio. Whatever the threshold, its own is one point.
  constexpr double kSizeOfErrorRate = 0.1;
  for (const AlertedSeries& one : alert.series)
    least = std::min(least, one.value && is_error_rate(one.metric, one.unit) ? kSizeOfErrorRate
                                                                             : size_of_ratio(one.ratio()));
  return std::isinf(least) ? std::nullopt
                           : std::optional(std::clamp(std::round(500 * std::expm1(least)) / 10, 0.5, 50.0));
}

Experiment confirming_experiment(const Alert& alert, const RunSpec& night) {
  constexpr int kMostRounds = 16;
  constexpr double kLargestOverlooked = 0.03;
  Experiment experiment{.baseline = kLastGoodConfig,
                        .repeat = night.spreads_rounds() ? 6 : 4,
                        .caches = CacheLife::kRound,
                        .min_effect = night.min_effect};
  if (std::ranges::any_of(alert.series, [](const AlertedSeries& one) { return one.failures.has_value(); })) {
    // Only a count of launches can show how often something fails.
    experiment.repeat = kMostRounds;
  } else if (const std::optional<double> threshold = threshold_of(alert)) {
    experiment.repeat_max = kMostRounds;
    // The night's step may be part accident, and a smaller one behind it still counts.
    experiment.min_effect = std::min(*threshold / 100, std::max(experiment.min_effect, kLargestOverlooked));
    experiment.max_loss = std::min(2 * kShareThatExplains * *threshold / 100, night.max_loss_or_default());
  }
  return experiment;
}

void leave_unconfirmed(Alert& alert, const std::string& why) {
  alert.state = is_lasting(alert) ? AlertState::kOpen : AlertState::kUnsettled;
  std::erase(alert.inquiries, Inquiry::kConfirm);
  if (alert.is_suspicion()) alert.inquiries.clear();
  if (!why.empty()) alert.news.push_back(one_line(why, 1000));
}

std::vector<Alert> take_confirmation(Alert& alert, const ComparisonView& comparison) {
  const std::string opening =
      formatted("Run {} measured the last good build beside the new one", comparison.run);
  std::map<Finding, std::vector<AlertedSeries>> sorted;
  for (AlertedSeries one : alert.series) {
    // It was mended while the confirmation waited, which measured the build from before that.
    if (one.recovered_in) continue;
    const ComparisonRow* row = measured_again(one, comparison.comparisons);
    const Finding finding = finding_on(one, row);
    if (finding == Finding::kWorse) take_smaller_step(one, *row);
    sorted[finding].push_back(std::move(one));
  }
  // A step that has lasted is one alert, whichever of its benchmarks could be confirmed.
  if (is_lasting(alert) && sorted.contains(Finding::kWorse) && sorted.contains(Finding::kUnclear))
    append(sorted[Finding::kWorse], sorted.extract(Finding::kUnclear).mapped());

  std::vector<Alert> parts;
  for (const auto& [finding, series] : sorted) {
    Alert& part = parts.emplace_back(alert);
    part.series = series;
    if (finding == Finding::kWorse) confirm(part, comparison, opening);
    if (finding == Finding::kUnclear) leave_unclear(part, comparison, opening);
    if (finding == Finding::kAlike) clear(part, comparison, opening);
    if (parts.size() > 1) part.id = part.number = 0;
  }
  alert = parts.front();
  return {parts.begin() + 1, parts.end()};
}

bool join_step_of_host(Alert& alert, Alert& known) {
  const auto is_hosts = [](const Alert& one) {
    return one.state == AlertState::kNotReproduced && !one.is_of_answers;
  };
  if (!is_hosts(alert) || alert.number != 0 || !is_hosts(known) || known.config != alert.config ||
      known.first_run != alert.first_run)
    return false;
  append(known.series, alert.series);
  sort_worst_first(known.series);
  alert.state = AlertState::kDismissed;
  return true;
}

void take_bisection(Alert& alert, const BisectionResult& result, std::int64_t run) {
  alert.news.push_back(formatted(
      "Run {} bisected it. {}", run,
      replace_all(bisection_answer(result), "see below", formatted("see 'sweepctl status {}'", run))));
  if (result.outcome != SearchOutcome::kFound || result.result.empty()) return;
  alert.state = AlertState::kConfirmed;
  alert.was_confirmed = true;
  const Blame& worst = result.result.front();
  for (const Blame& blame : result.result) append(alert.culprit_packages, blame.packages);
  if (worst.packages.empty() && worst.suspects == 1) alert.culprit_commit = worst.commit2;
  if (alert.is_of_answers) std::erase(alert.inquiries, Inquiry::kPackages);
  if (!worst.changes.empty() && size_of_ratio(worst.changes.front().ratio) >=
                                    kShareThatExplains * size_of_ratio(alert.series.front().ratio()))
    std::erase(alert.inquiries, Inquiry::kPackages);
}

}  // namespace sweepd
