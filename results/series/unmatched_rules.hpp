#pragma once

#include <set>

#include "sweeps/spec/series_rules.hpp"

namespace sweepd {

/// The names that a job's results have, with those that were left out.
struct NamesOfJob {
  std::set<std::pair<std::string, std::string>> metrics;  ///< Each with its benchmark, which comes first.
  std::set<std::string> settings;                         ///< Their keys.
};

/// A sentence for each name under `metrics`, `rename` and `settings.vary` that matches none of them.
Strings unmatched_rules(const std::string& job, const SeriesRules& rules, const NamesOfJob& names);

}  // namespace sweepd
