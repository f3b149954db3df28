#include "db/explanation_store.hpp"

namespace sweepd {

void ExplanationStore::save(const ExplanationRow& row) {
  db_.execute("REPLACE INTO explanations VALUES (?, ?, ?)", {row.run, row.of_run, row.answer});
}

std::vector<ExplanationRow> ExplanationStore::about(RunId run) {
  std::vector<ExplanationRow> rows;
  db_.for_each(
      "SELECT run_id, of_run, answer FROM explanations WHERE of_run = ?1 OR run_id = ?1 ORDER BY run_id",
      {run}, [&](Row& row) {
        rows.push_back({row.integer(), row.integer(), row.text()});
      });
  return rows;
}

bool ExplanationStore::is_awaited(RunId of_run) {
  return db_
      .find_integer(
          "SELECT 1 FROM explanations JOIN runs ON id = run_id WHERE of_run = ? AND queue_position IS NOT "
          "NULL",
          {of_run})
      .has_value();
}

}  // namespace sweepd
