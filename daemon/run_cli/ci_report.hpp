#pragma once

// What sweepctl tells GitHub's runner. Outside GitHub Actions it tells nothing.

#include "daemon/api/views.hpp"
#include "daemon/run_cli/presenter.hpp"

namespace sweepd {

/// `run-id`, `state`, `label` and `results`.
void write_step_outputs(const RunSummary& run);
/// The step summary, and an annotation for each failure.
void report_to_github(const RunView& run, const Presentation& shown, bool is_stdout_free);

}  // namespace sweepd
