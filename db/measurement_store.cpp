#include "db/measurement_store.hpp"

namespace sweepd {

std::int64_t MeasurementStore::series_of(const Measurement& measurement) {
  const Parameters identity{measurement.benchmark, measurement.metric, measurement.unit, measurement.better};
  const auto known = db_.find_integer(
      "SELECT id FROM series WHERE benchmark = ? AND metric = ? AND unit = ? AND better = ?", identity);
  return known ? *known
               : db_.execute("INSERT INTO series (benchmark, metric, unit, better) VALUES (?, ?, ?, ?)",
                             identity);
}

void MeasurementStore::add(StepId attempt, const std::vector<Measurement>& measurements) {
  db_.transact([&] {
    std::int64_t position =
        db_.find_integer("SELECT max(position) FROM measurements WHERE attempt_id = ?", {attempt})
            .value_or(-1);
    for (const Measurement& measurement : measurements) {
      db_.execute("INSERT INTO measurements VALUES (?, ?, ?, ?, ?)",
                  {attempt, ++position, series_of(measurement), measurement.value, measurement.main});
    }
  });
}

void MeasurementStore::clear(StepId attempt) {
  db_.execute("DELETE FROM measurements WHERE attempt_id = ?", {attempt});
}

void MeasurementStore::clear_run(RunId run) {
  db_.execute("DELETE FROM measurements WHERE attempt_id IN (SELECT id FROM steps WHERE run_id = ?)", {run});
}

std::vector<MeasurementRow> MeasurementStore::page(RunId run, MeasurementCursor after, bool main_only,
                                                   int most) {
  return db_.select(
      "SELECT t.id, position, config, job, cell_name, matrix, shard, round, block, a.state != 'succeeded', "
      "benchmark, "
      "metric, value, unit, better, is_main "
      "FROM tasks t CROSS JOIN attempts a ON a.id = t.attempt_id CROSS JOIN measurements m ON m.attempt_id = "
      "t.attempt_id "
      "CROSS JOIN series s ON s.id = series_id "
      "WHERE run_id = ?1 AND t.id >= ?2 AND position > iif(t.id = ?2, ?3, -1) AND is_main >= ?4 ORDER BY "
      "t.id, position LIMIT ?5",
      {run, after.task, after.position, main_only, most}, [](Row& row) {
        return MeasurementRow{
            {row.integer(), row.integer()},
            row.text(),
            row.text(),
            {row.text(), row.text(), row.small_integer()},
            row.small_integer(),
            row.small_integer(),
            row.boolean(),
            {row.text(), row.text(), row.real(), row.text(), row.named<Better>(), row.boolean()}};
      });
}

}  // namespace sweepd
