#pragma once

#include "db/run_store.hpp"
#include "results/alert.hpp"

namespace sweepd {

class AlertStore {
 public:
  explicit AlertStore(Database& db) : db_(db) {}

  /// Gives a new one its id.
  void save(Alert& alert);
  std::optional<Alert> find(std::int64_t id);
  // All lists are oldest first.
  std::vector<Alert> list(bool only_live);
  std::vector<Alert> raised_by(RunId run);
  std::vector<Alert> of_sweep(const SweepIdentity& sweep, bool only_live);
  /// Those of its sweep and its line.
  std::vector<Alert> beside(const RunRow& run, bool only_live);
  /// Those of its sweep and its line that are open, and that began in this run or before it.
  std::vector<Alert> open_at(const RunRow& run);

 private:
  Database& db_;
};

}  // namespace sweepd
