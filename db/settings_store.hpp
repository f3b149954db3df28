#pragma once

#include "db/database.hpp"
#include "results/identity/varied_settings.hpp"
#include "results/series/unmatched_rules.hpp"
#include "sweeps/spec/job_spec.hpp"

namespace sweepd {

/// By job.
using RulesOfRun = std::map<std::string, SeriesRules>;

/// Which settings each run's harnesses varied, and what its jobs say of their series.
class SettingsStore {
 public:
  explicit SettingsStore(Database& db) : db_(db) {}

  /// Once all of an attempt's measurements are stored.
  void note_launch(RunId run, const JobSpec& job, const std::string& cell, StepId attempt);
  /// For an import, whose files may be launches of different things.
  void note_files(RunId run, const JobSpec& job);

  /// Far quicker than reading its spec. It may lack the jobs that have none.
  RulesOfRun rules_of(RunId run);
  /// Under the rules of one run.
  VariedSettings of_runs(const std::vector<RunId>& runs, const RulesOfRun& rules);
  VariedSettings of_run(RunId run) { return of_runs({run}, rules_of(run)); }

  /// Empty unless one of the job's tasks has succeeded.
  NamesOfJob names_of(RunId run, const std::string& job);

 private:
  void note(RunId run, const JobSpec& job, const std::string& cell, std::optional<StepId> attempt);

  Database& db_;
};

}  // namespace sweepd
