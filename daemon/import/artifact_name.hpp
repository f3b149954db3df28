#pragma once

// The names that PyTorch's CI gives its artifacts.

#include <optional>

#include "base/types.hpp"

namespace sweepd {

bool is_wanted_artifact(std::string_view name);
/// The N of "-runattemptN", if the name has one.
std::optional<std::int64_t> attempt_of_artifact(std::string_view name);
std::string without_attempt(std::string name);

/// From test-reports-test-<config>-<shard>-<shards>-<runner>_<job id>.zip
struct ReportName {
  std::string test_name;
  std::string runner;
  std::int64_t job_id = 0;
};
std::optional<ReportName> parse_report_name(const std::string& name);

}  // namespace sweepd
