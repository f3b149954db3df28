#include "db/environment_store.hpp"

#include "base/format.hpp"

namespace sweepd {
namespace {

std::string select_environments(std::string_view rest) {
  return formatted("SELECT id, config, key, lock, facts, setup_time FROM environments {}", rest);
}

EnvironmentRow read_environment(Row& row) {
  return {row.integer(), row.text(), row.text(), row.text(), row.text(), row.real()};
}

}  // namespace

std::int64_t EnvironmentStore::save(RunId run, const EnvironmentRow& environment) {
  return db_
      .find_integer(
          "INSERT INTO environments (run_id, config, key, lock, facts, setup_time) VALUES (?, ?, ?, ?, ?, ?) "
          "ON CONFLICT DO UPDATE SET lock = excluded.lock, facts = excluded.facts, setup_time = setup_time + "
          "excluded.setup_time RETURNING id",
          {run, environment.config, environment.key, environment.lock, environment.facts,
           environment.setup_time})
      .value();
}

std::optional<EnvironmentRow> EnvironmentStore::latest(RunId run, const std::string& config) {
  return db_.select_one(select_environments("WHERE run_id = ? AND config = ? ORDER BY id DESC LIMIT 1"),
                        {run, config}, read_environment);
}

std::vector<EnvironmentRow> EnvironmentStore::list(RunId run) {
  return db_.select(select_environments("WHERE run_id = ? ORDER BY id"), {run}, read_environment);
}

Strings EnvironmentStore::keys_in_use(uid_t uid, RunId makes_room) {
  return db_.select(R"sql(
WITH pending AS (SELECT id, spec ->> 'repeat_max' > spec ->> 'repeat' OR instr(spec, '"best":{') AS may_add_rounds
                 FROM runs INDEXED BY runs_in_queue JOIN run_specs ON run_id = id
                 WHERE queue_position IS NOT NULL AND uid = ?1 AND id IN (SELECT run_id FROM environments))
SELECT DISTINCT key FROM pending JOIN environments ON run_id = pending.id
WHERE (run_id, config) IN (SELECT run_id, config FROM steps WHERE is_open)
   OR (run_id != ?2 AND may_add_rounds)
   OR ((run_id, config) IN (SELECT DISTINCT run_id, config FROM tasks WHERE state = 'queued' AND run_id IN (SELECT id FROM pending))
       AND (run_id != ?2 OR config IN (SELECT DISTINCT config FROM steps WHERE run_id = ?2 AND kind = 'attempt'))))sql",
                    {uid, makes_room}, [](Row& row) { return row.text(); });
}

}  // namespace sweepd
