#pragma once

#include "db/database.hpp"
#include "results/differences.hpp"

namespace sweepd {

/// What is known of the host under a run and its attempts.
class MachineStore {
 public:
  explicit MachineStore(Database& db) : db_(db) {}

  void add_fingerprint(RunId run, const StringMap& facts);
  /// The latest. Empty for a run that never started, was imported, or is older than fingerprints.
  StringMap fingerprint(RunId run);

  /// The first since that boot of the host. Empty if there is none.
  StringMap first_fingerprint(RunId run, const std::string& boot_id);

  /// None if either has no fingerprint.
  std::vector<Difference> changes_between(RunId earlier, RunId later);

  void add_telemetry(StepId attempt, const std::string& json);
  std::optional<std::string> telemetry(StepId attempt);
  void clear_telemetry(RunId run);

 private:
  Database& db_;
};

}  // namespace sweepd
