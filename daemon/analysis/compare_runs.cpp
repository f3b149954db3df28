#include "daemon/analysis/compare_runs.hpp"

#include "daemon/analysis/compared_run.hpp"
#include "daemon/analysis/feature.hpp"
#include "daemon/analysis/gate.hpp"
#include "daemon/analysis/next_steps.hpp"
#include "daemon/analysis/past.hpp"
#include "daemon/analysis/sides.hpp"
#include "daemon/protocol/operations.hpp"
#include "db/store.hpp"
#include "results/stats/comparison.hpp"

namespace sweepd {

std::optional<ComparisonSummary> judge_gate(const JudgeGate& asked) {
  Store store(asked.database, ReadOnly());
  const RunRow run = store.runs.get(asked.run);
  const RunSpec spec = store.runs.spec(run.id);
  const PurposeTraits traits = spec.purpose.traits();
  if (!has_ended(run.state) || !traits.is_comparable || traits.ignores_results ||
      run.presence == Presence::kOutline)
    return std::nullopt;
  const Past past = past_of(store, run, 1);
  if (past.baseline || past.is_of_own_line || !spec.has_one_config() || spec.has_goals())
    return ComparedRun(store, asked).summary;
  // Its measurements may be millions, and none of them is needed.
  const std::vector<Alert> open_alerts = store.alerts.until(run, WhichAlerts::kOpen);
  ComparisonSummary summary{.run = run.id, .gate = gate_without_baseline(open_alerts)};
  doubt_history(summary.gate, run);
  summary.next_steps = next_steps({summary, asked, run, spec, open_alerts});
  return summary;
}

ComparisonView compare_runs(const CompareRuns& request) {
  Store store(request.database, ReadOnly());
  const ComparedRun compared(store, request);
  ComparisonView view{compared.summary};
  for (const Comparison& row : compared.comparisons.rows)
    view.comparisons.push_back(
        comparison_row(row, compared.sides.matchups[row.matchup], compared.reader.series()[row.series]));
  return view;
}

void add_analysis_operations(Operations& operations) {
  operations.add(compare_runs);
  operations.add(judge_gate);
}

}  // namespace sweepd
