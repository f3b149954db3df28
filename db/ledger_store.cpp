#include "db/ledger_store.hpp"

#include "base/json.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(LedgerName, sweep, kind);

Ledger LedgerStore::open(const Ledger& wanted) {
  const Parameters key{wanted.owner, wanted.place, wanted.place_id, wanted.sweep, wanted.kind};
  const auto known = db_.find_integer(
      "SELECT id FROM ledgers WHERE (uid, place, place_id, sweep, kind) = (?, ?, ?, ?, ?)", key);
  return get(
      known ? *known
            : db_.execute("INSERT INTO ledgers (uid, place, place_id, sweep, kind) VALUES (?, ?, ?, ?, ?)",
                          key));
}

Ledger LedgerStore::get(LedgerId id) {
  const auto read = [id](Row& row) {
    const LedgerName name{row.text(), row.text()};
    return Ledger{name,      static_cast<uid_t>(row.integer()), row.text(), row.text(), id, row.integer(),
                  row.text()};
  };
  auto ledger = db_.select_one(
      "SELECT sweep, kind, uid, place, place_id, entries_read, own_entry FROM ledgers WHERE id = ?", {id},
      read);
  if (!ledger) fail(Fault::kInput, "there is no ledger {}", id);
  return std::move(*ledger);
}

void LedgerStore::mark_read(LedgerId id, std::int64_t entry) {
  db_.execute("UPDATE ledgers SET entries_read = ? WHERE id = ?", {entry, id});
}

void LedgerStore::note_own_entry(LedgerId id, const std::string& entry) {
  db_.execute("UPDATE ledgers SET own_entry = ? WHERE id = ?", {entry, id});
}

std::optional<RunId> LedgerStore::run_with(const std::string& token, LedgerId id) {
  return db_.find_integer("SELECT id FROM runs WHERE token = ? AND ledger = ?", {token, id});
}

std::optional<RunId> LedgerStore::bundled_run_with(const std::string& token, uid_t owner) {
  return db_.find_integer(
      "SELECT id FROM runs WHERE token = ? AND uid = ? AND (presence = 'own' OR "
      "(SELECT place FROM ledgers WHERE ledgers.id = ledger) = '') ORDER BY presence != 'own' LIMIT 1",
      {token, owner});
}

std::vector<RunId> LedgerStore::runs(LedgerId id) {
  return db_.select("SELECT id FROM runs WHERE ledger = ? AND state != 'importing' ORDER BY id", {id},
                    [](Row& row) { return row.integer(); });
}

}  // namespace sweepd
