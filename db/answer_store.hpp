#pragma once

#include "db/run_store.hpp"
#include "results/answers/judged.hpp"
#include "results/answers/launches.hpp"

namespace sweepd {

class AnswerStore {
 public:
  explicit AnswerStore(Database& db) : db_(db) {}

  /// `answers` is a list in JSON, and `hash` tells it from the run's others. Does nothing if that is empty.
  void add(RunId run, StepId attempt, const std::string& hash, const std::string& answers);
  bool any_of_run(RunId run);
  /// By config. An attempt that left no answers has an empty list.
  std::map<std::string, ConfigAnswers> of_run(RunId run);
  /// By attempt, for the tasks that succeeded.
  std::map<StepId, AnswerList> of_attempts(RunId run);
  /// With the accepted ones, if it has those. Its verdicts stay.
  void clear_run(RunId run);

  void save_verdicts(const RunRow& run, const std::string& verdicts);
  /// Nothing if it has not been judged since it last ran.
  std::optional<RunAnswers> verdicts(const RunRow& run);
  /// Also from before a retry.
  std::optional<RunAnswers> latest_verdicts(RunId run);

  /// Moves a line's accepted answers on to this run, from `earlier`, which may be 0.
  void save_accepted(RunId run, RunId earlier, const std::string& answers);
  std::optional<std::string> accepted(RunId run);
  /// The runs that have some.
  std::set<RunId> accepting_runs();

 private:
  Database& db_;
};

}  // namespace sweepd
