#include "db/step_store.hpp"

#include "base/format.hpp"

namespace sweepd {
namespace {

std::string select_steps(std::string_view rest) {
  return formatted(
      "SELECT id, run_id, epoch, kind, config, job, title, host, boot_id, started_at, is_open, gpus FROM "
      "steps {}",
      rest);
}

StepRow read_step(Row& row) {
  return {row.integer(), row.integer(), row.small_integer(), row.named<StepKind>(),
          row.text(),    row.text(),    row.text(),          row.text(),
          row.text(),    row.real(),    row.boolean(),       row.text()};
}

}  // namespace

StepId StepStore::add(const StepRow& step) {
  return db_.execute(
      "INSERT INTO steps (run_id, epoch, kind, config, job, title, host, boot_id, started_at) VALUES (?, ?, "
      "?, ?, ?, ?, ?, ?, ?)",
      {step.run, step.epoch, step.kind, step.config, step.job, step.title, step.host, step.boot_id,
       step.started_at});
}

void StepStore::set_place(StepId id, const std::string& host, const std::string& gpus) {
  db_.execute("UPDATE steps SET host = ?, gpus = ? WHERE id = ?", {host, gpus, id});
}

void StepStore::set_title(StepId id, const std::string& title) {
  db_.execute("UPDATE steps SET title = ? WHERE id = ?", {title, id});
}

void StepStore::close(StepId id) { db_.execute("UPDATE steps SET is_open = 0 WHERE id = ?", {id}); }

void StepStore::remove(StepId id) { db_.execute("DELETE FROM steps WHERE id = ?", {id}); }

std::vector<StepRow> StepStore::open_steps(RunId run) {
  return db_.select(select_steps("INDEXED BY open_steps WHERE run_id = ? AND is_open ORDER BY id"), {run},
                    read_step);
}

std::vector<StepRow> StepStore::of_kind(RunId run, int epoch, StepKind kind) {
  return db_.select(select_steps("WHERE run_id = ? AND epoch = ? AND kind = ? ORDER BY id"),
                    {run, epoch, kind}, read_step);
}

std::vector<StepRow> StepStore::list(RunId run, StepId first, int most) {
  return db_.select(select_steps("WHERE run_id = ? AND id >= ? ORDER BY id LIMIT ?"), {run, first, most},
                    read_step);
}

}  // namespace sweepd
