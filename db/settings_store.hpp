#pragma once

#include "db/database.hpp"
#include "results/identity/settings.hpp"

namespace sweepd {

/// Which settings each run's harnesses varied.
class SettingsStore {
 public:
  explicit SettingsStore(Database& db) : db_(db) {}

  /// Once all of an attempt's measurements are stored.
  void note_launch(RunId run, const std::string& job, const std::string& cell, StepId attempt);
  /// For an import, whose files may be launches of different things.
  void note_files(RunId run, const std::string& job);

  VariedSettings of_runs(const std::vector<RunId>& runs);

 private:
  void note(RunId run, const std::string& job, const std::string& cell, std::optional<StepId> attempt);

  Database& db_;
};

}  // namespace sweepd
