#pragma once

#include <optional>

#include "daemon/api/messages.hpp"
#include "daemon/api/views.hpp"
#include "daemon/api/worker_messages.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/operations.hpp"
#include "sweeps/spec/ci.hpp"

namespace sweepd {

/// It also has the fields of a SweepName.
struct ImportFiles : NewRunRequest {
  static constexpr auto kName = "import";
  using Reply = RunView;
  Strings paths;
  std::optional<std::int64_t> github_run;
  std::optional<std::int64_t> attempt;
  Text repo;
  Text artifacts_url;
  Text config;
  Text job;
  Text unit;
  Text better;
  SWEEPD_FIELDS_AFTER(NewRunRequest, paths, github_run, attempt, repo, artifacts_url, config, job, unit,
                      better);
};

/// One file or, in a published folder, all that one launch left.
struct GatheredLaunch {
  std::string origin;
  std::optional<PublishedLaunch> published;
  SWEEPD_FIELDS(origin, published);
};

struct GatheredFiles {
  std::vector<GatheredLaunch> launches;
  PublishedLayout layout;  ///< Of the first published folder, without its launches.
  Text ambiguous;          ///< A published folder that does not say whose its files are.
  SWEEPD_FIELDS(launches, layout, ambiguous);
};

struct GatherFiles {
  static constexpr auto kName = "gather";
  static constexpr auto kProgram = kTransferProgram;
  using Reply = GatheredFiles;
  std::vector<Path> paths;
  Path into;
  bool only_tables = false;
  SWEEPD_FIELDS(paths, into, only_tables);
};

struct ArtifactReply {
  CiInfo ci;
  std::vector<Path> reports;  ///< The archives that hold dynamo's statistics.
  Strings warnings;
  SWEEPD_FIELDS(ci, reports, warnings);
};

struct ArtifactRequest {
  static constexpr auto kName = "fetch-artifacts";
  static constexpr auto kProgram = kTransferProgram;
  using Reply = ArtifactReply;
  CiInfo ci;  ///< The repository, run and attempt.
  Variables credentials;
  Variables network;
  Path into;
  std::string bucket_url;
  SWEEPD_FIELDS(ci, credentials, network, into, bucket_url);
};

}  // namespace sweepd
