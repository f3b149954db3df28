#pragma once

// What the daemon asks of sweepd-worker, and what it answers.

#include "daemon/run_secrets.hpp"
#include "envmgr/environment.hpp"
#include "results/measurement.hpp"
#include "results/torchbench_score.hpp"
#include "sweeps/sweep_reader.hpp"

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
  kGather
};
constexpr auto names_of(Operation /*tag*/) {
  return std::array{"read-sweep", "find-passwords", "prepare",     "collect", "publish", "trim",
                    "list-cache", "free-space",     "remove",      "backup",  "shell",   "tune",
                    "restore",    "check-gpus",     "examine",     "compare", "look",    "score",
                    "history",    "read-reference", "score-files", "gather"};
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
  Path move_from;  ///< For an import: the folder that becomes `output`.
};
SWEEPD_DECLARE_JSON(CollectRequest);

/// The measurements come first, in parts.
struct CollectReply {
  std::string problem;
  Strings warnings;
  bool environment_damaged = false;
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
  // For a history.
  std::string sweep;
  int limit = 0;
  std::string config;
  std::string benchmark;
};
SWEEPD_DECLARE_JSON(AnalysisRequest);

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
  Path scratch;  ///< Deleted.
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
