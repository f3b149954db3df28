#pragma once

#include "sweeps/spec/ci.hpp"
#include "sweeps/spec/sweep_identity.hpp"

namespace sweepd {

/// Where a run's past is kept, if not with the host's own runs.
struct KeptHistory {
  std::string place;  ///< A folder or a bucket. Empty for a run that came in a bundle.
  std::string kind;   ///< Of host. Empty if it is not known.
  std::int64_t ledger = 0;
};
SWEEPD_DECLARE_JSON(KeptHistory);

/// Where a run was asked for, and what the request added to the sweep.
struct Origin {
  CiInfo ci;
  CiHome ci_home;
  bool has_artifacts = false;  ///< `ci` is another CI run, whose artifacts hold the results.
  /// A job of GitLab, Buildkite or Jenkins that tests a proposed change. GitHub's and Buildkite's have a
  /// number in `ci`.
  bool is_change_request = false;
  std::string branch;  ///< The one that a source on this host had checked out.
  /// CUDA_VISIBLE_DEVICES and its like, as the submitter had them. They hold for retries too.
  Variables visible_devices;
  bool is_adjusted = false;    ///< By --only, --job, --cell, --set or --var.
  bool fills_history = false;  ///< By --commits. Nobody is told of what it finds.
  bool fail_on_regression = false;
  bool allow_undecided = false;
  bool wants_explanation = false;  ///< Of its worst regression.
  KeptHistory history;

  /// Notes the CI job, if any, in which the submitter has this environment.
  void take_ci(CiInfo info, const Variables& environment);
  [[nodiscard]] bool is_pull_request() const { return ci.pull_request != 0 || is_change_request; }
};

}  // namespace sweepd
