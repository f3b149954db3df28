#pragma once

#include "daemon/bisect/bisection_text.hpp"
#include "daemon/protocol/layout.hpp"
#include "db/store.hpp"

namespace sweepd {

constexpr const char* kBeforeConfig = "before";
constexpr const char* kAfterConfig = "after";

/// The worst culprit of a change in time that a run has found, with only such changes. In this test if one is
/// named.
std::optional<Blame> culprit_of(Store& store, RunId run, const std::string& test = "");
/// Gives it the time of a call on each side, if the values are times or rates that a harness measured.
void note_times(ExplainSpec& subject, const std::string& unit, double before, double after);
void aim_at_culprit(ExplainSpec& subject, RunId bisection, const Blame& blame);

/// The run that launches both builds in turn under a profiler. Throws if there can be none.
RunSpec profiling_spec(Store& store, const StateLayout& layout, ExplainSpec subject);

}  // namespace sweepd
