#pragma once

#include "db/run_store.hpp"
#include "results/alert.hpp"

namespace sweepd {

/// Only `kAll` has the suspicions.
enum class WhichAlerts { kOpen, kTold, kAll };

class AlertStore {
 public:
  explicit AlertStore(Database& db) : db_(db) {}

  /// Gives a new one its id, and one that is no longer a suspicion its number.
  void save(Alert& alert);
  std::optional<Alert> find(std::int64_t id);
  std::optional<Alert> find_number(std::int64_t number, LedgerId ledger = 0);
  std::optional<Alert> find_key(const std::string& key, LedgerId ledger);
  /// Each ledger has numbers of its own, and so have the host's own sweeps together.
  std::int64_t last_number(LedgerId ledger);

  // In all lists, suspicions and then alerts are oldest first.
  std::vector<Alert> list(WhichAlerts which);
  std::vector<Alert> raised_by(RunId run, WhichAlerts which);
  std::vector<Alert> of_sweep(const SweepIdentity& sweep, WhichAlerts which);
  /// Those of its sweep and its line.
  std::vector<Alert> beside(const RunRow& run, WhichAlerts which);
  /// The same, if they began in this run or before it.
  std::vector<Alert> until(const RunRow& run, WhichAlerts which);

 private:
  Database& db_;
};

}  // namespace sweepd
