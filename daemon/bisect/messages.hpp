#pragma once

#include "daemon/api/messages.hpp"
#include "daemon/api/views.hpp"
#include "daemon/api/worker_messages.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/protocol/wire.hpp"
#include "sweeps/plan/bisect/evidence.hpp"

namespace sweepd {

struct BisectCommits : SubmitSweep {
  static constexpr auto kName = "bisect";
};

struct BisectPackages : NewRunRequest {
  static constexpr auto kName = "bisect-packages";
  using Reply = RunView;
  RunName run;
  std::string base;
  std::string config;
  Strings tests;
  Text threshold;
  bool answers = false;
  SWEEPD_FIELDS_AFTER(NewRunRequest, run, base, config, tests, threshold, answers);
};

/// The same between the commits of the two configs.
struct BisectBetweenConfigs : BisectPackages {
  static constexpr auto kName = "bisect-commits";
};

/// In the view of a run.
struct BisectionSection {
  struct State {
    Text progress;
    Text result;  ///< The text of result.json.
    Text report;  ///< Markdown.
    SWEEPD_FIELDS(progress, result, report);
  };
  Omitted<State> bisection;
  SWEEPD_FIELDS(bisection);
};

struct ReadBisection : ReadSweep {
  static constexpr auto kName = "read-bisection";
  /// Its history may need a first copy of a large remote repository.
  static constexpr Seconds kTimeout{3600};
};

struct CommitRange {
  std::string start;  ///< The merge base of the ends that were asked for.
  std::vector<Commit> history;
  SWEEPD_FIELDS(start, history);
};

struct ReadCommitRange {
  static constexpr auto kName = "read-commit-range";
  static constexpr bool kMayRepeat = true;
  static constexpr Seconds kTimeout = ReadBisection::kTimeout;
  using Reply = CommitRange;
  EnvRequest tools;
  std::string start;
  std::string end;
  SWEEPD_FIELDS(tools, start, end);
};

struct BisectionReply {
  std::vector<Probe> next;  ///< None once it has concluded.
  std::string progress;
  std::string result;
  std::string report;
  std::string failure;  ///< Why the run fails.
  SWEEPD_FIELDS(next, progress, result, report, failure);
};

struct AdvanceBisection : DatabaseReading {
  static constexpr auto kName = "bisect";
  using Reply = BisectionReply;
  std::int64_t run = 0;
  bool is_last_look = false;  ///< The run is ending, so it must conclude with what it has.
  Seconds time_spent{0};
  SWEEPD_FIELDS_AFTER(DatabaseReading, run, is_last_look, time_spent);
};

/// Writes result.json and the report, links the first, and appends to gh-issue.md. It can be repeated.
struct BisectionFiles {
  static constexpr auto kName = "publish-bisection";
  static constexpr bool kMayRepeat = true;
  using Reply = Path;
  Path directory;
  std::string label;
  std::string token;
  std::string result;
  std::string report;
  std::string ci_url;
  StringMap other_files;
  bool is_cancelled = false;  ///< It may go on, so gh-issue.md gets nothing yet.
  SWEEPD_FIELDS(directory, label, token, result, report, ci_url, other_files, is_cancelled);
};

}  // namespace sweepd
