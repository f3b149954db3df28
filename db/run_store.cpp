#include "db/run_store.hpp"

#include "base/clock.hpp"
#include "base/json.hpp"

namespace sweepd {
namespace {

constexpr const char* kNextPosition =
    "(SELECT ifnull(max(queue_position), 0) + 1 FROM runs WHERE queue_position IS NOT NULL)";

/// As the value of a Priority.
constexpr const char* kRank = "CASE priority WHEN 'low' THEN 0 WHEN 'normal' THEN 1 ELSE 2 END";

/// A run's priority at the time ?1. A low one counts as normal once it has waited for an hour, and until it
/// has had the host for as long as it has waited.
std::string rank_now() {
  constexpr int kLongestWait = 3600;
  constexpr const char* kQueuedAt = "ifnull(requeued_at, submitted_at)";
  const std::string waited =
      formatted("(ifnull(started_at, ?1) - {} + time_aside + ifnull(?1 - set_aside_at, 0))", kQueuedAt);
  return formatted(
      "CASE WHEN gives_way_until > ?1 THEN -1 WHEN priority = 'low' AND {0} >= {1} AND 2 * {0} > ?1 - {2} "
      "THEN 1 ELSE {3} END",
      waited, kLongestWait, kQueuedAt, kRank);
}

std::string select_runs(std::string_view rest) {
  return formatted(
      "SELECT id, sweep, label, state, reason, identity, user, request_id, epoch, cancel_requested, "
      "submitted_at, started_at, ended_at, published, files_removed, tasks_total, tasks_done, folder, "
      "ci_repository, ci_place, cancel_requested = 2, priority, time_aside, line, judged_epoch, follows IS "
      "NOT NULL, commit_hash, ifnull(ahead_of, id), -places_ahead, fills_history, ledger, token, presence, "
      "history_problem "
      "FROM (SELECT * FROM runs WHERE state != 'importing') {}",
      rest);
}

Identity read_identity(Row& row) { return parse_json(row.text()).get<Identity>(); }

RunRow read_run(Row& row) {
  return {row.integer(),       row.text(),
          row.text(),          row.named<RunState>(),
          row.text(),          {read_identity(row), row.text()},
          row.text(),          row.small_integer(),
          row.boolean(),       row.real(),
          row.optional_real(), row.optional_real(),
          row.text(),          row.boolean(),
          row.integer(),       row.integer(),
          row.text(),          {row.text(), row.text()},
          row.boolean(),       row.named<Priority>(),
          row.real(),          row.skip_null() ? std::nullopt : std::optional(row.text()),
          row.small_integer(), row.boolean(),
          row.text(),          {row.integer(), row.integer()},
          row.boolean(),       row.integer(),
          row.text(),          row.named<Presence>(),
          row.text()};
}

std::vector<RunRow> in_order_of_history(const SweepIdentity& sweep, std::vector<RunRow> runs) {
  std::erase_if(runs, [&](const RunRow& run) { return !is_same_sweep(sweep, run.sweep_identity()); });
  std::ranges::sort(runs, {}, &RunRow::place);
  return runs;
}

}  // namespace

void RunRow::require_launches() const {
  if (presence == Presence::kOutline)
    fail(
        Fault::kInput,
        "this host has only the medians of run {}; 'sweepctl export {} --history PLACE' fetches its launches",
        id, sweep);
}

std::vector<RunId> ids_of(const std::vector<RunRow>& runs) {
  std::vector<RunId> ids(runs.size());
  std::transform(runs.begin(), runs.end(), ids.begin(), [](const RunRow& run) { return run.id; });
  return ids;
}

RunId RunStore::add(const NewRun& run, const RunSpec& spec) {
  const RunId explained = spec.purpose.explained_run();
  RunId id = 0;
  db_.transact([&] {
    id = db_.execute(
        formatted("INSERT INTO runs (sweep, label, state, uid, user, identity, key, request_id, "
                  "submitted_at, concurrency_group, folder, ci_repository, ci_place, priority, "
                  "line, commit_hash, fills_history, follows, ledger, token, queue_position) "
                  "VALUES (?, ?, 'queued', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, {})",
                  kNextPosition),
        {spec.sweep, run.label, run.submitter.identity.uid, run.submitter.name,
         dump_json(run.submitter.identity), run.key, run.request_id, unix_time(), run.group,
         spec.recipe.sweep_dir.native(), spec.origin.ci_home.repository, spec.origin.ci_home.place,
         run.priority, spec.line(), spec.commit(), spec.origin.fills_history,
         explained != 0 ? explained : spec.purpose.alert, spec.origin.history.ledger, random_token()});
    db_.execute("UPDATE runs SET label = 'run' || id WHERE id = ? AND label = ''", {id});
    db_.execute("INSERT INTO run_specs VALUES (?, ?)", {id, dump_json(spec)});
  });
  return id;
}

RunId RunStore::add_hidden(const NewRun& run, const RunSpec& spec) {
  RunId id = 0;
  db_.transact([&] {
    id = add(run, spec);
    db_.execute(
        "UPDATE runs SET state = 'importing', queue_position = NULL, started_at = submitted_at WHERE id = ?",
        {id});
  });
  return id;
}

std::vector<std::pair<RunId, Identity>> RunStore::hidden() {
  return db_.select("SELECT id, identity FROM runs WHERE state = 'importing'", {}, [](Row& row) {
    return std::pair<RunId, Identity>{row.integer(), read_identity(row)};
  });
}

void RunStore::clear_launches(RunId id) {
  for (const char* table : {"measurements", "telemetry"})
    db_.execute(
        formatted("DELETE FROM {} WHERE attempt_id IN (SELECT id FROM steps WHERE run_id = ?)", table), {id});
  db_.execute("DELETE FROM attempts WHERE id IN (SELECT id FROM steps WHERE run_id = ?)", {id});
  for (const char* table : {"answer_lists", "judged_answers", "steps", "tasks"})
    db_.execute(formatted("DELETE FROM {} WHERE run_id = ?", table), {id});
}

void RunStore::clear(RunId id) {
  clear_launches(id);
  for (const char* table :
       {"varied_settings", "events", "environments", "fingerprints", "scores", "bisections", "summaries"})
    db_.execute(formatted("DELETE FROM {} WHERE run_id = ?", table), {id});
}

void RunStore::discard(RunId id) {
  db_.transact([&] {
    clear(id);
    db_.execute("DELETE FROM run_specs WHERE run_id = ?", {id});
    db_.execute("DELETE FROM runs WHERE id = ?", {id});
  });
}

std::optional<RunId> RunStore::find_repeat(const NewRun& run) {
  return db_.find_integer(
      "SELECT id FROM runs WHERE uid = ?1 AND request_id = ?2 UNION SELECT id FROM runs WHERE uid = ?1 AND "
      "key = ?3",
      {run.submitter.identity.uid, run.request_id, run.key});
}

std::optional<RunRow> RunStore::find(RunId id) {
  return db_.select_one(select_runs("WHERE id = ?"), {id}, read_run);
}

RunRow RunStore::get(RunId id) {
  auto run = find(id);
  if (!run) fail(Fault::kInput, "there is no run {}; 'sweepctl list' shows the runs", id);
  return std::move(*run);
}

bool RunStore::is_cancelled(RunId id, int epoch) {
  return db_.find_integer("SELECT cancel_requested OR epoch != ? FROM runs WHERE id = ?", {epoch, id}) != 0;
}

std::optional<RunId> RunStore::last_id() {
  return db_.find_integer(
      "SELECT id FROM runs WHERE state != 'importing' AND follows IS NULL AND (presence = 'own' OR "
      "(SELECT place FROM ledgers WHERE ledgers.id = ledger) = '') ORDER BY id DESC LIMIT 1");
}

RunSpec RunStore::spec(RunId id) {
  return db_
      .select_one("SELECT spec FROM run_specs WHERE run_id = ?", {id},
                  [](Row& row) { return parse_json(row.text()).get<RunSpec>(); })
      .value();
}

std::vector<RunRow> RunStore::queue(int most) {
  return db_.select(select_runs(formatted("WHERE queue_position IS NOT NULL ORDER BY state = 'running' DESC, "
                                          "{} DESC, queue_position LIMIT ?2",
                                          rank_now())),
                    {unix_time(), most}, read_run);
}

// By the others' own priorities, so that a run which has merely waited long interrupts nobody.
bool RunStore::is_outranked(const RunRow& run) {
  // It is asked several times for each task.
  static const std::string query = formatted(
      "SELECT 1 FROM runs INDEXED BY runs_in_queue WHERE queue_position IS NOT NULL "
      "AND id != ?2 AND gives_way_until <= ?1 AND {} > (SELECT {} FROM runs WHERE id = ?2) LIMIT 1",
      kRank, rank_now());
  return db_.find_integer(query, {unix_time(), run.id}).has_value();
}

Strings RunStore::pending_commits(uid_t uid) {
  return db_.select(
      "SELECT DISTINCT part.atom FROM runs INDEXED BY runs_in_queue JOIN run_specs ON run_id = runs.id, "
      "json_tree(json_extract(spec, '$.recipe.checkouts', '$.configs', '$.own_recipes', '$.bisect.start', "
      "'$.bisect.end')) AS part "
      "WHERE queue_position IS NOT NULL AND uid = ? AND part.type = 'text' AND length(part.atom) = 40",
      {uid}, [](Row& row) { return row.text(); });
}

std::vector<RunRow> RunStore::group(uid_t uid, const std::string& name) {
  return db_.select(
      select_runs(
          "WHERE queue_position IS NOT NULL AND uid = ? AND concurrency_group = ? ORDER BY queue_position"),
      {uid, name}, read_run);
}

void RunStore::replace_spec(RunId id, const RunSpec& spec) {
  db_.execute("REPLACE INTO run_specs VALUES (?, ?)", {id, dump_json(spec)});
  db_.execute("UPDATE runs SET line = ?, commit_hash = ?, ledger = ? WHERE id = ?",
              {spec.line(), spec.commit(), spec.origin.history.ledger, id});
}

std::vector<RunRow> RunStore::list(RunId before, int most) {
  return db_.select(select_runs("WHERE id < ? ORDER BY id DESC LIMIT ?"), {before, most}, read_run);
}

std::vector<RunRow> RunStore::of_sweep(const SweepIdentity& sweep, int most) {
  std::vector<RunRow> runs = in_order_of_history(
      sweep,
      db_.select(select_runs("WHERE sweep = ? AND uid = ? AND queue_position IS NULL AND follows IS NULL"),
                 {sweep.name, sweep.owner}, read_run));
  keep_last(runs, static_cast<std::size_t>(most));
  return runs;
}

std::vector<RunRow> RunStore::of_line(const SweepIdentity& sweep, const std::string& line) {
  return in_order_of_history(
      sweep, db_.select(select_runs("WHERE sweep = ? AND uid = ? AND line = ? AND state != 'cancelled'"),
                        {sweep.name, sweep.owner, line}, read_run));
}

void RunStore::place_ahead_of(RunId id, const RunRow& other) {
  const std::int64_t places = 1 - other.place.after;
  db_.transact([&] {
    db_.execute("UPDATE runs SET places_ahead = places_ahead + 1 WHERE ahead_of = ? AND places_ahead >= ?",
                {other.place.run, places});
    db_.execute("UPDATE runs SET ahead_of = ?, places_ahead = ? WHERE id = ?", {other.place.run, places, id});
  });
}

void RunStore::place_last(RunId id) {
  db_.transact([&] {
    const RunId unused = db_.find_integer("SELECT seq + 1 FROM sqlite_sequence WHERE name = 'runs'").value();
    skip_ids(unused);
    db_.execute("UPDATE runs SET ahead_of = ?, places_ahead = 0 WHERE id = ?", {unused, id});
  });
}

std::vector<SweepIdentity> RunStore::sweeps_named(const std::string& name) {
  return db_.select(
      "SELECT uid, folder, ci_repository, ci_place, ledger FROM runs WHERE sweep = ? AND state != "
      "'importing' "
      "GROUP BY 1, 2, 3, 4, 5 ORDER BY max(id) DESC",
      {name}, [&](Row& row) {
        return SweepIdentity{
            name, static_cast<uid_t>(row.integer()), row.text(), {row.text(), row.text()}, row.integer()};
      });
}

StringMap RunStore::commits(RunId id) {
  StringMap commits;
  db_.for_each(
      "SELECT config, facts ->> 'commit' FROM environments WHERE run_id = ?1 UNION ALL SELECT '', spec ->> "
      "'$.ci.commit' FROM run_specs WHERE run_id = ?1",
      {id}, [&](Row& row) {
        const Strings cells{row.text(), row.text()};
        if (cells[1].empty()) return;
        commits.emplace("", cells[1]);
        commits.emplace(cells[0], cells[1]);
      });
  return commits;
}

std::vector<RunRow> RunStore::latest_of_sweeps() {
  return db_.select(select_runs("WHERE id IN (SELECT max(id) FROM runs WHERE line IS NOT NULL AND state != "
                                "'importing' GROUP BY sweep, uid, folder, ledger) ORDER BY id DESC"),
                    {}, read_run);
}

Strings RunStore::sweeps() {
  return db_.select("SELECT DISTINCT sweep FROM runs", {}, [](Row& row) { return row.text(); });
}

std::vector<Identity> RunStore::submitters() {
  return db_.select("SELECT identity, max(id) FROM runs GROUP BY uid", {}, read_identity);
}

void RunStore::mark_running(RunId id) {
  db_.execute(
      "UPDATE runs SET state = 'running', started_at = ifnull(started_at, ?1), time_aside = time_aside + "
      "max(0, ifnull(?1 - set_aside_at, 0)), set_aside_at = NULL, gives_way_until = 0 WHERE id = ?2 AND "
      "state "
      "= 'queued'",
      {unix_time(), id});
}

void RunStore::request_cancel(RunId id, bool is_forced) {
  db_.execute("UPDATE runs SET cancel_requested = max(cancel_requested, ?) WHERE id = ?",
              {is_forced ? 2 : 1, id});
}

void RunStore::set_aside(RunId id) {
  db_.execute("UPDATE runs SET state = 'queued', set_aside_at = ? WHERE id = ?", {unix_time(), id});
}

void RunStore::set_priority(RunId id, Priority priority) {
  db_.execute("UPDATE runs SET priority = ? WHERE id = ?", {priority, id});
}

void RunStore::mark_judged(RunId id, int epoch) {
  db_.execute("UPDATE runs SET judged_epoch = ? WHERE id = ?", {epoch, id});
}

void RunStore::set_history_problem(RunId id, const std::string& problem) {
  db_.execute("UPDATE runs SET history_problem = ?1 WHERE id = ?2 AND history_problem != ?1", {problem, id});
}

void RunStore::move_to_back(RunId id) {
  constexpr double kUntilNextTry = 15 * 60;
  db_.execute(formatted("UPDATE runs SET gives_way_until = ?, queue_position = {} WHERE id = ? AND "
                        "queue_position IS NOT NULL",
                        kNextPosition),
              {unix_time() + kUntilNextTry, id});
}

void RunStore::reveal(RunId id) {
  db_.execute(
      formatted("UPDATE runs SET state = 'queued', started_at = NULL, queue_position = {} WHERE id = ?",
                kNextPosition),
      {id});
}

void RunStore::set_reason(RunId id, const std::string& reason) {
  db_.execute("UPDATE runs SET reason = ? WHERE id = ? AND reason = ''", {reason, id});
}

void RunStore::replace_reason(RunId id, const std::string& reason) {
  db_.execute("UPDATE runs SET reason = ? WHERE id = ?", {reason, id});
}

void RunStore::finish(RunId id, RunState state, const std::string& published) {
  db_.transact([&] {
    db_.execute(
        "UPDATE runs INDEXED BY runs_in_queue SET gives_way_until = 0 WHERE queue_position IS NOT NULL AND "
        "gives_way_until > 0");
    db_.execute("UPDATE runs SET state = ?, published = ?, ended_at = ?, queue_position = NULL WHERE id = ?",
                {state, published, unix_time(), id});
  });
}

void RunStore::requeue(RunId id, const Identity& identity, const std::string& request_id) {
  db_.execute("DELETE FROM summaries WHERE run_id = ?", {id});
  db_.execute(
      formatted("UPDATE runs SET state = 'queued', reason = '', epoch = epoch + 1, cancel_requested = 0, "
                "started_at = NULL, set_aside_at = NULL, time_aside = 0, ended_at = NULL, files_removed = 0, "
                "requeued_at = ?, identity = ?, request_id = ?, queue_position = {} WHERE id = ?",
                kNextPosition),
      {unix_time(), dump_json(identity), request_id, id});
}

void RunStore::mark_files_removed(RunId id, int epoch) {
  db_.execute("UPDATE runs SET files_removed = 1 WHERE id = ? AND epoch = ?", {id, epoch});
}

void RunStore::add_event(RunId id, const std::string& text, EventKind kind) {
  db_.execute("INSERT INTO events (run_id, is_warning, is_start, text) VALUES (?, ?, ?, ?)",
              {id, kind == EventKind::kWarning, kind == EventKind::kStart, text});
}

std::vector<Event> RunStore::events_after(RunId id, std::int64_t event, int most) {
  return db_.select(
      "SELECT id, is_warning, is_start, text FROM events WHERE run_id = ? AND id > ? ORDER BY id LIMIT ?",
      {id, event, most}, [](Row& row) {
        return Event{row.integer(), row.boolean(), row.boolean(), row.text()};
      });
}

std::int64_t RunStore::last_event(RunId id) {
  return db_.find_integer("SELECT max(id) FROM events WHERE run_id = ?", {id}).value_or(0);
}

bool RunStore::has_warning(RunId id, const std::string& text) {
  return db_
      .find_integer("SELECT 1 FROM events WHERE run_id = ? AND is_warning AND text = ? LIMIT 1", {id, text})
      .has_value();
}

Strings RunStore::warnings(RunId id, int most) {
  return db_.select("SELECT text FROM events WHERE run_id = ? AND is_warning ORDER BY id LIMIT ?", {id, most},
                    [](Row& row) { return row.text(); });
}

std::optional<Pause> RunStore::pause() {
  return db_.select_one("SELECT value ->> 'by', value ->> 'reason' FROM settings WHERE name = 'pause'", {},
                        [](Row& row) {
                          return Pause{static_cast<uid_t>(row.integer()), row.text()};
                        });
}

void RunStore::set_pause(const std::optional<Pause>& pause) {
  if (pause) {
    db_.execute("REPLACE INTO settings VALUES ('pause', json_object('by', ?, 'reason', ?))",
                {pause->by, pause->reason});
  } else {
    db_.execute("DELETE FROM settings WHERE name = 'pause'");
  }
}

}  // namespace sweepd
