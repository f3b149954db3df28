#include "db/score_store.hpp"

namespace sweepd {

void ScoreStore::save(RunId run, ScoreMethod method, const std::string& scores,
                      const std::string& reference) {
  db_.execute("REPLACE INTO scores VALUES (?, ?, ?, ?)", {run, method, scores, reference});
}

std::optional<std::string> ScoreStore::torchbench_reference(RunId run, ScoreMethod preferred) {
  return db_.select_one(
      "SELECT reference FROM scores WHERE run_id = ? AND method LIKE 'torchbench%' ORDER BY method != ?",
      {run, preferred}, [](Row& row) { return row.text(); });
}

std::map<ScoreMethod, std::string> ScoreStore::of_run(RunId run) {
  std::map<ScoreMethod, std::string> scores;
  db_.for_each("SELECT method, scores FROM scores WHERE run_id = ?", {run}, [&](Row& row) {
    const auto method = row.named<ScoreMethod>();
    scores[method] = row.text();
  });
  return scores;
}

void ScoreStore::clear(RunId run) { db_.execute("DELETE FROM scores WHERE run_id = ?", {run}); }

}  // namespace sweepd
