#include "daemon/analysis/goal_gate.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/analysis/goal_text.hpp"

namespace sweepd {
namespace {

std::string first_sentences(Strings sentences, const char* of_rest) {
  constexpr std::size_t kMostShown = 2;
  const std::size_t rest = sentences.size() - std::min(sentences.size(), kMostShown);
  sentences.resize(sentences.size() - rest);
  if (rest > 0) sentences.push_back(formatted("{} more {} {}.", rest, rest == 1 ? "is" : "are", of_rest));
  return join(sentences, " ");
}

std::string why_target_is_unknown(const TargetView& one) {
  if (one.gap) return formatted("a launch says nothing of it ({})", one_line(*one.gap, 200));
  if (one.launches == 0) return "no launch gave it";
  const std::string value = format_quantity(one.value.value_or(0), one.target.unit);
  if (one.launches == 1)
    return formatted("one launch gave {}, which says nothing of its noise; set 'repeat: {}'", value,
                     kLeastRoundsOfGate);
  return formatted("it is about {}, and {} launches cannot tell; raise 'repeat'", value, one.launches);
}

/// Whether the baseline met the targets at the highest load in every round, and the other side never did.
bool is_clearly_below(const CapacityView& side, const CapacityView& baseline) {
  const bool has_rounds = std::min(side.rounds, baseline.rounds) >= kLeastRoundsOfGate;
  return side.shown_job() == baseline.shown_job() && has_rounds && baseline.rounds_above == baseline.rounds &&
         side.high && *side.high < baseline.to;
}

}  // namespace

GoalGate::GoalGate(const RunSpec& spec, const GoalsView& goals, const std::vector<BestView>& earlier_races)
    : with_config_(!spec.has_one_config()), races_(spec.races()), baseline_(spec.baseline) {
  if (spec.excuses_baseline()) exempt_config_ = spec.baseline;
  add_races(goals.best);
  // A winner that has lost its place may have regressed.
  for (const std::vector<BestView>* races : {&goals.best, &earlier_races}) {
    for (const BestView& race : *races) {
      if (!race.winner.is_null()) own_cells_.erase({race.job, race.cells.front().cell});
    }
  }
  add_capacities(goals.capacities);
  add_targets(goals.targets);
}

void GoalGate::add_races(const std::vector<BestView>& races) {
  for (const BestView& race : races) {
    for (const RacedCellView& cell : race.cells) own_cells_.emplace(race.job, cell.cell);
    const bool are_all_out =
        std::ranges::count(race.cells, CellFate::kOut, &RacedCellView::state) == std::ssize(race.cells);
    if (race.is_settled || race.config == exempt_config_) {
      findings_.push_back(race.summary);
    } else if (are_all_out) {
      failures_.push_back(race.summary);
    } else {
      doubts_.push_back(race.summary);
      unjudged_.push_back({{race.config, race.job}, "", "", race.metric, race.why_unsettled.value_or("")});
    }
  }
}

void GoalGate::add_capacities(const std::vector<CapacityView>& capacities) {
  for (const CapacityView& one : capacities) {
    if (is_listed(races_, one.job)) continue;
    const std::string sentence = sentence_of_capacity(one, with_config_);
    if (one.rounds > 0 && one.rounds_below + one.rounds_above == 0) {
      findings_.push_back(sentence);
      continue;
    }
    own_cells_.emplace(one.job, one.cell);
    for (const CapacityView& other : capacities) {
      if (one.config == baseline_ && is_clearly_below(other, one))
        failures_.push_back(formatted(
            "The capacity of {} {} fell to {}={}, from over {} in {}.", other.config, other.shown_job(),
            other.key, format_quantity(other.value.value_or(0), ""), load_text(one.to), baseline_));
    }
    doubts_.push_back(sentence);
    unjudged_.push_back({one, one.job, "", kCapacityMetric,
                         one.rounds == 0 ? "no search came to its end" : "it lies outside 'from' and 'to'"});
  }
}

void GoalGate::add_targets(const std::vector<TargetView>& targets) {
  std::size_t met = 0;
  std::size_t on_trial = 0;
  for (const TargetView& one : targets) {
    if (one.config == exempt_config_) continue;
    ++on_trial;
    const std::string name = name_of_target(one, with_config_);
    if (one.state == TargetState::kMet) {
      ++met;
    } else if (one.state == TargetState::kMissed) {
      failures_.push_back(formatted("A target is missed: {} is {}, and must be {}.", name,
                                    format_quantity(one.value.value_or(0), one.target.unit),
                                    one.target.limit));
    } else {
      const std::string why = why_target_is_unknown(one);
      doubts_.push_back(formatted("It is not yet known whether the target is met that {} be {}: {}.", name,
                                  one.target.limit, why));
      unjudged_.push_back({one, "", "", one.target.metric,
                           formatted("it may miss its target of {}: {}", one.target.limit, why)});
    }
  }
  has_met_targets_ = met > 0 && met == on_trial;
  if (has_met_targets_)
    findings_.push_back(met == 1 ? "The target is met." : formatted("All {} targets are met.", met));
}

void GoalGate::amend(GateView& gate, bool is_whole) const {
  if (failures_.empty() && doubts_.empty() && findings_.empty()) return;
  const GateState compared = gate.state;
  const std::string of_comparisons = compared == GateState::kNoBaseline ? "" : gate.summary;
  const std::string of_doubts = first_sentences(doubts_, "not known");
  const std::string of_findings = first_sentences(findings_, "in the tables");
  gate.unjudged.insert(gate.unjudged.begin(), unjudged_.begin(), unjudged_.end());

  Strings parts;
  if (!failures_.empty() || compared == GateState::kFailed) {
    gate.state = GateState::kFailed;
    parts = {first_sentences(failures_, "missed"), compared == GateState::kFailed ? of_comparisons : "",
             of_doubts, of_findings};
  } else if (!doubts_.empty()) {
    gate.state = GateState::kUndecided;
    parts = {of_doubts, of_findings};
  } else if (compared == GateState::kUndecided) {
    parts = {of_comparisons, of_findings};
    // A race is held for its winner.
    if (!races_.empty()) std::ranges::reverse(parts);
  } else {
    if (has_met_targets_ && is_whole) gate.state = GateState::kPassed;
    parts = {of_findings, of_comparisons};
    if (compared == GateState::kPassed && !races_.empty())
      parts.emplace_back("Of a race, that holds for its winners.");
  }
  if (gate.state != GateState::kPassed) gate.rules_out.reset();
  if (!failures_.empty() || !doubts_.empty()) gate.passing_max_loss.reset();
  std::erase(parts, "");
  gate.summary = one_line(join(parts, " "), 1500);
}

}  // namespace sweepd
