#include "db/migrations.hpp"

#include "base/error.hpp"
#include "base/json.hpp"
#include "db/summary_store.hpp"

namespace sweepd {
namespace {

/// `PRAGMA user_version` counts the ones applied. Never edit one that has been released: add the next.
constexpr std::array kMigrations{R"sql(
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  sweep TEXT NOT NULL,
  label TEXT NOT NULL,
  state TEXT NOT NULL,
  reason TEXT NOT NULL DEFAULT '',
  uid INTEGER NOT NULL,
  user TEXT NOT NULL,
  identity TEXT NOT NULL,                 -- JSON
  key TEXT,                               -- from --key
  request_id TEXT NOT NULL,               -- of the latest submit or retry, which a client may repeat
  epoch INTEGER NOT NULL DEFAULT 1,       -- each retry starts the next
  queue_position INTEGER,                 -- null once the run has ended
  cancel_requested INTEGER NOT NULL DEFAULT 0,
  submitted_at REAL NOT NULL,             -- times are seconds since 1970
  started_at REAL,
  ended_at REAL,
  published TEXT NOT NULL DEFAULT '',
  files_removed INTEGER NOT NULL DEFAULT 0,
  tasks_total INTEGER NOT NULL DEFAULT 0, -- the triggers below keep these two
  tasks_done INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX runs_in_queue ON runs (queue_position) WHERE queue_position IS NOT NULL;
CREATE INDEX runs_by_request ON runs (request_id);
CREATE UNIQUE INDEX runs_by_key ON runs (uid, key) WHERE key IS NOT NULL;

CREATE TABLE run_specs (run_id INTEGER PRIMARY KEY REFERENCES runs, spec TEXT NOT NULL);

CREATE TABLE events (
  id INTEGER PRIMARY KEY,
  run_id INTEGER NOT NULL REFERENCES runs,
  is_warning INTEGER NOT NULL,
  text TEXT NOT NULL
);
CREATE INDEX events_by_run ON events (run_id);

CREATE TABLE tasks (
  id INTEGER PRIMARY KEY AUTOINCREMENT,   -- a run's tasks run in the order of their ids
  run_id INTEGER NOT NULL REFERENCES runs,
  config TEXT NOT NULL,
  job TEXT NOT NULL,
  cell INTEGER NOT NULL,                  -- index in the job's cells, in the spec
  cell_name TEXT NOT NULL,
  matrix TEXT NOT NULL,                   -- JSON
  shard INTEGER NOT NULL,
  round INTEGER NOT NULL,
  block INTEGER NOT NULL,
  state TEXT NOT NULL DEFAULT 'queued',
  reason TEXT NOT NULL DEFAULT '',
  attempts INTEGER NOT NULL DEFAULT 0,
  failures INTEGER NOT NULL DEFAULT 0,    -- in this epoch, as are losses
  losses INTEGER NOT NULL DEFAULT 0,
  attempt_id INTEGER                      -- the latest that has ended; only its measurements count
);
CREATE INDEX tasks_by_run ON tasks (run_id);
CREATE INDEX tasks_in_queue ON tasks (run_id) WHERE state = 'queued';
CREATE TRIGGER task_added AFTER INSERT ON tasks BEGIN
  UPDATE runs SET tasks_total = tasks_total + 1 WHERE id = new.run_id;
END;
CREATE TRIGGER task_removed AFTER DELETE ON tasks BEGIN
  UPDATE runs SET tasks_total = tasks_total - 1 WHERE id = old.run_id;
END;
CREATE TRIGGER task_moved AFTER UPDATE OF state ON tasks
WHEN (old.state IN ('queued', 'running')) != (new.state IN ('queued', 'running')) BEGIN
  UPDATE runs SET tasks_done = tasks_done + iif(old.state IN ('queued', 'running'), 1, -1) WHERE id = new.run_id;
END;

-- One launch of the supervisor. Its folder is runs/<run_id>/steps/<id>.
CREATE TABLE steps (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  run_id INTEGER NOT NULL REFERENCES runs,
  epoch INTEGER NOT NULL,
  kind TEXT NOT NULL,
  config TEXT NOT NULL,
  job TEXT NOT NULL,
  title TEXT NOT NULL,
  host TEXT NOT NULL,
  boot_id TEXT NOT NULL,
  started_at REAL NOT NULL,
  is_open INTEGER NOT NULL DEFAULT 1
);
CREATE INDEX steps_by_run ON steps (run_id);
CREATE INDEX open_steps ON steps (run_id) WHERE is_open;

CREATE TABLE environments (
  id INTEGER PRIMARY KEY,
  run_id INTEGER NOT NULL REFERENCES runs,
  config TEXT NOT NULL,
  key TEXT NOT NULL,                      -- in the cache
  lock TEXT NOT NULL,                     -- JSON: what the config resolved to
  facts TEXT NOT NULL,                    -- JSON: packages, interpreter, installer, commits
  setup_time REAL NOT NULL,
  UNIQUE (run_id, config, key)
);

CREATE TABLE attempts (
  id INTEGER PRIMARY KEY REFERENCES steps,
  task_id INTEGER NOT NULL REFERENCES tasks,
  environment_id INTEGER REFERENCES environments,
  state TEXT NOT NULL DEFAULT 'running',
  reason TEXT NOT NULL DEFAULT '',
  exit_code INTEGER,
  signal INTEGER,
  wall_time REAL,
  max_rss INTEGER,
  has_output INTEGER NOT NULL DEFAULT 0,
  warnings TEXT NOT NULL DEFAULT '[]',    -- JSON
  ended_at REAL
);
CREATE INDEX attempts_by_task ON attempts (task_id);

CREATE TABLE series (
  id INTEGER PRIMARY KEY,
  benchmark TEXT NOT NULL,
  metric TEXT NOT NULL,
  unit TEXT NOT NULL,
  better TEXT NOT NULL,
  UNIQUE (benchmark, metric, unit, better)
);

CREATE TABLE measurements (
  attempt_id INTEGER NOT NULL REFERENCES attempts,
  position INTEGER NOT NULL,
  series_id INTEGER NOT NULL REFERENCES series,
  value REAL NOT NULL,
  is_main INTEGER NOT NULL,
  PRIMARY KEY (attempt_id, position)
) WITHOUT ROWID;
)sql",
                                 R"sql(
ALTER TABLE tasks ADD COLUMN disturbed INTEGER NOT NULL DEFAULT 0;  -- attempts, in this epoch
ALTER TABLE attempts ADD COLUMN disturbances TEXT NOT NULL DEFAULT '[]';  -- JSON

CREATE TABLE telemetry (
  attempt_id INTEGER PRIMARY KEY REFERENCES attempts,
  samples TEXT NOT NULL                   -- JSON
);

-- A run has a second one only if the host changed during it.
CREATE TABLE fingerprints (
  id INTEGER PRIMARY KEY,
  run_id INTEGER NOT NULL REFERENCES runs,
  facts TEXT NOT NULL                     -- JSON
);
CREATE INDEX fingerprints_by_run ON fingerprints (run_id);

CREATE TABLE variants (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
ALTER TABLE measurements ADD COLUMN variant_id INTEGER REFERENCES variants;

CREATE TABLE scores (
  run_id INTEGER NOT NULL REFERENCES runs,
  method TEXT NOT NULL,
  scores TEXT NOT NULL,                   -- JSON: one for each config
  reference TEXT NOT NULL,                -- JSON: TorchBench's, by which single files can be scored later
  PRIMARY KEY (run_id, method)
) WITHOUT ROWID;

CREATE INDEX runs_by_sweep ON runs (sweep);
ALTER TABLE runs ADD COLUMN concurrency_group TEXT;

-- One Slurm job. It is open from before sbatch until its attempts are stored.
CREATE TABLE allocations (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  run_id INTEGER NOT NULL REFERENCES runs,
  name TEXT NOT NULL,                     -- the job's, by which it is found
  steps TEXT NOT NULL,                    -- JSON: their ids, in order
  job_id INTEGER NOT NULL DEFAULT 0,      -- 0 until Slurm is known to have it
  state TEXT NOT NULL DEFAULT '',         -- Slurm's, as is the reason
  reason TEXT NOT NULL DEFAULT '',
  node TEXT NOT NULL DEFAULT '',
  facts TEXT NOT NULL DEFAULT '{}',       -- JSON: the node's fingerprint
  is_open INTEGER NOT NULL DEFAULT 1
);
CREATE INDEX allocations_by_run ON allocations (run_id);
CREATE INDEX open_allocations ON allocations (run_id) WHERE is_open;
CREATE INDEX tasks_by_round ON tasks (run_id, round, job, cell);
ALTER TABLE steps ADD COLUMN gpus TEXT NOT NULL DEFAULT '';  -- as in CUDA_VISIBLE_DEVICES

CREATE TABLE cache_lookups (outcome TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE bisections (
  run_id INTEGER PRIMARY KEY REFERENCES runs,
  probes TEXT NOT NULL,                   -- JSON: what each round was to measure
  progress TEXT NOT NULL,
  result TEXT NOT NULL DEFAULT '',        -- the text of result.json, once there is one
  report TEXT NOT NULL DEFAULT ''         -- Markdown
);

-- The outbox. A row is due once its run has ended.
CREATE TABLE uploads (
  id INTEGER PRIMARY KEY,                 -- a run's uploads go in the order of their ids
  run_id INTEGER NOT NULL REFERENCES runs,
  target TEXT NOT NULL,
  ci TEXT NOT NULL,                       -- JSON
  is_forced INTEGER NOT NULL,             -- whatever upload.when says
  state TEXT NOT NULL DEFAULT 'queued',
  reason TEXT NOT NULL DEFAULT '',
  tries INTEGER NOT NULL DEFAULT 0,       -- since it was last asked for
  first_try_at REAL,                      -- of those
  next_try_at REAL NOT NULL DEFAULT 0,
  stamp REAL,                             -- the first try ever: the time in its records
  is_in_doubt INTEGER NOT NULL DEFAULT 0, -- a try is under way, or ended without an answer
  may_have_repeated INTEGER NOT NULL DEFAULT 0,
  is_outdated INTEGER NOT NULL DEFAULT 0, -- the run has been scored since
  UNIQUE (run_id, target)
);
CREATE INDEX open_uploads ON uploads (state) WHERE state IN ('queued', 'waiting');

-- What has been delivered, and what a later try must know.
CREATE TABLE upload_parts (
  upload_id INTEGER NOT NULL REFERENCES uploads,
  name TEXT NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (upload_id, name)
) WITHOUT ROWID;
)sql",
                                 R"sql(
-- With `sweep` and `uid`, they say which sweep a run is of.
ALTER TABLE runs ADD COLUMN folder TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN ci_repository TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN ci_place TEXT NOT NULL DEFAULT '';
UPDATE runs SET (folder, ci_repository) = (
  SELECT ifnull(spec ->> '$.recipe.sweep_dir', ''), ifnull(spec ->> '$.ci.repo', '') FROM run_specs WHERE run_id = id)
WHERE id IN (SELECT run_id FROM run_specs);

-- What a harness says of how it measured.
CREATE TABLE harness_settings (id INTEGER PRIMARY KEY, settings TEXT NOT NULL UNIQUE);  -- JSON
ALTER TABLE measurements ADD COLUMN settings_id INTEGER REFERENCES harness_settings;

-- The settings that tell a launch's records of one name apart.
CREATE TABLE varied_settings (
  run_id INTEGER NOT NULL REFERENCES runs,
  scope TEXT NOT NULL,                    -- job, cell, benchmark, variant and metric
  key TEXT NOT NULL,
  its_values TEXT NOT NULL,               -- JSON
  implied_by TEXT NOT NULL,               -- JSON: the keys that decide its value
  launches INTEGER NOT NULL,              -- that had exactly those
  PRIMARY KEY (run_id, scope, key, its_values, implied_by)
) WITHOUT ROWID;

ALTER TABLE attempts ADD COLUMN wrote_caches INTEGER NOT NULL DEFAULT 0;  -- To its compile caches.
ALTER TABLE events ADD COLUMN is_start INTEGER NOT NULL DEFAULT 0;  -- It only says that a task has started.
)sql",
                                 R"sql(
ALTER TABLE runs ADD COLUMN priority TEXT NOT NULL DEFAULT 'normal';
ALTER TABLE runs ADD COLUMN set_aside_at REAL;  -- while it waits for a run of higher priority
ALTER TABLE runs ADD COLUMN time_aside REAL NOT NULL DEFAULT 0;
-- The branch whose level it is judged against: '' for the main one, and null for none.
ALTER TABLE runs ADD COLUMN line TEXT;
UPDATE runs SET line = (
  SELECT iif(branch IN ('main', 'master'), '', branch) FROM (
    SELECT replace(ifnull(spec ->> '$.ci.branch', ''), 'refs/heads/', '') AS branch FROM run_specs
    WHERE run_id = runs.id AND spec ->> '$.bisect' IS NULL AND NOT ifnull(spec ->> '$.is_ab', 0)
      AND NOT ifnull(spec ->> '$.ci.pull_request', 0)));
ALTER TABLE runs ADD COLUMN judged_epoch INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN follows INTEGER;  -- the alert, or the run that it explains

-- In a run with GPU slots: how many were busy meanwhile, on average, with its own.
ALTER TABLE attempts ADD COLUMN busy_slots REAL;

-- Each main series of a run that has ended, in one figure. It can be made again from the measurements.
CREATE TABLE summaries (
  run_id INTEGER NOT NULL REFERENCES runs,
  config TEXT NOT NULL,
  job TEXT NOT NULL,
  cell_name TEXT NOT NULL,
  matrix TEXT NOT NULL,                   -- JSON
  figures BLOB NOT NULL,                  -- StoredFigure after StoredFigure
  gpus TEXT NOT NULL,                     -- as main_slot() names them
  PRIMARY KEY (run_id, config, job, cell_name)
);

CREATE TABLE alerts (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  run_id INTEGER NOT NULL REFERENCES runs,  -- that raised it
  state TEXT NOT NULL,
  details TEXT NOT NULL                   -- JSON
);

CREATE TABLE explanations (
  run_id INTEGER PRIMARY KEY REFERENCES runs,  -- that records the profiles
  of_run INTEGER NOT NULL REFERENCES runs,
  answer TEXT NOT NULL                    -- JSON, or empty until there is one
);
CREATE INDEX explanations_of_run ON explanations (of_run);
)sql",
                                 R"sql(
ALTER TABLE runs ADD COLUMN gives_way_until REAL NOT NULL DEFAULT 0;  -- or until another run has ended
ALTER TABLE runs ADD COLUMN requeued_at REAL;
-- It may use the daemon's credentials whoever owns its run, as may those that were asked for before this column.
ALTER TABLE uploads ADD COLUMN is_authorised INTEGER NOT NULL DEFAULT 1;
)sql",
                                 R"sql(
-- What an attempt's files held that is in no series.
CREATE TABLE left_out (
  attempt_id INTEGER PRIMARY KEY REFERENCES attempts ON DELETE CASCADE,
  entries TEXT NOT NULL                   -- JSON
);
)sql",
                                 R"sql(
-- The commit that it measures, if it is known.
ALTER TABLE runs ADD COLUMN commit_hash TEXT NOT NULL DEFAULT '';
UPDATE runs SET commit_hash = ifnull((
  SELECT iif(spec ->> '$.recipe.checkouts[0].name' = '', spec ->> '$.recipe.checkouts[0].commit', spec ->> '$.ci.commit')
  FROM run_specs WHERE run_id = runs.id), '');
-- A run of an older commit stands in its sweep's history so many places ahead of an earlier run.
ALTER TABLE runs ADD COLUMN ahead_of INTEGER;
ALTER TABLE runs ADD COLUMN places_ahead INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN fills_history INTEGER NOT NULL DEFAULT 0;  -- by run --commits

ALTER TABLE summaries ADD COLUMN launches INTEGER NOT NULL DEFAULT 0;  -- 0 if they are not known
-- JSON: for each figure, the launches that gave it. Empty if all did.
ALTER TABLE summaries ADD COLUMN given TEXT NOT NULL DEFAULT '[]';

-- A suspicion has none.
ALTER TABLE alerts ADD COLUMN number INTEGER;
UPDATE alerts SET number = id;
CREATE UNIQUE INDEX alerts_by_number ON alerts (number);

-- Messages for webhooks. They go with their run's uploads, in the order of their ids.
CREATE TABLE notices (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  run_id INTEGER NOT NULL REFERENCES runs,
  body TEXT NOT NULL                      -- JSON
);
CREATE INDEX notices_by_run ON notices (run_id);
)sql",
                                 R"sql(
-- What launches computed. Those of a run that have the same answers share a list.
CREATE TABLE answer_lists (
  run_id INTEGER NOT NULL REFERENCES runs,
  hash TEXT NOT NULL,
  answers TEXT NOT NULL,                  -- JSON: hashes, and scores question by question
  PRIMARY KEY (run_id, hash)
);
ALTER TABLE attempts ADD COLUMN answers_hash TEXT;
CREATE TABLE judged_answers (
  run_id INTEGER PRIMARY KEY REFERENCES runs,
  epoch INTEGER NOT NULL,
  verdicts TEXT NOT NULL                  -- JSON
);
-- Only the last night of a line has a row.
CREATE TABLE accepted_answers (
  run_id INTEGER PRIMARY KEY REFERENCES runs,
  answers TEXT NOT NULL                   -- JSON
);
)sql",
                                 R"sql(
-- JSON: a GoalRecord. Null for a job that has no targets and no race.
ALTER TABLE attempts ADD COLUMN goals TEXT;
ALTER TABLE tasks ADD COLUMN is_fresh INTEGER NOT NULL DEFAULT 0;
)sql",
                                 R"sql(
-- One user's copy of one sweep's history on one kind of host, from a history place or from bundles.
CREATE TABLE ledgers (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  uid INTEGER NOT NULL,
  place TEXT NOT NULL,                    -- empty for bundles
  place_id TEXT NOT NULL,                 -- empty if the place could not be read
  sweep TEXT NOT NULL,
  kind TEXT NOT NULL,
  entries_read INTEGER NOT NULL DEFAULT 0,  -- the number of the last
  own_entry TEXT NOT NULL DEFAULT '',     -- the id of one that this host has tried to add, until it is read back
  UNIQUE (uid, place, place_id, sweep, kind)
);
ALTER TABLE runs ADD COLUMN ledger INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN token TEXT NOT NULL DEFAULT '';  -- its name on every host
UPDATE runs SET token = lower(hex(randomblob(16)));
CREATE INDEX runs_by_token ON runs (token);
ALTER TABLE runs ADD COLUMN presence TEXT NOT NULL DEFAULT 'own';
ALTER TABLE runs ADD COLUMN history_problem TEXT NOT NULL DEFAULT '';

ALTER TABLE alerts ADD COLUMN ledger INTEGER NOT NULL DEFAULT 0;
DROP INDEX alerts_by_number;
CREATE UNIQUE INDEX alerts_by_number ON alerts (number, ledger);
)sql"};

/// Moves each job's `metrics` into its `rules`. Up to version 5, naming a main metric removed the others, so
/// a first rule now says that. An old run then keeps its meaning, also when it is run again.
void restate_metric_rules(Database& db) {
  for (const std::int64_t run : db.select(R"(SELECT run_id FROM run_specs WHERE instr(spec, '"pattern"'))",
                                          {}, [](Row& row) { return row.integer(); })) {
    Json spec;
    db.for_each("SELECT spec FROM run_specs WHERE run_id = ?", {run},
                [&](Row& row) { spec = parse_json(row.text()); });
    for (Json& job : spec["jobs"]) {
      Json rules = job.value("metrics", Json::array());
      if (std::any_of(rules.begin(), rules.end(),
                      [](const Json& rule) { return member(rule, "main") == true; }))
        rules.insert(rules.begin(), Json{{"pattern", "*"}, {"main", false}});
      job.erase("metrics");
      job["rules"]["metrics"] = rules;
    }
    db.execute("UPDATE run_specs SET spec = ? WHERE run_id = ?", {dump_json(spec), run});
  }
}

int schema_version(Database& db) {
  return static_cast<int>(db.find_integer("PRAGMA user_version").value_or(0));
}

}  // namespace

int latest_schema_version() { return kMigrations.size(); }

void require_known_schema(Database& db, const Path& file) {
  const int version = schema_version(db);
  if (version > latest_schema_version()) {
    fail(Fault::kInput,
         "{} has schema version {}, from a newer sweepd; this one reads up to {}. Upgrade sweepd, or use "
         "another --state-dir",
         file.string(), version, latest_schema_version());
  }
  if (version <= 0 && db.find_integer("SELECT count(*) FROM sqlite_master") != 0) {
    fail(Fault::kInput, "{} is not a sweepd database; move it, or use another --state-dir", file.string());
  }
}

void migrate(Database& db) {
  constexpr int kFirstWithSummaries = 4;
  constexpr int kFirstWithRules = 6;
  const int found = schema_version(db);
  for (int version = found; version < latest_schema_version(); ++version) {
    db.transact([&] {
      db.execute_script(kMigrations.at(static_cast<std::size_t>(version)));
      db.execute_script(formatted("PRAGMA user_version = {}", version + 1));
      if (version + 1 == kFirstWithRules) restate_metric_rules(db);
      // With the last, since it reads through today's code.
      if (found < kFirstWithSummaries && version + 1 == latest_schema_version()) SummaryStore(db).fill_all();
    });
  }
}

}  // namespace sweepd
