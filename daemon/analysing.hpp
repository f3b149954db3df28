#pragma once

// The daemon's side of comparing and scoring, which workers do on a connection of their own.

#include "daemon/run_context.hpp"
#include "daemon/worker/messages.hpp"

namespace sweepd {

Async<Json> analyse(const Daemon& daemon, Operation operation, AnalysisRequest request);

struct Scored {
  std::string scores;     ///< JSON: one for each config.
  std::string reference;  ///< JSON.
};

/// `user` reads the reference, from `checkout` unless `score` names files.
Async<Scored> compute_scores(const Daemon& daemon, RunId run, ScoreSpec score, Identity user, Path checkout);
/// Stores the score that the sweep asks for. A failure is a warning.
Async<> score_finished_run(const RunContext& context, Path checkout);

/// Queues the next rounds of `repeat: {min, max}`. False if there are none.
Async<bool> plan_more_rounds(const RunContext& context);

}  // namespace sweepd
