#pragma once

// What sweepctl tells GitHub's runner. Outside GitHub Actions it tells nothing.

#include "daemon/run/cli/presenter.hpp"
#include "daemon/run/views.hpp"

namespace sweepd {

/// `run-id`, `state`, `label` and `results`.
void write_step_outputs(const RunSummary& run);
/// The step summary, and an annotation for each failure.
void report_to_github(const RunView& run, const Presentation& shown, bool is_stdout_free);

}  // namespace sweepd
