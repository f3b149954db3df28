// What takes no part in a comparison, though a user may think that it does.
#pragma once

#include "daemon/analysis/messages.hpp"
#include "daemon/analysis/sides.hpp"
#include "db/store.hpp"

namespace sweepd {

/// Adds what the configs of one run left out.
void add_omissions(ComparisonSummary& summary, const std::map<std::string, ConfigSamples>& configs,
                   RunId run);

/// Some main figures that no row settles: neither side gave them, a config has no partner, or a loss is
/// suspected.
struct Unmeasured : UnjudgedView {
  std::string remedy;  ///< The run's id stands for the braces.
};
std::vector<Unmeasured> unmeasured_figures(const Sides& sides, const std::vector<Series>& series,
                                           const std::vector<Comparison>& rows);

/// A sentence for each name in the jobs' rules that matches nothing in the run. None for a run of a part of a
/// job.
Strings unmatched_rules_of(Store& store, RunId run, const RunSpec& spec);

}  // namespace sweepd
