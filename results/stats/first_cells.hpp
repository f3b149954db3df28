#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "results/stats/rules.hpp"
#include "results/stats/samples.hpp"

namespace sweepd {

/// The series whose cells share a service, and plainly differ when they are served first, as they do where
/// the service caches their requests. Each has the ratio of a first launch to a later one.
std::map<std::size_t, double> effects_of_going_first(const std::vector<Series>& series,
                                                     const std::vector<const ConfigSamples*>& sides,
                                                     const ComparisonRules& rules);

}  // namespace sweepd
