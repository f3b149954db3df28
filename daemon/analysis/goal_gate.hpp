// What a run's targets, capacities and races add to its gate. Decisions only.
#pragma once

#include "daemon/analysis/messages.hpp"

namespace sweepd {

class GoalGate {
 public:
  /// `earlier_races` are those of the run that it is compared with.
  GoalGate(const RunSpec& spec, const GoalsView& goals, const std::vector<BestView>& earlier_races);

  /// Whether no loss need be ruled out in that cell: it has lost its race, or amend() says what it lacks.
  [[nodiscard]] bool speaks_for(const std::string& job, const std::string& cell) const {
    return own_cells_.contains({job, cell});
  }

  /// `gate` is what the comparisons say. A run is whole once it has ended, unless it was cancelled.
  void amend(GateView& gate, bool is_whole) const;

 private:
  void add_races(const std::vector<BestView>& races);
  void add_capacities(const std::vector<CapacityView>& capacities);
  void add_targets(const std::vector<TargetView>& targets);

  bool with_config_;
  Strings races_;
  std::string baseline_;
  std::optional<std::string> exempt_config_;
  std::set<std::pair<std::string, std::string>> own_cells_;
  // Sentences.
  Strings failures_;
  Strings doubts_;
  Strings findings_;
  std::vector<UnjudgedView> unjudged_;
  bool has_met_targets_ = false;
};

}  // namespace sweepd
