#include "db/settings_store.hpp"

#include "base/json.hpp"
#include "sweeps/spec/series_key.hpp"

namespace sweepd {

void SettingsStore::note(RunId run, const std::string& job, const std::string& cell,
                         std::optional<StepId> attempt) {
  std::map<std::string, Strings> scopes;
  db_.for_each(
      formatted(
          "SELECT benchmark, ifnull((SELECT name FROM variants WHERE id = variant_id), ''), metric, (SELECT "
          "settings FROM harness_settings WHERE id = settings_id) FROM (SELECT DISTINCT series_id, "
          "variant_id, "
          "settings_id FROM measurements WHERE attempt_id {}) JOIN series ON id = series_id",
          attempt ? "= ?" : "IN (SELECT id FROM steps WHERE run_id = ?)"),
      {attempt.value_or(run)}, [&](Row& row) {
        const Strings cells{row.text(), row.text(), row.text(), row.text()};
        scopes[SeriesKey{job, cell, cells[0], cells[1], cells[2]}.text()].push_back(cells[3]);
      });
  for (const auto& [scope, settings] : scopes) {
    if (settings.size() < 2) continue;
    for (const auto& [key, found] : telling_keys(settings)) {
      const bool is_known =
          !attempt &&
          db_.find_integer("SELECT 1 FROM varied_settings WHERE run_id = ? AND scope = ? AND key = ?",
                           {run, scope, key});
      if (!is_known)
        db_.execute(
            "INSERT INTO varied_settings VALUES (?, ?, ?, ?, ?, 1) ON CONFLICT DO UPDATE SET launches = "
            "launches + 1",
            {run, scope, key, dump_json(found.values), dump_json(found.implied_by)});
    }
  }
}

void SettingsStore::note_launch(RunId run, const std::string& job, const std::string& cell, StepId attempt) {
  note(run, job, cell, attempt);
}

void SettingsStore::note_files(RunId run, const std::string& job) { note(run, job, "", std::nullopt); }

VariedSettings SettingsStore::of_runs(const std::vector<RunId>& runs) {
  VariedSettings varied;
  for (const RunId run : runs) {
    db_.for_each(
        "SELECT scope, key, its_values, implied_by, launches FROM varied_settings WHERE run_id = ?", {run},
        [&](Row& row) {
          const Strings cells{row.text(), row.text(), row.text(), row.text()};
          varied.add(cells[0], cells[1], {parse_json(cells[2]), parse_json(cells[3])}, row.integer());
        });
  }
  return varied;
}

}  // namespace sweepd
