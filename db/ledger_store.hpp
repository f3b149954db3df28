#pragma once

#include "db/run_store.hpp"

namespace sweepd {

/// One sweep's history on one kind of host.
struct LedgerName {
  std::string sweep;
  std::string kind;

  bool operator==(const LedgerName& other) const = default;
};
SWEEPD_DECLARE_JSON(LedgerName);

/// One user's copy of such a history.
struct Ledger : LedgerName {
  uid_t owner = 0;
  std::string place;     ///< Empty for runs that came in bundles.
  std::string place_id;  ///< Tells the place from an earlier one at its address. Empty if it is not known.
  LedgerId id = 0;
  std::int64_t entries_read = 0;  ///< The number of the last.
  std::string own_entry;  ///< The id of one that this host has tried to add, until it has read that back.

  [[nodiscard]] SweepIdentity sweep_identity() const { return {.name = sweep, .owner = owner, .ledger = id}; }
  [[nodiscard]] KeptHistory history() const { return {place, kind, id}; }
};

class LedgerStore {
 public:
  explicit LedgerStore(Database& db) : db_(db) {}

  /// By its name, owner and place. It is added if there is none.
  Ledger open(const Ledger& wanted);
  Ledger get(LedgerId id);
  void mark_read(LedgerId id, std::int64_t entry);
  void note_own_entry(LedgerId id, const std::string& entry);

  /// Also one that is still hidden.
  std::optional<RunId> run_with(const std::string& token, LedgerId id);
  /// The user's own run of that name, or else the one that came in a bundle.
  std::optional<RunId> bundled_run_with(const std::string& token, uid_t owner);
  /// Oldest first, with follow-ups.
  std::vector<RunId> runs(LedgerId id);

 private:
  Database& db_;
};

}  // namespace sweepd
