// One job's race over all configs: from its launches to who is out, and to what runs next. Decisions only.
#pragma once

#include "results/goals/race_standing.hpp"
#include "sweeps/plan/plan.hpp"

namespace sweepd {

/// A task of a race that has ended.
struct RaceLaunch {
  PlannedTask task;
  GoalRecord goals;     ///< It has neither a figure nor a search that ended if the launch gave nothing.
  int failures = 0;     ///< Attempts that failed by the cell's own doing.
  std::string failure;  ///< Why the last of them did.
};

struct RacedCell {
  RaceEntry entry;
  std::vector<double> fresh_values;
  std::vector<TargetValues> of_targets;
  std::string why_out;
  std::string suspicion;  ///< Why it cannot lead for now, though it is not out.
  /// The cells that must run with it, to show whether its answers are wrong.
  std::vector<std::size_t> references;
  std::size_t launches = 0;  ///< Of the job, with each probe of a capacity.
  int fresh_tasks = 0;
  int failures = 0;
  int spoilt = 0;
  bool is_broken = false;        ///< It is out for failing, and not for what it measured.
  bool is_beyond_range = false;  ///< It met the targets at the highest load, which stands for its capacity.
};

struct ConfigRace {
  std::vector<RacedCell> cells;
  RaceStanding standing;
  std::size_t picking_tasks = 0;  ///< Those that are not fresh.
};

struct WrongCell {
  std::string why;
  /// The cells that it differs from, if more launches of both must still prove that.
  Strings unproven_against;
};
/// By config and the cell's name: those whose answers keep them from winning.
using WrongCells = std::map<std::pair<std::string, std::string>, WrongCell>;

class Race {
 public:
  Race(const RunSpec& spec, const JobSpec& job, const std::vector<RaceLaunch>& launches,
       const WrongCells& wrong);

  /// A round of the contenders, or else the winners' fresh launches, or else nothing. A cell that one config
  /// needs runs in all, so that its launches keep their partners.
  [[nodiscard]] std::vector<PlannedTask> next_tasks() const;
  /// Whether another round would pass its limit.
  [[nodiscard]] bool has_reached_limit() const;
  /// The cells that some config still needs launches of, and the leaders that they are up against.
  [[nodiscard]] std::set<std::size_t> in_the_running() const;
  /// Those of them that run next.
  [[nodiscard]] std::set<std::size_t> contenders() const;

  std::map<std::string, ConfigRace> configs;
  RaceFigure kind;  ///< The unit and the direction of its values, and the benchmarks behind each.

 private:
  void choose_kind(const std::vector<RaceLaunch>& launches);
  void enter(const RaceLaunch& launch);
  [[nodiscard]] std::optional<double> value_of(const RaceLaunch& launch, std::string& failure) const;
  void judge_targets(RacedCell& cell) const;
  void judge_answers(const WrongCell& wrong, const ConfigRace& race, RacedCell& cell) const;
  void judge_config(const std::string& config, const WrongCells& wrong);
  [[nodiscard]] std::vector<PlannedTask> round_of(const std::set<std::size_t>& cells, int round) const;

  const RunSpec& spec_;
  const JobSpec& job_;
  RaceSpec rules_;
  int last_round_ = 0;
  std::set<int> picking_rounds_;
};

}  // namespace sweepd
