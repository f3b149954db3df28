#include "db/outbox.hpp"

#include "base/json.hpp"

namespace sweepd {
namespace {

constexpr const char* kAskedAnew =
    "state = 'queued', reason = '', tries = 0, first_try_at = NULL, next_try_at = 0, is_outdated = 0";

std::string select_uploads(std::string_view rest) {
  return formatted(
      "SELECT id, run_id, target, ci, is_forced, state, reason, tries, first_try_at, next_try_at, stamp, "
      "is_in_doubt, may_have_repeated, is_authorised FROM uploads {}",
      rest);
}

UploadRow read_upload(Row& row) {
  return {row.integer(),       row.integer(),
          row.text(),          parse_json(row.text()).get<CiInfo>(),
          row.boolean(),       row.named<UploadState>(),
          row.text(),          row.small_integer(),
          row.optional_real(), row.real(),
          row.optional_real(), row.boolean(),
          row.boolean(),       row.boolean()};
}

}  // namespace

void Outbox::ask(RunId run, const std::string& target, const CiInfo& ci, bool is_forced) {
  // One that is queued keeps its turn, which the receiver may have set.
  db_.execute(
      formatted("INSERT INTO uploads (run_id, target, ci, is_forced) VALUES (?, ?, ?, ?) ON CONFLICT DO "
                "UPDATE SET is_forced = excluded.is_forced, {} WHERE state != 'queued' AND (state != "
                "'delivered' OR is_outdated)",
                kAskedAnew),
      {run, target, dump_json(ci), is_forced});
  if (is_forced)
    db_.execute("UPDATE uploads SET is_forced = 1 WHERE run_id = ? AND target = ?", {run, target});
}

void Outbox::set_authorised(RunId run, const std::string& target, bool is_authorised) {
  db_.execute("UPDATE uploads SET is_authorised = ? WHERE run_id = ? AND target = ?",
              {is_authorised, run, target});
}

void Outbox::mark_outdated(RunId run) {
  db_.execute("UPDATE uploads SET is_outdated = 1 WHERE run_id = ?", {run});
}

// They go just ahead of it, in case the fault lies with that one upload.
void Outbox::put_off_others(const UploadRow& failed) {
  db_.execute(
      "UPDATE uploads SET next_try_at = max(next_try_at, ? - 0.001) WHERE state = 'queued' AND target = ? "
      "AND id != ?",
      {failed.next_try_at, failed.target, failed.id});
}

void Outbox::reopen(RunId run) {
  db_.execute(formatted("UPDATE uploads SET {}, is_authorised = 0 WHERE run_id = ?", kAskedAnew), {run});
}

void Outbox::renew(std::int64_t upload) {
  db_.execute(formatted("UPDATE uploads SET {} WHERE id = ? AND state != 'queued'", kAskedAnew), {upload});
}

void Outbox::wake_waiting(std::optional<RunId> run) {
  db_.execute(
      formatted("UPDATE uploads SET {} WHERE state = 'waiting' AND run_id = ifnull(?, run_id)", kAskedAnew),
      {run});
}

void Outbox::update(const UploadRow& upload) {
  db_.execute(
      "UPDATE uploads SET state = ?, reason = ?, tries = ?, first_try_at = ?, next_try_at = ?, stamp = ?, "
      "is_in_doubt = ?, may_have_repeated = ? WHERE id = ?",
      {upload.state, upload.reason, upload.tries, upload.first_try_at, upload.next_try_at, upload.stamp,
       upload.is_in_doubt, upload.may_have_repeated, upload.id});
}

UploadRow Outbox::get(std::int64_t id) {
  return db_.select_one(select_uploads("WHERE id = ?"), {id}, read_upload).value();
}

std::vector<UploadRow> Outbox::of_run(RunId run) {
  return db_.select(select_uploads("WHERE run_id = ? ORDER BY id"), {run}, read_upload);
}

std::vector<UploadRow> Outbox::backlog() {
  return db_.select(select_uploads("INDEXED BY open_uploads WHERE state IN ('queued', 'waiting') AND (SELECT "
                                   "queue_position IS NULL FROM runs WHERE runs.id = run_id) ORDER BY id"),
                    {}, read_upload);
}

void Outbox::add_notice(RunId run, const std::string& body) {
  db_.execute("INSERT INTO notices (run_id, body) VALUES (?, ?)", {run, body});
}

Strings Outbox::notices(RunId run) {
  return db_.select("SELECT body FROM notices WHERE run_id = ? ORDER BY id", {run},
                    [](Row& row) { return row.text(); });
}

void Outbox::save_part(std::int64_t upload, const std::string& name, const std::string& value) {
  db_.execute("REPLACE INTO upload_parts VALUES (?, ?, ?)", {upload, name, value});
}

StringMap Outbox::parts(std::int64_t upload) {
  StringMap parts;
  db_.for_each("SELECT name, value FROM upload_parts WHERE upload_id = ?", {upload}, [&](Row& row) {
    const std::string name = row.text();
    parts[name] = row.text();
  });
  return parts;
}

}  // namespace sweepd
