#include "db/settings_store.hpp"

#include "base/json.hpp"
#include "results/identity/settings.hpp"
#include "results/identity/variant.hpp"
#include "sweeps/spec/series_key.hpp"

namespace sweepd {

void SettingsStore::note(RunId run, const JobSpec& job, const std::string& cell,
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
        scopes[SeriesKey{job.name, cell, cells[0], cells[1], cells[2]}.text()].push_back(cells[3]);
      });
  for (const auto& [scope, settings] : scopes) {
    if (settings.size() < 2) continue;
    for (const auto& [key, found] : telling_keys(settings, job.rules.settings)) {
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

void SettingsStore::note_launch(RunId run, const JobSpec& job, const std::string& cell, StepId attempt) {
  note(run, job, cell, attempt);
}

void SettingsStore::note_files(RunId run, const JobSpec& job) { note(run, job, "", std::nullopt); }

RulesOfRun SettingsStore::rules_of(RunId run) {
  RulesOfRun rules;
  db_.for_each(
      R"(SELECT job.value ->> 'name', job.value -> 'rules' FROM run_specs, json_each(iif(instr(spec, '"pattern"') OR )"
      R"(instr(spec, '"vary":["') OR instr(spec, '"ignore":["') OR instr(spec, '"rename":[['), spec, '{}'), '$.jobs') )"
      R"(AS job WHERE run_id = ? AND job.value -> 'rules' IS NOT NULL)",
      {run}, [&](Row& row) {
        const std::string job = row.text();
        rules[job] = parse_json(row.text()).get<SeriesRules>();
      });
  return rules;
}

NamesOfJob SettingsStore::names_of(RunId run, const std::string& job) {
  NamesOfJob names;
  const std::string attempts = "SELECT attempt_id FROM tasks WHERE run_id = ?1 AND job = ?2";
  if (!db_.find_integer(attempts + " AND state = 'succeeded'", {run, job})) return names;
  const auto ids_in = [&](const char* column) {
    return formatted(" WHERE id IN (SELECT {} FROM measurements WHERE attempt_id IN ({}))", column, attempts);
  };
  db_.for_each("SELECT benchmark, metric FROM series" + ids_in("series_id"), {run, job}, [&](Row& row) {
    names.metrics.insert({row.text(), row.text()});
  });
  db_.for_each("SELECT settings FROM harness_settings" + ids_in("settings_id"), {run, job}, [&](Row& row) {
    const StoredSettings stored(row.text());
    for (const auto& [key, value] : stored.settings) names.settings.insert(key);
  });
  db_.for_each("SELECT name FROM variants" + ids_in("variant_id"), {run, job}, [&](Row& row) {
    for (const auto& [key, value] : parts_of_variant(row.text())) {
      if (!key.empty()) names.settings.insert(key);
    }
  });
  db_.for_each(
      "SELECT value ->> 'benchmark', value ->> 'metric' FROM left_out, json_each(entries) WHERE value ->> "
      "'metric' != '' AND attempt_id IN (" +
          attempts + ")",
      {run, job}, [&](Row& row) {
        names.metrics.insert({row.text(), row.text()});
      });
  return names;
}

VariedSettings SettingsStore::of_runs(const std::vector<RunId>& runs, const RulesOfRun& rules) {
  VariedSettings varied;
  for (const auto& [job, own] : rules) {
    if (!own.settings.vary.empty() || !own.settings.ignore.empty()) varied.choose(job, own.settings);
  }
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
