#include "db/answer_store.hpp"

#include "base/json.hpp"
#include "db/task_store.hpp"

namespace sweepd {

void AnswerStore::add(RunId run, StepId attempt, const std::string& hash, const std::string& answers) {
  if (hash.empty()) return;
  db_.execute("INSERT OR IGNORE INTO answer_lists VALUES (?, ?, ?)", {run, hash, answers});
  db_.execute("UPDATE attempts SET answers_hash = ? WHERE id = ?", {hash, attempt});
}

bool AnswerStore::any_of_run(RunId run) {
  return db_.find_integer("SELECT 1 FROM answer_lists WHERE run_id = ? LIMIT 1", {run}).has_value();
}

std::map<StepId, AnswerList> AnswerStore::of_attempts(RunId run) {
  std::map<std::string, AnswerList> lists{{"", std::make_shared<std::vector<Answer>>()}};
  db_.for_each("SELECT hash, answers FROM answer_lists WHERE run_id = ?", {run}, [&](Row& row) {
    const std::string hash = row.text();
    lists[hash] = std::make_shared<std::vector<Answer>>(parse_json(row.text()).get<std::vector<Answer>>());
  });
  std::map<StepId, AnswerList> by_attempt;
  db_.for_each(
      "SELECT a.id, ifnull(answers_hash, '') FROM tasks t JOIN attempts a ON a.id = attempt_id WHERE run_id "
      "= ? "
      "AND t.state = 'succeeded'",
      {run}, [&](Row& row) {
        const StepId attempt = row.integer();
        if (const auto found = lists.find(row.text()); found != lists.end())
          by_attempt[attempt] = found->second;
      });
  return by_attempt;
}

std::map<std::string, ConfigAnswers> AnswerStore::of_run(RunId run) {
  const std::map<StepId, AnswerList> lists = of_attempts(run);
  std::map<std::string, ConfigAnswers> configs;
  for (const TaskRow& task : TaskStore(db_).list(run)) {
    if (const auto found = lists.find(task.attempt); found != lists.end())
      configs[task.plan.config].places[{task.plan.job, task.cell.name}].push_back(found->second);
  }
  const bool are_files = RunStore(db_).spec(run).purpose.traits().launches_are_files;
  for (auto& [config, answers] : configs) answers.are_launches_files = are_files;
  return configs;
}

void AnswerStore::clear_run(RunId run) {
  db_.execute("DELETE FROM answer_lists WHERE run_id = ?", {run});
  db_.execute("DELETE FROM accepted_answers WHERE run_id = ?", {run});
}

void AnswerStore::save_verdicts(const RunRow& run, const std::string& verdicts) {
  db_.execute("REPLACE INTO judged_answers VALUES (?, ?, ?)", {run.id, run.epoch, verdicts});
}

std::optional<RunAnswers> AnswerStore::verdicts(const RunRow& run) {
  if (db_.find_integer("SELECT epoch FROM judged_answers WHERE run_id = ?", {run.id}) != run.epoch)
    return std::nullopt;
  return latest_verdicts(run.id);
}

std::optional<RunAnswers> AnswerStore::latest_verdicts(RunId run) {
  return db_.select_one("SELECT verdicts FROM judged_answers WHERE run_id = ?", {run},
                        [](Row& row) { return parse_json(row.text()).get<RunAnswers>(); });
}

void AnswerStore::save_accepted(RunId run, RunId earlier, const std::string& answers) {
  db_.execute("DELETE FROM accepted_answers WHERE run_id = ?", {earlier});
  db_.execute("REPLACE INTO accepted_answers VALUES (?, ?)", {run, answers});
}

std::optional<std::string> AnswerStore::accepted(RunId run) {
  return db_.select_one("SELECT answers FROM accepted_answers WHERE run_id = ?", {run},
                        [](Row& row) { return row.text(); });
}

std::set<RunId> AnswerStore::accepting_runs() {
  const auto runs =
      db_.select("SELECT run_id FROM accepted_answers", {}, [](Row& row) { return row.integer(); });
  return {runs.begin(), runs.end()};
}

}  // namespace sweepd
