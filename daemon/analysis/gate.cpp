#include "daemon/analysis/gate.hpp"

#include <algorithm>
#include <cmath>

#include "daemon/analysis/comparison_text.hpp"
#include "daemon/analysis/gate_text.hpp"

namespace sweepd {
namespace {

GateState state_of(const GateFacts& facts) {
  const GateState of_rows = facts.comparisons.state();
  if (of_rows == GateState::kFailed || !facts.open_alerts.empty() || !facts.failing_answers.empty())
    return GateState::kFailed;
  // Whoever stops a run may have seen its figures, and the error rate does not allow for that.
  const bool is_whole = facts.has_ended && !facts.is_cancelled && facts.unmeasured.empty();
  return is_whole ? of_rows : GateState::kUndecided;
}

/// As on the first nights of a line, which are too few to have a level.
bool has_nothing_to_go_by(const GateFacts& facts) {
  const auto says_something = [](const Comparison& row) {
    return row.possible_loss || row.obstacle != Obstacle::kNone || row.fails_gate();
  };
  if (!facts.failing_answers.empty()) return false;
  if (!facts.is_on_own_line || !facts.sides.spec.has_one_config()) return facts.sides.matchups.empty();
  return facts.has_ended && !facts.is_cancelled && facts.unmeasured.empty() &&
         std::ranges::none_of(facts.comparisons.rows, says_something);
}

/// Those with an obstacle, in the order in which a person should see to them.
std::vector<const Comparison*> unjudged_rows(const std::vector<Comparison>& rows) {
  std::vector<const Comparison*> unjudged;
  for (const Comparison& row : rows) {
    if (row.obstacle != Obstacle::kNone && !row.fails_gate()) unjudged.push_back(&row);
  }
  std::ranges::stable_sort(unjudged, {}, [](const Comparison* row) {
    return std::pair(std::min(row->obstacle, Obstacle::kSlowLaunches), -row->possible_loss.value_or(0));
  });
  return unjudged;
}

/// In whole percent. Nothing if more than noise is in the way, or no sane limit would do.
std::optional<double> passing_max_loss(const GateFacts& facts,
                                       const std::vector<const Comparison*>& unjudged) {
  constexpr double kLargest = 99;
  if (!facts.has_ended || facts.is_cancelled || !facts.unmeasured.empty() || unjudged.empty())
    return std::nullopt;
  const Comparison& first = *unjudged.front();
  const double loss = first.possible_loss.value_or(HUGE_VAL);
  if (first.obstacle < Obstacle::kSlowLaunches || loss >= kLargest) return std::nullopt;
  return (std::floor(100 * loss + 1e-9) + 1) / 100;
}

}  // namespace

GateView gate_without_baseline(const std::vector<Alert>& open_alerts) {
  GateView gate{.state = open_alerts.empty() ? GateState::kNoBaseline : GateState::kFailed};
  for (const Alert& alert : open_alerts) gate.alerts.push_back(alert.number);
  gate.summary = open_alerts.empty() ? kNothingToCompareWith : sentence_of_alerts(open_alerts, true);
  return gate;
}

void doubt_history(GateView& gate, const RunRow& run) {
  if (run.history_problem.empty() || gate.state == GateState::kFailed) return;
  gate.state = GateState::kUndecided;
  gate.summary = run.history_problem + (run.history_problem.ends_with('.') ? "" : ".");
  gate.rules_out = gate.passing_max_loss = std::nullopt;
}

GateView decide_gate(const GateFacts& facts) {
  if (has_nothing_to_go_by(facts)) {
    GateView gate = gate_without_baseline(facts.open_alerts);
    if (gate.state == GateState::kNoBaseline && !facts.sides.matchups.empty())
      gate.summary += " The earlier runs are too few; with so few rounds, judging starts at the fourth run.";
    return gate;
  }
  const auto view_of = [&](const Comparison& row) {
    return comparison_row(row, facts.sides.matchups[row.matchup], facts.series[row.series]);
  };

  GateView gate{.state = state_of(facts)};
  for (const Alert& alert : facts.open_alerts) gate.alerts.push_back(alert.number);
  double largest_loss = 0;
  for (const Comparison& row : facts.comparisons.rows) {
    if (row.is_worse() || row.verdict == Verdict::kImproved) gate.changes.push_back(view_of(row));
    largest_loss = std::max(largest_loss, row.possible_loss.value_or(0));
  }
  gate.unjudged.assign(facts.unmeasured.begin(), facts.unmeasured.end());
  const std::vector<const Comparison*> unjudged = unjudged_rows(facts.comparisons.rows);
  for (const Comparison* row : unjudged) {
    const ComparisonRow view = view_of(*row);
    gate.unjudged.push_back({view, view.benchmark, view.variant, view.metric, why_unjudged(*row, view)});
  }

  if (gate.state == GateState::kPassed) gate.rules_out = largest_loss;
  if (gate.state == GateState::kUndecided) gate.passing_max_loss = passing_max_loss(facts, unjudged);
  gate.summary = summary_of_gate(gate, facts, unjudged);
  return gate;
}

}  // namespace sweepd
