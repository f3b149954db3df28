#include "db/alert_store.hpp"

#include "base/json.hpp"

namespace sweepd {
namespace {

constexpr const char* kLiveIfAsked = "(NOT ? OR a.state IN ('open', 'confirmed'))";

std::vector<Alert> select_alerts(Database& db, std::string_view condition, Parameters parameters) {
  return db.select(
      formatted("SELECT a.id, details FROM alerts a JOIN runs r ON r.id = run_id WHERE {} ORDER BY a.id",
                condition),
      parameters, [](Row& row) {
        const std::int64_t id = row.integer();
        auto alert = parse_json(row.text()).get<Alert>();
        alert.id = id;
        return alert;
      });
}

}  // namespace

void AlertStore::save(Alert& alert) {
  const std::int64_t id = db_.execute("REPLACE INTO alerts VALUES (nullif(?, 0), ?, ?, ?)",
                                      {alert.id, alert.raised_by, alert.state, dump_json(alert)});
  if (alert.id == 0) alert.id = id;
}

std::optional<Alert> AlertStore::find(std::int64_t id) {
  const std::vector<Alert> found = select_alerts(db_, "a.id = ?", {id});
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::vector<Alert> AlertStore::list(bool only_live) { return select_alerts(db_, kLiveIfAsked, {only_live}); }

std::vector<Alert> AlertStore::raised_by(RunId run) { return select_alerts(db_, "run_id = ?", {run}); }

std::vector<Alert> AlertStore::of_sweep(const SweepIdentity& sweep, bool only_live) {
  std::vector<Alert> alerts = select_alerts(db_, formatted("sweep = ? AND uid = ? AND {}", kLiveIfAsked),
                                            {sweep.name, sweep.owner, only_live});
  std::erase_if(alerts, [&](const Alert& alert) {
    return !is_same_sweep(sweep, RunStore(db_).get(alert.raised_by).sweep_identity());
  });
  return alerts;
}

std::vector<Alert> AlertStore::beside(const RunRow& run, bool only_live) {
  if (!run.line) return {};
  std::vector<Alert> alerts = of_sweep(run.sweep_identity(), only_live);
  std::erase_if(alerts, [&](const Alert& alert) { return alert.line != *run.line; });
  return alerts;
}

std::vector<Alert> AlertStore::open_at(const RunRow& run) {
  std::vector<Alert> alerts = beside(run, true);
  std::erase_if(alerts, [&](const Alert& alert) { return alert.first_run > run.id; });
  return alerts;
}

}  // namespace sweepd
