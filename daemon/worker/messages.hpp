#pragma once

// What the daemon asks of sweepd-worker, and what it answers.

#include "daemon/run_secrets.hpp"
#include "envmgr/environment.hpp"
#include "results/measurement.hpp"
#include "results/torchbench_score.hpp"
#include "sweeps/sweep_reader.hpp"
#include "sweeps/upload_sections.hpp"

namespace sweepd {

enum class Operation {
  kReadSweep,
  kFindPasswords,
  kPrepare,
  kCollect,
  kPublish,
  kTrim,
  kListCache,
  kFreeSpace,
  kRemove,
  kBackup,
  kShell,
  kTune,
  kRestore,
  kCheckGpus,
  kExamine,
  kCompare,
  kLook,
  kScore,
  kHistory,
  kReadReference,
  kScoreFiles,
  kBisect,
  kPublishBisection,
  kReport,
  kTally,
  kSubmitBatch,
  kSurveyBatches,
  kGather,
  kDeliver,
  kFetchArtifacts,
  kWriteV3
};
constexpr auto names_of(Operation /*tag*/) {
  return std::array{"read-sweep",
                    "find-passwords",
                    "prepare",
                    "collect",
                    "publish",
                    "trim",
                    "list-cache",
                    "free-space",
                    "remove",
                    "backup",
                    "shell",
                    "tune",
                    "restore",
                    "check-gpus",
                    "examine",
                    "compare",
                    "look",
                    "score",
                    "history",
                    "read-reference",
                    "score-files",
                    "bisect",
                    "publish-bisection",
                    "report",
                    "tally",
                    "submit-batch",
                    "survey-batches",
                    "gather",
                    "deliver",
                    "fetch-artifacts",
                    "write-v3"};
}

/// These need libraries that are slow to load, so sweepd-transfer does them.
constexpr bool is_transfer(Operation operation) { return operation >= Operation::kGather; }

struct ReadSweepRequest {
  SweepRequest sweep;
  Path host_file;
  std::string host_text;
  Variables environment;
  Path cache;
  bool offline = false;  ///< For `check`: ask no remote repository.
};
SWEEPD_DECLARE_JSON(ReadSweepRequest);

struct ReadSweepReply {
  RunSpec spec;
  StringMap passwords;
  Strings warnings;
};
SWEEPD_DECLARE_JSON(ReadSweepReply);

struct CollectRequest {
  Path output;  ///< Empty: read no results.
  Strings patterns;
  Path temp;
  Path cache;
  std::string environment_key;
  std::int64_t since_ns = 0;
  std::vector<MetricRule> metrics;
  bool is_environment_in_use = false;  ///< By other nodes.
  Path move_from;                      ///< For an import: the folder that becomes `output`.
};
SWEEPD_DECLARE_JSON(CollectRequest);

/// The measurements come first, in parts. A part that is null takes back all before it.
struct CollectReply {
  std::string problem;
  Strings warnings;
  bool environment_damaged = false;
  bool environment_has_litter = false;  ///< Added files, which were left as it is in use.
  bool has_settings = false;
  bool has_results = false;  ///< Even if all of them were flagged.
};
SWEEPD_DECLARE_JSON(CollectReply);

/// A batch of them, in a form that is quick to write and to read.
Json pack_measurements(const std::vector<Measurement>& measurements);
std::vector<Measurement> unpack_measurements(const Json& packed);

/// For the operations that read the database.
struct AnalysisRequest {
  Path database;
  std::int64_t run = 0;
  std::optional<std::int64_t> baseline_run;
  std::string baseline;  ///< Empty: the run's own.
  std::optional<double> min_effect;
  ScoreSpec score;
  TorchBenchReference reference;
  bool is_last_look = false;  ///< The run is ending, so a bisection must conclude with what it has.
  std::string overview;       ///< For a report: the run's JSON.
  // For a history.
  SweepIdentity sweep;
  int limit = 0;
  std::string config;
  std::string benchmark;
};
SWEEPD_DECLARE_JSON(AnalysisRequest);

struct BisectionReply {
  std::vector<Probe> next;  ///< None once it has concluded.
  std::string progress;
  std::string result;
  std::string report;
  std::string failure;  ///< Why the run fails.
};
SWEEPD_DECLARE_JSON(BisectionReply);

struct BisectionFiles {
  Path directory;
  std::string label;
  std::string token;
  std::string result;
  std::string report;
  std::string ci_url;
  std::string report_data;
  bool is_cancelled = false;  ///< It may go on, so gh-issue.md gets nothing yet.
};
SWEEPD_DECLARE_JSON(BisectionFiles);

/// It holds credentials, so it is never stored or logged.
struct DeliveryRequest {
  Path state_dir;
  HostAccess host;
  std::int64_t run = 0;
  std::int64_t upload = 0;  ///< 0 for a dry run of one that was never asked for.
  UploadTarget target;
  CiInfo ci;
  double stamp = 0;
  bool is_dry_run = false;
  Variables credentials;
  Variables network;
  // For `github-issue`; empty if there is nothing to report.
  std::string issue_title;
  std::string issue_body;
};
SWEEPD_DECLARE_JSON(DeliveryRequest);

enum class Outcome { kDelivered, kPassingFailure, kRefused, kNeedsCredentials };
constexpr auto names_of(Outcome /*tag*/) {
  return std::array{"delivered", "passing-failure", "refused", "needs-credentials"};
}

/// Each part that has gone comes first, as a name and a value to store.
struct DeliveryReply {
  Outcome outcome = Outcome::kDelivered;
  std::string reason;
  Seconds retry_after{0};
  bool is_in_doubt = false;  ///< The receiver may have taken what it did not acknowledge.
  Strings planned;           ///< In a dry run.
};
SWEEPD_DECLARE_JSON(DeliveryReply);

struct ArtifactRequest {
  CiInfo ci;  ///< The repository, run and attempt.
  Variables credentials;
  Variables network;
  Path into;
};
SWEEPD_DECLARE_JSON(ArtifactRequest);

struct ArtifactReply {
  CiInfo ci;
  std::vector<Path> reports;  ///< The archives that hold dynamo's statistics.
  Strings warnings;
};
SWEEPD_DECLARE_JSON(ArtifactReply);

/// `sweepctl score` with upstream's flags, which needs no daemon.
struct ScoreFilesRequest {
  std::string version = "v1";
  std::string file;
  std::string folder;
  bool relative = false;
  bool norm_only = false;
  std::string output;
  Path reference;
  Path models;
  // For a pass rate.
  std::string report;
  StringMap labels;
  bool json = false;
};
SWEEPD_DECLARE_JSON(ScoreFilesRequest);

struct PublishedTask {
  Path output;
  Strings parts;  ///< Config, job, cell if any, round.
  Strings patterns;
};
SWEEPD_DECLARE_JSON(PublishedTask);

struct PublishRequest {
  Recipe recipe;
  Publish style = Publish::kTree;
  std::string label;
  std::string token;  ///< Tells this publication from any other, so that one cut short is not made twice.
  std::vector<PublishedTask> tasks;
  std::vector<std::pair<Config, Lock>> locks;
  Path scratch;        ///< Deleted.
  std::string report;  ///< Its data.
};
SWEEPD_DECLARE_JSON(PublishRequest);

struct TrimRequest {
  Bytes limit = 0;
  Bytes min_free = 0;
  Strings keep;
  Path cache;
};
SWEEPD_DECLARE_JSON(TrimRequest);

struct ShellRequest {
  EnvRequest environment;
  Strings pass_env;
  Strings command;
};
SWEEPD_DECLARE_JSON(ShellRequest);

}  // namespace sweepd
