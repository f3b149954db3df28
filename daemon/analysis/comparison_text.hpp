#pragma once

// A comparison, for people.

#include <algorithm>
#include <optional>

#include "base/screen.hpp"
#include "daemon/analysis/messages.hpp"
#include "db/database.hpp"

namespace sweepd {

constexpr const char* kNothingToCompareWith = "There is nothing to compare with yet.";

/// "Passed: Nothing is more than 4% worse than in base." Whatever shows a result opens with it.
std::string gate_line(const GateView& gate, const Screen& screen = {});
/// Whatever shows a result ends with them.
Strings sentences_of_steps(const std::vector<NextStep>& steps);

/// The same as a paragraph of Markdown.
std::string gate_markdown(const GateView& gate);

/// "Against torch-2.3: 2 regressed, 7 unchanged."
std::string summarise_comparison(const ComparisonSummary& comparison);
/// For a run's summary: the answers, the count of the verdicts, and the rows that changed.
std::string changes_table(const ComparisonSummary& comparison);
/// Without `all`, it has the rows of rows_to_show(), and counts the rest.
std::string comparison_table(const ComparisonView& comparison, bool all);
std::string comparison_markdown(const ComparisonView& comparison, bool all);
// Two of its parts.
std::string rows_markdown(const std::vector<ComparisonRow>& rows);
std::string footnotes_markdown(const ComparisonView& comparison, bool all = false);
constexpr const char* kMinEffectHelp = "The smallest change that matters; default the sweep's, or 1%";
constexpr const char* kMetricHelp =
    "This stored metric in place of the main ones; * stands for any text. Repeatable";

constexpr const char* kMaxLossHelp = "The loss that must not pass; default the sweep's, or 10%";

/// From --max-loss.
std::optional<double> max_loss_of(const Text& given);
/// From --min-effect.
std::optional<double> min_effect_of(const Text& given);

/// A config's name, or "run 6".
std::string shown_baseline(const ComparisonSummary& comparison);
/// "gemm [batch 8]", with the job and cell before it where `with_job` is set.
std::string shown_benchmark(const SeriesView& row, bool with_job);
/// "+5.2%" for 1.052; "3.1x" for a large ratio.
std::string shown_ratio(const std::optional<double>& ratio);

/// "+1.5" for a difference of 0.015 between two error rates.
std::string in_points(double difference, const std::string& unit);

/// As shown_ratio() for a row, or "+1.5 points" for an error rate.
std::string shown_change(const ComparisonRow& row);

/// "+0.8% to +9.5%". Empty if it has none.
std::string shown_interval(const ComparisonRow& row);

template <typename Row>
bool has_several_jobs(const std::vector<Row>& rows) {
  return std::any_of(rows.begin(), rows.end(), [&](const Row& row) {
    return row.job != rows.front().job || row.cell != rows.front().cell;
  });
}

/// "+1.5% (+1.1% to +1.9%), regressed"
std::string shown_mean(const MeanView& mean);
std::string means_markdown(const ComparisonSummary& comparison);

}  // namespace sweepd
