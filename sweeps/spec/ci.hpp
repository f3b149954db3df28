#pragma once

#include "base/types.hpp"

namespace sweepd {

/// The CI job that a run came from, in the terms of PyTorch's benchmark database.
struct CiInfo {
  std::string provider;  ///< "github", "gitlab" or "buildkite"; empty outside CI.
  std::string repo;
  std::string commit;  ///< Of a pull request, its head.
  std::string branch;  ///< Of a pull request, its bare name; otherwise the full ref.
  std::int64_t run_id = 0;
  std::int64_t attempt = 1;
  std::string job;
  std::int64_t job_id = 0;  ///< 0 if it must be looked up.
  std::string runner;
  std::string url;
  std::int64_t pull_request = 0;
};
SWEEPD_DECLARE_JSON(CiInfo);

/// `event` is the text of GitHub's event file, if any.
CiInfo read_ci_info(const Variables& environment, const std::string& event);
/// "OWNER/NAME", with nothing that means something in a URL.
bool is_repository_name(std::string_view name);

}  // namespace sweepd
