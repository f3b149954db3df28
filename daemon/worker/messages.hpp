#pragma once

// What the daemon asks of sweepd-worker, and what it answers.

#include "daemon/run_secrets.hpp"
#include "envmgr/environment.hpp"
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
  kExamine
};
constexpr auto names_of(Operation /*tag*/) {
  return std::array{"read-sweep", "find-passwords", "prepare",    "collect",    "publish",
                    "trim",       "list-cache",     "free-space", "remove",     "backup",
                    "shell",      "tune",           "restore",    "check-gpus", "examine"};
}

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
};
SWEEPD_DECLARE_JSON(CollectRequest);

/// The measurements come first, in parts.
struct CollectReply {
  std::string problem;
  Strings warnings;
  bool environment_damaged = false;
};
SWEEPD_DECLARE_JSON(CollectReply);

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
