#pragma once

#include "daemon/api/messages.hpp"
#include "daemon/api/worker_messages.hpp"

namespace sweepd {

struct BackfillView {
  struct Entry {
    std::int64_t id = 0;  ///< Of its run.
    std::string commit;
    RunState state = RunState::kQueued;
    SWEEPD_FIELDS(id, commit, state);
  };
  std::vector<Entry> runs;     ///< The oldest commit first.
  std::vector<Entry> skipped;  ///< The sweep had these already.
  std::string line;
  std::string folder;  ///< Of the sweep.
  std::int64_t ledger = 0;
  SWEEPD_FIELDS(runs, skipped, line, folder, ledger);
};

struct FillHistory : SubmitSweep {
  static constexpr auto kName = "fill-history";
  using Reply = BackfillView;
  std::string commits;
  std::optional<std::int64_t> steps;
  SWEEPD_FIELDS_AFTER(SubmitSweep, commits, steps);
};

struct SweepWithCommits {
  Submission submission;
  Strings commits;  ///< The first parents of the range, oldest first.
  SWEEPD_FIELDS(submission, commits);
};

struct ReadSweepWithCommits : ReadSweep {
  static constexpr auto kName = "read-sweep-with-commits";
  using Reply = SweepWithCommits;
  std::string start;
  std::string end;
  SWEEPD_FIELDS_AFTER(ReadSweep, start, end);
};

}  // namespace sweepd
