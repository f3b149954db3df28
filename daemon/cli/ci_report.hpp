#pragma once

// What sweepctl tells GitHub's runner. Outside GitHub Actions it tells nothing.

#include "base/types.hpp"

namespace sweepd {

/// Appends to one of the runner's files, named by its variable.
void append_to_step_file(const char* variable, const std::string& text);
/// `run-id`, `state`, `label` and `results`.
void write_step_outputs(const Json& run);
/// TorchBench's variable for later steps, if the bisection found something.
void signal_bisection(const Json& result);
/// The step summary, and an annotation for each failure. `comparison` may be null.
void report_to_github(const Json& run, const Json& comparison, bool is_stdout_free);

}  // namespace sweepd
