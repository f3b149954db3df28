#pragma once

#include "db/database.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

/// A run's scores by each method, as JSON.
class ScoreStore {
 public:
  explicit ScoreStore(Database& db) : db_(db) {}

  void save(RunId run, ScoreMethod method, const std::string& scores, const std::string& reference);
  /// Of the run's TorchBench score, if it has one.
  std::optional<std::string> torchbench_reference(RunId run, ScoreMethod preferred);
  std::map<ScoreMethod, std::string> of_run(RunId run);
  void clear(RunId run);

 private:
  Database& db_;
};

}  // namespace sweepd
