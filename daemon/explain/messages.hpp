#pragma once

#include "daemon/api/messages.hpp"
#include "daemon/protocol/operations.hpp"
#include "results/profiles/explanation.hpp"

namespace sweepd {

struct ExplainRun : NewRunRequest {
  static constexpr auto kName = "explain";
  using Reply = RunView;
  RunName run;
  Text config;
  Text benchmark;
  SWEEPD_FIELDS_AFTER(NewRunRequest, run, config, benchmark);
};

/// In the request for a run.
struct ExplainWish {
  bool explain = false;
  SWEEPD_FIELDS(explain);
};

/// What a run of profiled launches has found.
struct ProfiledAnswer {
  std::optional<Explanation> explanation;
  std::optional<bool> reproduced;  ///< Whether the profiled launches show the change.
  SWEEPD_FIELDS(explanation, reproduced);
};

struct ExplanationView : ProfiledAnswer {
  std::int64_t run = 0;
  RunState state = RunState::kQueued;
  Text reason;
  std::int64_t of_run = 0;
  std::string config;
  std::string job;
  std::string cell;
  std::string benchmark;
  std::string variant;
  std::string metric;
  SWEEPD_FIELDS_AFTER(ProfiledAnswer, run, state, reason, of_run, config, job, cell, benchmark, variant,
                      metric);
};

/// The benchmark and the answer, or why there is none.
std::string explanation_sentence(const ExplanationView& view);

/// In the view of a run: those of its changes, or the one that it records.
struct ExplanationsSection {
  std::vector<ExplanationView> explanations;
  SWEEPD_FIELDS(explanations);
};

struct ExplainFiles {
  static constexpr auto kName = "explain-files";
  using Reply = Explanation;
  Strings before;
  Strings after;
  SWEEPD_FIELDS(before, after);
};

/// Compares the profiles in the output folders of some launches.
struct ExplainOutputs {
  static constexpr auto kName = "explain-outputs";
  static constexpr auto kProgram = kTransferProgram;
  static constexpr bool kMayRepeat = true;
  using Reply = Explanation;
  std::vector<Path> before;
  std::vector<Path> after;
  std::vector<Path> failed;  ///< The recorder may have said why in these.
  std::optional<Focus> focus;
  SWEEPD_FIELDS(before, after, failed, focus);
};

}  // namespace sweepd
