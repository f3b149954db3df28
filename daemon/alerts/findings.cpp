#include "daemon/alerts/findings.hpp"

#include <cmath>

#include "base/text.hpp"
#include "daemon/compare/comparison_text.hpp"

namespace sweepd {
namespace {

double size_of_ratio(const std::optional<double>& ratio) {
  return ratio > 0 ? std::abs(std::log(*ratio)) : INFINITY;
}

}  // namespace

std::optional<double> threshold_of(const Alert& alert) {
  double least = INFINITY;
  for (const AlertedSeries& one : alert.series) least = std::min(least, size_of_ratio(one.ratio()));
  return std::isinf(least) ? std::nullopt
                           : std::optional(std::clamp(std::round(500 * std::expm1(least)) / 10, 0.5, 50.0));
}

void take_confirmation(Alert& alert, const ComparisonView& comparison) {
  const std::vector<ComparisonRow>& rows = comparison.comparisons;
  const std::string opening =
      formatted("Run {} measured the last good build beside the new one", comparison.run);
  if (comparison.has_worse_benchmark()) {
    const ComparisonRow& worst = rows.front();
    std::tie(alert.state, alert.was_confirmed) = std::pair(AlertState::kConfirmed, true);
    return alert.news.push_back(formatted("{}, and confirmed it: {} {} is {}.", opening,
                                          one_line(shown_benchmark(worst, false), 100), worst.metric,
                                          worst.verdict == Verdict::kMissing ? "missing"
                                          : worst.ratio                      ? shown_ratio(worst.ratio)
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
  if (!has_only_vanished && comparison.count(Verdict::kInconclusive) > 0)
    return alert.news.push_back(opening + ", but they were too noisy to tell apart.");
  alert.state = AlertState::kNotReproduced;
  alert.inquiries.clear();
  alert.news.push_back(formatted("{}, and they do not differ. {}", opening,
                                 alert.host_changes.empty()
                                     ? "No recorded fact of the host changed; the sweep's own files and what "
                                       "the job reads are not recorded."
                                     : "The host changed: " + describe(alert.host_changes) + "."));
}

void take_bisection(Alert& alert, const BisectionResult& result, std::int64_t run) {
  constexpr double kShareThatExplains = 0.7;
  alert.news.push_back(formatted("Run {} bisected it. {}", run, bisection_answer(result)));
  if (result.outcome != SearchOutcome::kFound || result.result.empty()) return;
  std::tie(alert.state, alert.was_confirmed) = std::pair(AlertState::kConfirmed, true);
  const Blame& worst = result.result.front();
  for (const Blame& blame : result.result) append(alert.culprit_packages, blame.packages);
  if (worst.packages.empty() && worst.suspects == 1) alert.culprit_commit = worst.commit2;
  if (!worst.changes.empty() && size_of_ratio(worst.changes.front().ratio) >=
                                    kShareThatExplains * size_of_ratio(alert.series.front().ratio()))
    alert.inquiries.clear();
}

}  // namespace sweepd
