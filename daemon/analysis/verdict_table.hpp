// The rows of a comparison as a table, and which of them are worth a reader's time.
#pragma once

#include "base/table.hpp"
#include "daemon/analysis/messages.hpp"

namespace sweepd {

inline bool has_changed(const ComparisonRow& row) {
  return row.verdict && row.verdict != Verdict::kUnchanged && row.verdict != Verdict::kInconclusive;
}

/// What changed, with the losses first, and then what keeps the gate from passing. Without `all`, a long list
/// is cut, and the other rows only fill up a short one.
std::vector<ComparisonRow> rows_to_show(const std::vector<ComparisonRow>& rows, const GateView& gate,
                                        bool all);
/// "12 regressed, 1960 unchanged": the rows of the comparison that are not among these. Empty if none.
std::string count_other_rows(const ComparisonSummary& comparison, const std::vector<ComparisonRow>& shown);

Table verdict_table(const std::vector<ComparisonRow>& rows);
/// A sentence on the rounds that would settle the inconclusive ones. Empty if none is known.
std::string sentence_of_rounds_needed(const std::vector<ComparisonRow>& rows);

}  // namespace sweepd
