#pragma once

// The daemon's answer to `compare`, for people.

#include "base/types.hpp"

namespace sweepd {

/// "2 regressed, 7 unchanged against torch-2.3."
std::string summarise_comparison(const Json& comparison);
/// Without `all`, a long list keeps only the worst of its unchanged and inconclusive rows.
std::string comparison_table(const Json& comparison, bool all);
std::string comparison_markdown(const Json& comparison, bool all);
bool has_regression(const Json& comparison);
/// Says so if --fail-on-regression could not have failed.
void tell_gate_warning(const Json& comparison);
/// A config's name, or "run 6".
std::string shown_baseline(const Json& comparison);
/// A list, from a run's `scores`.
std::string scores_markdown(const Json& by_method);

/// "gemm [batch 8]", with the job and cell before it where `with_job` is set.
std::string shown_benchmark(const Json& row, bool with_job);
/// "+5.2%" for 1.052; "3.1x" for a large ratio.
std::string shown_ratio(const Json& ratio);
bool has_several_jobs(const Json& rows);

}  // namespace sweepd
