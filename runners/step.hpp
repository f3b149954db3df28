#pragma once

// A step is one run of the supervisor: an attempt, a hook, or the building of an environment.
// Its folder holds `lock` (locked while the supervisor lives; a StartRecord), `log` and `exit.json`.

#include "base/identity.hpp"
#include "base/names.hpp"
#include "base/secrets/secrets.hpp"
#include "runners/draws.hpp"
#include "runners/host/placement.hpp"
#include "runners/host/telemetry.hpp"
#include "sweeps/spec/extraction.hpp"
#include "sweeps/spec/image.hpp"

namespace sweepd {

/// Of StepSpec and ExitRecord. After an upgrade, a new daemon reads an old supervisor's record.
constexpr int kStepVersion = 1;

constexpr const char* kStepLockFile = "lock";
constexpr const char* kStepExitFile = "exit.json";
/// Left by a lingering supervisor whose processes ended by themselves. It says how a service did.
constexpr const char* kStepSettledFile = "settled";
/// Left in a service's folder by the first attempt that turns to it.
constexpr const char* kServiceUsedFile = "used";

/// Holds the secrets that an attempt's own hooks exported, until its results are collected.
inline Path exported_secrets_file(const Path& temp_folder) { return temp_folder.string() + ".secrets"; }
/// A program writes its reply here. High, to be out of the way of scripts.
constexpr int kChannelFd = 243;

enum class Role {
  kProgram,  ///< `argv`, with `input` on stdin.
  kSetUp,    ///< A script whose exports reach what follows.
  kJob,      ///< The script that is measured.
  kCleanUp,  ///< A script that runs however the phases before it ended, and that a cancel does not stop.
  kWarmUp,   ///< The job, unmeasured. It is left out if the step's `warm_mark` exists.
  kService,  ///< A script that goes on. Its step lingers from the moment that it is ready.
  kReady,    ///< A script that is tried until it succeeds. An empty one asks the service's port.
  kReset,    ///< A script that is left out unless the step's service has been used before.
};
constexpr auto names_of(Role /*tag*/) {
  return std::array{"program", "set-up", "job", "clean-up", "warm-up", "service", "ready", "reset"};
}

/// The name of a phase that has the role kWarmUp.
constexpr const char* kWarmUpPhase = "warm-up";

struct Phase {
  std::string name;  ///< For reasons: "before_job hook". Empty for the job itself.
  Role role = Role::kJob;
  bool as_submitter = true;
  Strings argv;
  std::string input;
  std::string prelude;  ///< Sourced before the script, in its shell.
  std::string script;
  Path workdir = "/";
  Variables variables;
  Variables fixed_variables;  ///< Neither activation nor a hook can change these.
  Seconds timeout{0};
  std::string overdue;  ///< The reason to give at the timeout.
  Seconds grace{10};
  std::optional<ImageEntry> image;

  [[nodiscard]] bool runs_job() const { return role == Role::kJob || role == Role::kWarmUp; }
  /// Whether it gets the job's CPUs.
  [[nodiscard]] bool is_placed() const { return runs_job() || role == Role::kService; }
};
SWEEPD_DECLARE_JSON(Phase);

/// It holds secrets, so it reaches the supervisor in memory and is never stored.
struct StepSpec {
  int version = kStepVersion;
  Path folder;
  Identity submitter;
  std::vector<Phase> phases;
  Secrets secrets;  ///< Kept out of the log.
  Bytes log_limit = 0;
  Path cgroup_parent;  ///< Empty: contain by subreaper alone.
  /// Report as soon as the phases are done, but keep what they started until told to stop.
  bool linger = false;
  Path exports_file;
  /// The most grace after a cancel.
  std::optional<Seconds> stop_grace;
  // Made empty, with the submitter's rights.
  Path output_folder;
  Path answers_folder;
  Path temp_folder;
  // For the job phase.
  Path caches;     ///< The compile caches.
  Path warm_mark;  ///< Made once the warm-up has succeeded.
  DrawSpec draw;   ///< For a service too.
  Placement placement;
  WatchSpec watch;
  Extraction extraction;
  bool harnesses = false;
  Bytes printed_limit = 0;  ///< So much of its standard output becomes an answer.
  Path service;             ///< The folder of the step that serves it.
  std::optional<int> slot;
};
SWEEPD_DECLARE_JSON(StepSpec);

/// A pid names one process only together with its start time and the boot.
struct ProcessId {
  pid_t pid = 0;
  std::uint64_t start_time = 0;
  std::string name;
};
SWEEPD_DECLARE_JSON(ProcessId);

struct StartRecord {
  ProcessId supervisor;
  std::string boot_id;
  std::uint64_t mark = 0;  ///< Every descendant carries it.
  Path cgroup;
};
SWEEPD_DECLARE_JSON(StartRecord);

enum class Ending { kSucceeded, kFailed, kTimedOut, kStopped };
constexpr auto names_of(Ending /*tag*/) { return std::array{"succeeded", "failed", "timed-out", "stopped"}; }

struct ExitRecord {
  int version = kStepVersion;
  // Of the first phase that did not succeed, or else of the job.
  Ending ending = Ending::kSucceeded;
  std::string reason;
  std::optional<int> exit_code;
  std::optional<int> signal;

  std::optional<Seconds> wall_time;  ///< Absent if the job never started.
  Bytes max_rss = 0;
  std::int64_t started_ns = 0;  ///< By the clock that stamps files.
  double ended_at = 0;
  std::string reply;
  Strings warnings;
  std::vector<ProcessId> survivors;  ///< Of SIGKILL.
  bool has_output = false;
  bool has_answers = false;
  bool has_unsynced_answers = false;  ///< They cannot be trusted after a power cut.
  bool has_temp_files = false;
  bool has_caches = false;
  bool wrote_caches = false;
  bool disk_full = false;
  bool lingering = false;
  Strings disturbances;
  Strings host_notes;  ///< Warnings about the host, which the run gives once however many attempts have them.
  Telemetry telemetry;
  std::string output_problem;  ///< From `extract` and `reject`.
  int port = 0;                ///< Of a service.
  bool was_listening = false;  ///< On that port, when it became ready.
  /// Of a service, and of the attempts that it serves.
  std::optional<Seconds> start_up;
  bool is_service_spent = false;  ///< The next attempt must get a new one.
  GpuCosts gpu_costs;
  std::string gpu_fault;  ///< Of a card, during the step.
  /// By UUID, the cards with an Xid or an ECC error, and which. A look that failed blames none.
  StringMap faulty_cards;
};
SWEEPD_DECLARE_JSON(ExitRecord);

/// What can be seen of a step from outside.
struct StepTraces {
  bool supervisor_alive = false;
  bool started = false;
  bool settled = false;
  bool is_used = false;  ///< Of a service.
  std::optional<ExitRecord> record;
  std::optional<OwnStep> lingering;  ///< What tells its processes, if it keeps some.
};

enum class Recovery { kCollect, kAdopt, kLaunchAgain, kMarkLost };
/// `same_boot`: whether the host has stayed up since the step was committed.
Recovery plan_recovery(const StepTraces& found, bool same_boot);

/// Whether the next attempt is to turn to this service. One that failed before its first use is, so that a
/// task bears the failure and it is not started for ever.
bool is_service_due(const StepTraces& found);

}  // namespace sweepd
