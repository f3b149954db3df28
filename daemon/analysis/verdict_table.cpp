#include "daemon/analysis/verdict_table.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/api/tones.hpp"

namespace sweepd {
namespace {

template <typename Figure>
Strings identity_of_row(const Figure& one) {
  return {one.config, one.job, one.cell, one.benchmark, one.variant, one.metric};
}

std::string interval_cell(const ComparisonRow& row) {
  std::string interval = shown_interval(row);
  if (!interval.empty() || !row.within || *row.within > 1) return interval;
  return formatted("within {:g}%", std::ceil(100 * *row.within));
}

}  // namespace

std::vector<ComparisonRow> rows_to_show(const std::vector<ComparisonRow>& rows, const GateView& gate,
                                        bool all) {
  constexpr std::size_t kMostLosses = 20;
  constexpr std::size_t kMostGains = 10;
  constexpr std::size_t kShortList = 10;
  std::set<Strings> unjudged;
  for (const UnjudgedView& one : gate.unjudged) unjudged.insert(identity_of_row(one));
  std::vector<const ComparisonRow*> losses;
  std::vector<const ComparisonRow*> gains;
  std::vector<const ComparisonRow*> obstacles;
  std::vector<const ComparisonRow*> others;
  for (const ComparisonRow& row : rows) {
    if (row.verdict == Verdict::kImproved) {
      gains.push_back(&row);
    } else if (has_changed(row)) {
      losses.push_back(&row);
    } else if (unjudged.contains(identity_of_row(row))) {
      obstacles.push_back(&row);
    } else {
      others.push_back(&row);
    }
  }
  // The rows come worst first, so the largest gain is the last.
  std::ranges::reverse(gains);
  std::ranges::stable_sort(obstacles, std::greater<>(),
                           [](const ComparisonRow* row) { return row->possible_loss.value_or(HUGE_VAL); });

  std::vector<ComparisonRow> shown;
  const auto take = [&](const std::vector<const ComparisonRow*>& some, std::size_t most) {
    for (std::size_t at = 0; at < some.size() && (all || at < most); ++at) shown.push_back(*some[at]);
  };
  take(losses, kMostLosses);
  take(gains, kMostGains);
  take(obstacles, kShortList - std::min(losses.size(), kShortList));
  take(others, rows.size() <= kShortList || shown.empty() ? kShortList : 0);
  return shown;
}

std::string count_other_rows(const ComparisonSummary& comparison, const std::vector<ComparisonRow>& shown) {
  Strings parts;
  for (const Verdict verdict : {Verdict::kRegressed, Verdict::kMissing, Verdict::kImproved,
                                Verdict::kUnchanged, Verdict::kInconclusive}) {
    const auto listed = static_cast<std::size_t>(std::ranges::count(shown, verdict, &ComparisonRow::verdict));
    if (comparison.count(verdict) > listed)
      parts.push_back(formatted("{} {}", comparison.count(verdict) - listed, name_of(verdict)));
  }
  return join(parts, ", ");
}

Table verdict_table(const std::vector<ComparisonRow>& rows) {
  Table table({"CONFIG", "JOB", "CELL", "BENCHMARK", "VARIANT", "METRIC", "BASELINE", "VALUE", "CHANGE",
               "INTERVAL", "VERDICT"});
  table.say_once({"CONFIG", "JOB", "CELL", "BENCHMARK", "VARIANT", "METRIC"});
  table.paint("VERDICT", tone_of);
  const auto varies = [&](auto member) {
    return std::ranges::any_of(rows,
                               [&](const SeriesView& row) { return row.*member != rows.front().*member; });
  };
  const bool with_job = varies(&SeriesView::job);
  const bool is_variant_apart = rows.size() > 1 && !varies(&SeriesView::benchmark);
  for (const ComparisonRow& row : rows) {
    const auto quantity = [&](const std::optional<double>& value) {
      return value ? format_quantity(*value, row.unit) : "";
    };
    table.add(
        {row.config, with_job ? row.job : "", row.cell,
         is_variant_apart ? row.benchmark : with_variant(row.benchmark, row.variant),
         is_variant_apart ? row.variant : "", row.metric + (row.better == Better::kHigher ? " (+)" : ""),
         quantity(row.baseline_value), quantity(row.value), shown_change(row), interval_cell(row),
         std::string(row.verdict ? name_of(*row.verdict) : "")},
        row.notes);
  }
  return table;
}

std::string sentence_of_rounds_needed(const std::vector<ComparisonRow>& rows) {
  std::multiset<int> needs;
  bool is_least = false;
  for (const ComparisonRow& row : rows) {
    if (!row.rounds_needed) continue;
    needs.insert(*row.rounds_needed);
    is_least |= !row.low && !row.difference_low;
  }
  if (needs.empty()) return "";
  return formatted("To settle {} would take {} {} rounds in all.", count_of(needs.size(), "inconclusive row"),
                   is_least ? "at least" : "about", *needs.rbegin());
}

}  // namespace sweepd
