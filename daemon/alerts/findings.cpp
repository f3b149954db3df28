#include "daemon/alerts/findings.hpp"

#include <cmath>

#include "base/text.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "results/series/scale.hpp"

namespace sweepd {
namespace {

constexpr double kShareThatExplains = 0.7;

double size_of_ratio(const std::optional<double>& ratio) {
  return ratio > 0 ? std::abs(std::log(*ratio)) : INFINITY;
}

/// The same benchmark, measured on both sides.
const ComparisonRow* measured_again(const AlertedSeries& one, const std::vector<ComparisonRow>& rows) {
  const auto found = std::find_if(rows.begin(), rows.end(),
                                  [&](const ComparisonRow& row) { return row.key() == one.key(); });
  return found != rows.end() && found->value && found->baseline_value && one.value ? &*found : nullptr;
}

/// So that a search looks for the step that is really there.
void take_smaller_steps(Alert& alert, const std::vector<ComparisonRow>& rows) {
  for (AlertedSeries& one : alert.series) {
    const ComparisonRow* row = measured_again(one, rows);
    if (row != nullptr && row->ratio && row->verdict == Verdict::kRegressed &&
        size_of_ratio(row->ratio) < kShareThatExplains * size_of_ratio(one.ratio()))
      one.value = one.level * *row->ratio;
  }
}

/// Where the new build is at the old level again, its night was an accident, and must not become the level.
void discount_accidents(Alert& alert, const std::vector<ComparisonRow>& rows) {
  for (AlertedSeries& one : alert.series) {
    const ComparisonRow* row = measured_again(one, rows);
    if (row != nullptr && !one.recovered_in &&
        std::abs(row->value.value_or(0) - one.level) <
            std::abs(row->value.value_or(0) - one.value.value_or(0)))
      one.recovered_in = alert.raised_by + 1;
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

void take_confirmation(Alert& alert, const ComparisonView& comparison) {
  const std::vector<ComparisonRow>& rows = comparison.comparisons;
  const std::string opening =
      formatted("Run {} measured the last good build beside the new one", comparison.run);
  if (comparison.has_worse_benchmark()) {
    const ComparisonRow& worst = rows.front();
    take_smaller_steps(alert, rows);
    alert.state = AlertState::kConfirmed;
    alert.was_confirmed = true;
    return alert.news.push_back(formatted("{}, and confirmed it: {} {} is {}.", opening,
                                          one_line(shown_benchmark(worst, false), 100), worst.metric,
                                          worst.verdict == Verdict::kMissing ? "missing"
                                          : worst.ratio || worst.difference  ? shown_change(worst)
                                                                             : "worse"));
  }
  const bool has_only_vanished = std::none_of(alert.series.begin(), alert.series.end(),
                                              [](const AlertedSeries& one) { return one.value.has_value(); });
  const auto is_measured = [](const AlertedSeries& one, const std::vector<ComparisonRow>& all) {
    return std::any_of(all.begin(), all.end(), [&](const ComparisonRow& row) {
      return row.job == one.job && row.cell == one.cell && row.metric == one.metric && row.value &&
             row.baseline_value;
    });
  };
  if (!std::all_of(alert.series.begin(), alert.series.end(),
                   [&](const AlertedSeries& one) { return is_measured(one, rows); })) {
    alert.inquiries.clear();
    return alert.news.push_back(opening +
                                ", but the last good one gives no value now either. So the cause may be the "
                                "host, or a file of the sweep.");
  }
  // A timer that showed the step is fine enough to show that it is gone.
  const auto is_unclear = [](const ComparisonRow& row) {
    return row.verdict == Verdict::kInconclusive && row.value != row.baseline_value;
  };
  if (!has_only_vanished && std::ranges::any_of(comparison.comparisons, is_unclear))
    return alert.news.push_back(opening + ", but they were too noisy to tell apart.");
  alert.state = AlertState::kNotReproduced;
  discount_accidents(alert, rows);
  alert.inquiries.clear();
  alert.news.push_back(formatted("{}, and they do not differ. {}", opening,
                                 alert.host_changes.empty()
                                     ? "No recorded fact of the host changed; the sweep's own files and what "
                                       "the job reads are not recorded."
                                     : "The host changed: " + describe(alert.host_changes) + "."));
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
  if (!worst.changes.empty() && size_of_ratio(worst.changes.front().ratio) >=
                                    kShareThatExplains * size_of_ratio(alert.series.front().ratio()))
    std::erase(alert.inquiries, Inquiry::kPackages);
}

}  // namespace sweepd
