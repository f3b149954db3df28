// Finds what a job's goals name among the measurements of one launch.
#pragma once

#include <set>

#include "results/goals/goal_record.hpp"
#include "results/left_out.hpp"
#include "results/measurement.hpp"
#include "sweeps/spec/job_spec.hpp"

namespace sweepd {

struct GoalReading {
  TargetValues values;
  std::optional<RaceFigure> figure;
  double lost_requests = 0;     ///< The share of them that failed.
  bool is_loss_judged = false;  ///< One of the job's goals is about that share.
  std::string absence;          ///< A sentence on the first metric that it did not give.
  std::string gap;  ///< A sentence on the first benchmark that may lack a target's metric, as it was dropped.
  bool has_dropped_figures = false;
  std::string misfit;  ///< A sentence on the first whose unit or direction does not fit its goal.
};

class GoalReader {
 public:
  explicit GoalReader(const JobSpec& job) : job_(job), of_targets_(job.targets.size()) {}

  void add(const Measurement& measurement);
  void add(const LeftOut& left_out);
  [[nodiscard]] GoalReading reading() const;

 private:
  struct Repeats {
    std::string unit;
    Better better = Better::kUnknown;
    std::vector<double> values;
  };
  /// By benchmark, variant, metric and settings.
  using Matches = std::map<std::pair<SeriesKey, std::string>, Repeats>;

  static double value_of(const Matches::value_type& match);
  [[nodiscard]] std::string absence_of(const std::string& metric, const char* key) const;
  void read_target(const Target& target, const Matches& matches, GoalReading& reading) const;
  void read_figure(const RaceSpec& race, GoalReading& reading) const;

  const JobSpec& job_;
  std::vector<Matches> of_targets_;
  Matches of_race_;
  double lost_requests_ = 0;
  bool is_loss_judged_ = false;
  bool has_dropped_figures_ = false;
  std::string gap_;
  std::set<std::string> names_;
};

/// A sentence, if the job's targets alone show that a limit lacks its unit, or that two limits clash.
std::string problem_of_targets(const JobSpec& job);

}  // namespace sweepd
