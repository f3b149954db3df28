#pragma once

#include "daemon/run_context.hpp"

namespace sweepd {

/// Queues the launches that the search wants next. False, with the result stored, if it wants none.
Async<bool> plan_next_probes(RunContext& context);
/// Concludes a bisection that was cut short, and writes the result into its folder.
Async<> finish_bisection(const RunContext& context);

/// The spec of a search among the package changes from one config of a finished run to another. Without
/// `tests` and `threshold`, they are taken from `comparison`, of those two configs.
RunSpec package_bisection(Store& store, RunId run, const std::string& base, const std::string& config,
                          const Json& comparison, Strings tests, std::optional<double> threshold);

}  // namespace sweepd
