#pragma once

#include <optional>

#include "daemon/compare/messages.hpp"
#include "db/database.hpp"
#include "db/store.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

/// The spec of a search among the package changes from one config of a finished run to another. Without
/// `tests` and `threshold`, they are taken from `comparison`, of those two configs.
RunSpec package_bisection(Store& store, RunId run, const std::string& base, const std::string& config,
                          const ComparisonView& comparison, Strings tests, std::optional<double> threshold);

}  // namespace sweepd
