#pragma once

// What clients ask about runs and the queue.

#include <optional>

#include "daemon/api/views.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/wire.hpp"

namespace sweepd {

/// What any request for a new run may say.
struct NewRunRequest : FromSubmitter {
  Text label;
  std::string key;
  std::string group;
  bool cancel_in_progress = false;
  Text priority;
  SWEEPD_FIELDS_AFTER(FromSubmitter, label, key, group, cancel_in_progress, priority);
};

struct SubmitSweep : NewRunRequest {
  static constexpr auto kName = "submit";
  using Reply = RunView;
  std::string sweep;
  Strings set;
  Strings var;
  Strings only;
  std::string matrix;
  Strings job;
  Strings cell;
  bool fail_on_regression = false;  ///< It changes the default of `repeat`.
  StringMap moved;                  ///< As a SweepRequest has it.
  SWEEPD_FIELDS_AFTER(NewRunRequest, sweep, set, var, only, matrix, job, cell, fail_on_regression, moved);
};

struct CheckSweep : SubmitSweep {
  static constexpr auto kName = "check";
  using Reply = PlanView;
};

/// A worker's operation, on the caller's terminal: `check --extract`.
struct TryRules {
  static constexpr auto kName = "try-rules";
  Path file;
  std::vector<PlanView::JobView> jobs;
  bool json = false;
  SWEEPD_FIELDS(file, jobs, json);
};

/// The same: `sweepctl read`.
struct ReadFiles {
  static constexpr auto kName = "read-files";
  Strings paths;
  bool all = false;
  bool json = false;
  SWEEPD_FIELDS(paths, all, json);
};

struct RetryRun : FromSubmitter {
  static constexpr auto kName = "retry";
  using Reply = RunView;
  RunName run;
  SWEEPD_FIELDS_AFTER(FromSubmitter, run);
};

struct CancelRun {
  static constexpr auto kName = "cancel";
  using Reply = RunView;
  RunName run;
  bool force = false;
  SWEEPD_FIELDS(run, force);
};

struct PauseView {
  bool paused = false;
  Text held;
  SWEEPD_FIELDS(paused, held);
};

struct PauseQueue : Nothing {
  static constexpr auto kName = "pause";
  using Reply = PauseView;
};

struct ResumeQueue : WithHostFile {
  static constexpr auto kName = "resume";
  using Reply = PauseView;
};

struct QueueView : PauseView {
  std::string version;
  int pid = 0;
  std::string state_dir;
  std::vector<Progress> queue;
  Sections sections;
  SWEEPD_FIELDS_AFTER(PauseView, version, pid, state_dir, queue, sections);
};

struct ShowQueue : Nothing {
  static constexpr auto kName = "status";
  using Reply = QueueView;
};

struct ShowRun {
  static constexpr auto kName = "status";
  using Reply = RunView;
  RunName run;
  SWEEPD_FIELDS(run);
};

struct ListRuns {
  static constexpr auto kName = "list";
  using Reply = std::vector<RunSummary>;
  std::optional<std::int64_t> limit;
  std::optional<std::int64_t> before;
  SWEEPD_FIELDS(limit, before);
};

struct RunNews : Progress {
  struct Line {
    std::string text;
    bool warning = false;
    bool start = false;  ///< It only says that a task has started.
    SWEEPD_FIELDS(text, warning, start);
  };

  std::string situation;
  std::int64_t after = 0;
  std::vector<Line> events;
  bool done = false;
  SWEEPD_FIELDS_AFTER(Progress, situation, after, events, done);
};

struct WatchRun {
  static constexpr auto kName = "watch";
  using Reply = RunNews;
  RunName run;
  std::optional<std::int64_t> after;
  Text situation;
  SWEEPD_FIELDS(run, after, situation);
};

struct LoggedStep {
  std::int64_t step = 0;
  std::string title;
  std::string config;
  std::string job;
  SWEEPD_FIELDS(step, title, config, job);
};

struct LogPage {
  struct Piece : LoggedStep {
    std::string data;  ///< Base64.
    SWEEPD_FIELDS_AFTER(LoggedStep, data);
  };

  std::int64_t run = 0;
  std::vector<Piece> pieces;
  std::int64_t step = 0;
  std::int64_t offset = 0;
  bool more = false;
  bool ended = false;
  SWEEPD_FIELDS(run, pieces, step, offset, more, ended);
};

struct ReadLogs {
  static constexpr auto kName = "logs";
  using Reply = LogPage;
  RunName run;
  Text config;
  Text job;
  bool follow = false;
  std::int64_t step = 0;
  std::int64_t offset = 0;
  std::optional<std::int64_t> tail;
  SWEEPD_FIELDS(run, config, job, follow, step, offset, tail);
};

struct ResultsCursor {
  std::int64_t task = 0;
  std::int64_t attempt = 0;
  std::optional<std::int64_t> position;
  SWEEPD_FIELDS(task, attempt, position);
};

struct ResultsPage {
  std::int64_t run = 0;
  std::vector<MeasurementView> measurements;
  std::optional<ResultsCursor> next;
  SWEEPD_FIELDS(run, measurements, next);
};

struct ReadResults : ResultsCursor {
  static constexpr auto kName = "results";
  using Reply = ResultsPage;
  RunName run;
  bool main = false;
  bool all_attempts = false;
  SWEEPD_FIELDS_AFTER(ResultsCursor, run, main, all_attempts);
};

/// The fields by which a request names a sweep that has run before.
struct SweepName {
  Text sweep;
  bool is_name = false;  ///< The word might mean a folder, and might not.
  std::string folder;
  std::string ci_repository;
  std::string ci_place;
  std::int64_t ledger = 0;  ///< Of a history place that has been opened. It stands for all the rest.
  SWEEPD_FIELDS(sweep, is_name, folder, ci_repository, ci_place, ledger);
};

}  // namespace sweepd
