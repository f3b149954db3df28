#pragma once

#include "daemon/analysis/messages.hpp"
#include "daemon/api/views.hpp"

namespace sweepd {

/// Writes the `config.yaml` and `gh-issue.md` that bisect what regressed from one run to another. `run` is
/// the later one. Returns false, and writes nothing, if nothing did.
bool write_bisection_folder(const Path& folder, const ComparisonView& comparison, const RunOverview& run);

}  // namespace sweepd
