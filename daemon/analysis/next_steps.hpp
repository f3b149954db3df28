// What a user would do well to type after a comparison.
#pragma once

#include "daemon/analysis/messages.hpp"
#include "db/run_store.hpp"
#include "results/alert.hpp"

namespace sweepd {

struct NextStepFacts {
  const ComparisonSummary& summary;  ///< With its gate.
  const CompareRuns& request;
  const RunRow& run;
  const RunSpec& spec;
  const std::vector<Alert>& open_alerts;
  double widest_doubt = 0;    ///< The largest `within` of an inconclusive row.
  bool is_noise_own = false;  ///< Whether each row that is too noisy is known to be so by itself.
};

/// One or two, with the most useful last.
std::vector<NextStep> next_steps(const NextStepFacts& facts);

}  // namespace sweepd
