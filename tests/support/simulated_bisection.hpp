#pragma once

#include <functional>

#include "sweeps/plan/bisect/line_search.hpp"

namespace sweepd {

struct SimulatedBisection {
  Findings findings;
  std::size_t launches = 0;
  std::size_t builds = 0;
};

/// Runs a search to its end, or for the default budget. `cost` gives nothing for a point that does not build,
/// and NaN for a crash.
inline SimulatedBisection simulate_bisection(
    const std::function<Findings(const Evidence&)>& search,
    const std::function<std::optional<double>(const std::string&)>& cost) {
  Evidence evidence{.tests = 1};
  std::set<std::string> built;
  Findings findings;
  while ((findings = search(evidence)).stage != Stage::kDone && evidence.observations.size() < 400) {
    for (const Probe& probe : findings.next) {
      const auto value = cost(probe.point);
      evidence.observations.push_back(value ? Observation{probe, ProbeOutcome::kRan, {{0, *value}}}
                                            : Observation{probe, ProbeOutcome::kUnbuildable});
      if (value && std::isnan(*value)) evidence.observations.back().costs.clear();
      built.insert(probe.point);
    }
  }
  return {findings, evidence.observations.size(), built.size()};
}

inline Strings numbered_line(std::size_t length) {
  Strings line;
  while (line.size() < length) line.push_back(std::to_string(line.size()));
  return line;
}

}  // namespace sweepd
