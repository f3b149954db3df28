#include "db/alert_store.hpp"

#include "base/json.hpp"

namespace sweepd {
namespace {

const char* condition_for(WhichAlerts which) {
  if (which == WhichAlerts::kOpen) return "a.state IN ('open', 'confirmed')";
  return which == WhichAlerts::kTold ? "number IS NOT NULL" : "1";
}

std::vector<Alert> select_alerts(Database& db, std::string_view condition, Parameters parameters) {
  return db.select(formatted("SELECT a.id, number, details FROM alerts a JOIN runs r ON r.id = run_id WHERE "
                             "{} ORDER BY number, a.id",
                             condition),
                   parameters, [](Row& row) {
                     const std::int64_t id = row.integer();
                     const std::int64_t number = row.integer();
                     auto alert = parse_json(row.text()).get<Alert>();
                     alert.id = id;
                     alert.number = number;
                     return alert;
                   });
}

std::optional<Alert> only(const std::vector<Alert>& found) {
  return found.empty() ? std::nullopt : std::optional(found.front());
}

}  // namespace

void AlertStore::save(Alert& alert) {
  const LedgerId ledger =
      db_.find_integer("SELECT ledger FROM runs WHERE id = ?", {alert.raised_by}).value_or(0);
  if (alert.is_told() && alert.number == 0) alert.number = last_number(ledger) + 1;
  const std::int64_t id =
      db_.execute("REPLACE INTO alerts VALUES (nullif(?, 0), ?, ?, ?, nullif(?, 0), ?)",
                  {alert.id, alert.raised_by, alert.state, dump_json(alert), alert.number, ledger});
  if (alert.id == 0) alert.id = id;
}

std::optional<Alert> AlertStore::find(std::int64_t id) { return only(select_alerts(db_, "a.id = ?", {id})); }

std::optional<Alert> AlertStore::find_number(std::int64_t number, LedgerId ledger) {
  return only(select_alerts(db_, "number = ? AND a.ledger = ?", {number, ledger}));
}

std::optional<Alert> AlertStore::find_key(const std::string& key, LedgerId ledger) {
  return only(select_alerts(db_, "a.ledger = ? AND details ->> 'key' = ?", {ledger, key}));
}

std::int64_t AlertStore::last_number(LedgerId ledger) {
  return db_.find_integer("SELECT max(number) FROM alerts WHERE ledger = ?", {ledger}).value_or(0);
}

std::vector<Alert> AlertStore::list(WhichAlerts which) {
  return select_alerts(db_, condition_for(which), {});
}

std::vector<Alert> AlertStore::raised_by(RunId run, WhichAlerts which) {
  return select_alerts(db_, formatted("run_id = ? AND {}", condition_for(which)), {run});
}

std::vector<Alert> AlertStore::of_sweep(const SweepIdentity& sweep, WhichAlerts which) {
  std::vector<Alert> alerts = select_alerts(
      db_, formatted("sweep = ? AND uid = ? AND {}", condition_for(which)), {sweep.name, sweep.owner});
  std::erase_if(alerts, [&](const Alert& alert) {
    return !is_same_sweep(sweep, RunStore(db_).get(alert.raised_by).sweep_identity());
  });
  return alerts;
}

std::vector<Alert> AlertStore::beside(const RunRow& run, WhichAlerts which) {
  if (!run.line) return {};
  std::vector<Alert> alerts = of_sweep(run.sweep_identity(), which);
  std::erase_if(alerts, [&](const Alert& alert) { return alert.line != *run.line; });
  return alerts;
}

std::vector<Alert> AlertStore::until(const RunRow& run, WhichAlerts which) {
  std::vector<Alert> alerts = beside(run, which);
  std::erase_if(alerts,
                [&](const Alert& alert) { return RunStore(db_).get(alert.first_run).place > run.place; });
  return alerts;
}

}  // namespace sweepd
