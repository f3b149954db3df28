#include "db/measurement_store.hpp"

#include "base/format.hpp"
#include "base/json.hpp"

namespace sweepd {

namespace {

constexpr const char* kMeasurementColumns =
    "benchmark, metric, value, unit, better, is_main, ifnull((SELECT name FROM variants WHERE id = "
    "variant_id), ''), (SELECT settings FROM harness_settings WHERE id = settings_id)";

Measurement read_measurement(Row& row) {
  return {row.text(),          row.text(),    row.real(), row.text(),
          row.named<Better>(), row.boolean(), row.text(), row.text()};
}

}  // namespace

std::optional<std::int64_t> MeasurementStore::intern(const char* table, const char* column,
                                                     const std::string& text) {
  if (text.empty()) return std::nullopt;
  const auto known = db_.find_integer(formatted("SELECT id FROM {} WHERE {} = ?", table, column), {text});
  return known ? *known : db_.execute(formatted("INSERT INTO {} ({}) VALUES (?)", table, column), {text});
}

void MeasurementStore::add(StepId attempt, const std::vector<Measurement>& measurements) {
  db_.transact([&] {
    std::int64_t position =
        db_.find_integer("SELECT max(position) FROM measurements WHERE attempt_id = ?", {attempt})
            .value_or(-1);
    std::vector<Parameter> series;
    std::vector<Parameter> rows;
    std::optional<std::int64_t> variant;
    std::optional<std::int64_t> settings;
    for (const Measurement& m : measurements) {
      if (rows.empty() || m.variant != (&m - 1)->variant) variant = intern("variants", "name", m.variant);
      if (rows.empty() || m.settings != (&m - 1)->settings)
        settings = intern("harness_settings", "settings", m.settings);
      series.insert(series.end(), {m.benchmark, m.metric, m.unit, m.better});
      rows.insert(rows.end(), series.end() - 4, series.end());
      rows.insert(rows.end(), {attempt, ++position, m.value, m.main, variant, settings});
    }
    db_.execute_for_rows("INSERT OR IGNORE INTO series (benchmark, metric, unit, better) VALUES ROWS", 4,
                         series);
    db_.execute_for_rows(
        "INSERT INTO measurements SELECT column5, column6, id, column7, column8, column9, column10 FROM "
        "(VALUES ROWS) "
        "CROSS JOIN series ON benchmark = column1 AND metric = column2 AND unit = column3 AND better = "
        "column4",
        10, rows);
  });
}

std::array<std::uint32_t, 3> MeasurementStore::ids_of_name(const Measurement& named) {
  const Parameters key{named.benchmark, named.metric, named.unit, named.better};
  db_.execute("INSERT OR IGNORE INTO series (benchmark, metric, unit, better) VALUES (?, ?, ?, ?)", key);
  const auto id = [](const std::optional<std::int64_t>& found) {
    return static_cast<std::uint32_t>(found.value_or(0));
  };
  return {id(db_.find_integer("SELECT id FROM series WHERE (benchmark, metric, unit, better) = (?, ?, ?, ?)",
                              key)),
          id(intern("variants", "name", named.variant)),
          id(intern("harness_settings", "settings", named.settings))};
}

void MeasurementStore::for_each(StepId attempt, const std::function<void(const Measurement&)>& visit) {
  db_.for_each(formatted("SELECT {} FROM measurements CROSS JOIN series s ON s.id = series_id WHERE "
                         "attempt_id = ? ORDER BY position",
                         kMeasurementColumns),
               {attempt}, [&](Row& row) { visit(read_measurement(row)); });
}

void MeasurementStore::add_left_out(StepId attempt, const std::vector<LeftOut>& entries) {
  if (!entries.empty())
    db_.execute("INSERT OR REPLACE INTO left_out VALUES (?, ?)", {attempt, dump_json(entries)});
}

std::vector<LeftOut> MeasurementStore::left_out(StepId attempt) {
  const auto read = [](Row& row) { return parse_json(row.text()).get<std::vector<LeftOut>>(); };
  return db_.select_one("SELECT entries FROM left_out WHERE attempt_id = ?", {attempt}, read)
      .value_or(std::vector<LeftOut>());
}

void MeasurementStore::clear(StepId attempt) {
  db_.execute("DELETE FROM measurements WHERE attempt_id = ?", {attempt});
}

void MeasurementStore::clear_run(RunId run) {
  for (const char* table : {"measurements", "left_out"})
    db_.execute(
        formatted("DELETE FROM {} WHERE attempt_id IN (SELECT id FROM steps WHERE run_id = ?)", table),
        {run});
  for (const char* table : {"varied_settings", "summaries"})
    db_.execute(formatted("DELETE FROM {} WHERE run_id = ?", table), {run});
}

bool MeasurementStore::clear_part_of_run(RunId run, int most) {
  db_.execute(
      "DELETE FROM measurements WHERE (attempt_id, position) IN (SELECT attempt_id, position FROM steps "
      "CROSS JOIN measurements ON attempt_id = id WHERE run_id = ? LIMIT ?)",
      {run, most});
  return any_of_run(run);
}

bool MeasurementStore::any_of_run(RunId run) {
  return db_
      .find_integer("SELECT 1 FROM steps JOIN measurements ON attempt_id = id WHERE run_id = ? LIMIT 1",
                    {run})
      .has_value();
}

std::map<std::string, std::size_t> MeasurementStore::count_by_metric(RunId run) {
  std::map<std::string, std::size_t> counts;
  db_.for_each(
      "SELECT metric, sum(n) FROM (SELECT series_id, count(*) AS n FROM tasks CROSS JOIN measurements USING "
      "(attempt_id) WHERE run_id = ? AND state = 'succeeded' GROUP BY series_id) CROSS JOIN series ON id = "
      "series_id GROUP BY metric",
      {run}, [&](Row& row) {
        const std::string metric = row.text();
        counts[metric] = static_cast<std::size_t>(row.integer());
      });
  return counts;
}

std::vector<MeasurementRow> MeasurementStore::page(RunId run, MeasurementCursor after, bool main_only,
                                                   int most, bool all_attempts) {
  const char* attempts = all_attempts
                             ? "a.task_id = t.id AND a.state != 'running' AND a.id >= iif(t.id = ?2, ?6, 0)"
                             : "a.id = t.attempt_id";
  return db_.select(
      formatted(
          "SELECT t.id, a.id, position, config, job, cell_name, matrix, shard, round, block, "
          "a.state != 'succeeded', disturbances != '[]', (SELECT host FROM steps WHERE id = a.id), (SELECT "
          "gpus FROM steps WHERE id = a.id), {} "
          "FROM tasks t CROSS JOIN attempts a ON {} CROSS JOIN measurements m ON m.attempt_id = a.id "
          "CROSS JOIN series s ON s.id = series_id WHERE run_id = ?1 AND t.id >= ?2 AND is_main >= ?4 "
          "AND position > iif(t.id = ?2 AND ?6 IN (0, a.id), ?3, -1) ORDER BY t.id, {}position LIMIT ?5",
          kMeasurementColumns, attempts, all_attempts ? "a.id, " : ""),
      {run, after.task, after.position, main_only, most, all_attempts ? after.attempt : 0}, [](Row& row) {
        return MeasurementRow{{row.integer(), row.integer(), row.integer()},
                              row.text(),
                              row.text(),
                              {row.text(), row.text(), row.small_integer()},
                              row.small_integer(),
                              row.small_integer(),
                              row.boolean(),
                              row.boolean(),
                              row.text(),
                              row.text(),
                              read_measurement(row)};
      });
}

}  // namespace sweepd
