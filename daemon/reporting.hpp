#pragma once

#include "daemon/run_context.hpp"

namespace sweepd {

/// What a report shows, as JSON text.
Async<std::string> gather_report(Daemon& daemon, RunId run, std::optional<RunId> baseline_run);
/// The same for a run that has only its publishing left. Empty, with a warning, if that fails.
Async<std::string> gather_last_report(const RunContext& context);

}  // namespace sweepd
