#pragma once

#include "daemon/protocol/message.hpp"
#include "daemon/protocol/operations.hpp"
#include "results/measurement.hpp"

namespace sweepd {

struct AnswersJudgement {
  std::string verdicts;           ///< As the database holds them, and so is the next.
  Text accepted;                  ///< If the run has moved its line's on.
  std::int64_t replaced_run = 0;  ///< As the verdicts have it.
  Strings warnings;
  SWEEPD_FIELDS(verdicts, accepted, replaced_run, warnings);
};

/// It reads the database with the daemon's rights, and then the run's files with their owner's.
struct JudgeAnswers : DatabaseReading {
  static constexpr auto kName = "judge-answers";
  static constexpr Seconds kTimeout{6 * 3600};
  using Reply = AnswersJudgement;
  std::int64_t run = 0;
  SWEEPD_FIELDS_AFTER(DatabaseReading, run);
};

struct ProbeMarks {
  std::vector<std::pair<std::int64_t, Measurement>> marks;  ///< Each with its attempt.
  std::set<std::string> kept;
  SWEEPD_FIELDS(marks, kept);
};

/// For a bisection of answers: makes a figure of each answer that it follows, in each launch that has none
/// yet.
struct MarkProbes : JudgeAnswers {
  static constexpr auto kName = "mark-probes";
  using Reply = ProbeMarks;
};

struct ClearShelves {
  static constexpr auto kName = "clear-shelves";
  static constexpr bool kMayRepeat = true;
  using Reply = Nothing;
  Path shelf;
  std::set<std::string> kept;
  Path outdated;  ///< The accepted answers that the run has replaced.
  SWEEPD_FIELDS(shelf, kept, outdated);
};

}  // namespace sweepd
