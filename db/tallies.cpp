#include "db/tallies.hpp"

namespace sweepd {

Tally Tallies::select(const std::string& sql, Parameters parameters) {
  Tally tally;
  db_.for_each(sql, parameters, [&](Row& row) {
    const std::string name = row.text();
    tally[name] = row.integer();
  });
  return tally;
}

Tally Tallies::runs() { return select("SELECT state, count(*) FROM runs GROUP BY 1"); }
Tally Tallies::tasks() { return select("SELECT state, count(*) FROM tasks GROUP BY 1"); }
Tally Tallies::tasks_of(RunId run) {
  return select("SELECT state, count(*) FROM tasks WHERE run_id = ? GROUP BY 1", {run});
}
Tally Tallies::ended_attempts() {
  return select("SELECT state, count(*) FROM attempts WHERE state != 'running' GROUP BY 1");
}
Tally Tallies::open_alerts() {
  return select(
      "SELECT sweep, sum(a.state IN ('open', 'confirmed')) FROM alerts a JOIN runs r ON r.id = run_id "
      "WHERE number IS NOT NULL GROUP BY 1");
}

Tally Tallies::last_ends(std::optional<RunState> state) {
  return select(
      "SELECT sweep, CAST(max(ended_at) AS INTEGER) FROM runs WHERE line IS NOT NULL AND ended_at IS NOT "
      "NULL "
      "AND state != 'cancelled' AND state = ifnull(?, state) GROUP BY 1",
      {state});
}

Tally Tallies::uploads() { return select("SELECT state, count(*) FROM uploads GROUP BY 1"); }
Tally Tallies::environments() { return select("SELECT outcome, count FROM cache_lookups"); }

void Tallies::count_environment(bool was_cached) {
  db_.execute("INSERT INTO cache_lookups VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1",
              {was_cached ? "hit" : "miss"});
}

}  // namespace sweepd
