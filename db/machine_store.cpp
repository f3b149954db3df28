#include "db/machine_store.hpp"

#include "base/json.hpp"

namespace sweepd {

void MachineStore::add_fingerprint(RunId run, const StringMap& facts) {
  db_.execute("INSERT INTO fingerprints (run_id, facts) VALUES (?, ?)", {run, dump_json(facts)});
}

StringMap MachineStore::fingerprint(RunId run) {
  return db_
      .select_one("SELECT facts FROM fingerprints WHERE run_id = ? ORDER BY id DESC LIMIT 1", {run},
                  [](Row& row) { return parse_json(row.text()).get<StringMap>(); })
      .value_or(StringMap());
}

StringMap MachineStore::first_fingerprint(RunId run, const std::string& boot_id) {
  return db_
      .select_one(
          "SELECT facts FROM fingerprints WHERE run_id = ? AND json_extract(facts, '$.boot_id') = ? ORDER BY "
          "id LIMIT 1",
          {run, boot_id}, [](Row& row) { return parse_json(row.text()).get<StringMap>(); })
      .value_or(StringMap());
}

std::vector<Difference> MachineStore::changes_between(RunId earlier, RunId later) {
  const StringMap before = fingerprint(earlier);
  const StringMap after = fingerprint(later);
  return before.empty() || after.empty() ? std::vector<Difference>() : differences(before, after);
}

void MachineStore::add_telemetry(StepId attempt, const std::string& json) {
  db_.execute("INSERT INTO telemetry VALUES (?, ?)", {attempt, json});
}

std::optional<std::string> MachineStore::telemetry(StepId attempt) {
  return db_.select_one("SELECT samples FROM telemetry WHERE attempt_id = ?", {attempt},
                        [](Row& row) { return row.text(); });
}

void MachineStore::clear_telemetry(RunId run) {
  db_.execute("DELETE FROM telemetry WHERE attempt_id IN (SELECT id FROM steps WHERE run_id = ?)", {run});
}

}  // namespace sweepd
