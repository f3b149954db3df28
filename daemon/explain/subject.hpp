#pragma once

#include "daemon/analysis/messages.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/protocol/layout.hpp"
#include "db/store.hpp"

// Which of a run's changes to explain.
namespace sweepd {

struct SubjectWish {
  Text config;
  Text benchmark;
  bool only_regressions = false;  ///< And not a row that merely looks slower.
};

/// The worst that fits. Throws an input error if none does.
Async<ExplainSpec> choose_subject(Store& store, const StateLayout& layout, RunRow run, SubjectWish wish);

/// A warning, if the profiled launches show less than half of the change.
Text doubt_about(const ExplainSpec& subject, const ComparisonView& profiled, double ratio_of_profiles);

}  // namespace sweepd
