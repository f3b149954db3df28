#pragma once

// What the daemon asks of its workers during a run.

#include <optional>

#include "daemon/protocol/message.hpp"
#include "envmgr/environment.hpp"
#include "results/left_out.hpp"
#include "results/measurement.hpp"
#include "runners/draws.hpp"
#include "runners/gpu/backend.hpp"
#include "runners/gpu/gpu_choice.hpp"
#include "runners/host/tuner.hpp"
#include "sweeps/read/sweep_reader.hpp"
#include "sweeps/spec/answer_rules.hpp"
#include "sweeps/spec/machine.hpp"
#include "sweeps/spec/recipe.hpp"
#include "sweeps/spec/series_rules.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

/// A sweep on its way into the queue.
struct Submission {
  RunSpec spec;
  StringMap passwords;
  Strings warnings;
  Text executor;    ///< Its name, unless the tasks run on this host.
  Variables shell;  ///< As RunSecrets has it.
  SWEEPD_FIELDS(spec, passwords, warnings, shell);
};

/// Reads a sweep, pins its commits, checks for its tools and masks its passwords.
struct ReadSweep {
  static constexpr auto kName = "read-sweep";
  static constexpr bool kMayRepeat = true;
  static constexpr Seconds kTimeout{300};
  using Reply = Submission;
  SweepRequest sweep;
  Path host_file;
  std::string host_text;
  Variables environment;
  Path cache;
  bool offline = false;  ///< For `check`: ask no remote repository.
  SWEEPD_FIELDS(sweep, host_file, host_text, environment, cache, offline);
};

/// Those that the sweep's files hold now, for a run whose own are gone.
struct FindPasswords {
  static constexpr auto kName = "find-passwords";
  static constexpr bool kMayRepeat = true;
  static constexpr Seconds kTimeout{300};
  using Reply = StringMap;
  Recipe recipe;
  std::vector<Config> configs;
  std::string host_text;
  SWEEPD_FIELDS(recipe, configs, host_text);
};

/// A supervisor starts this one, already as the submitter.
struct PrepareEnvironment : EnvRequest {
  static constexpr auto kName = "prepare";
};

struct CollectReply {
  std::string problem;
  std::string cause;  ///< Of the last file that was broken, without its name.
  Strings warnings;
  std::vector<LeftOut> left_out;
  bool environment_damaged = false;
  bool has_lasting_draw = false;        ///< Files that should go with their round, but cannot.
  bool environment_has_litter = false;  ///< Added files, which were left as it is in use.
  bool has_settings = false;
  bool has_results = false;       ///< Even if all of them were flagged.
  bool is_output_masked = false;  ///< Only then may its files be published or uploaded.
  bool has_only_scores = false;   ///< Among those results.
  std::string answers;            ///< As the database holds them.
  std::string answers_hash;       ///< Empty if there are none.
  SWEEPD_FIELDS(has_only_scores, answers, answers_hash, has_lasting_draw, problem, cause, warnings, left_out,
                environment_damaged, environment_has_litter, has_settings, has_results, is_output_masked);
};

/// Where an attempt's answers are, and where they go.
struct AnswerPlaces {
  Path folder;  ///< It is removed. Empty if there is none.
  Path shelf;   ///< Empty: keep no answers.
  std::vector<AnswerRule> rules;
  SWEEPD_FIELDS(folder, shelf, rules);
};

/// After an attempt: masks its files, sends its measurements, shelves its answers, clears its temporary files
/// and checks its environment.
struct CollectRequest {
  static constexpr auto kName = "collect";
  static constexpr Seconds kTimeout{3600};
  /// From pack_measurements(). One that is null takes back all before it.
  using Part = Json;
  using Reply = CollectReply;
  Path output;  ///< Empty: read no results.
  Strings patterns;
  Path temp;
  Path cache;
  std::string environment_key;
  std::int64_t since_ns = 0;
  SeriesRules rules;
  bool is_environment_in_use = false;  ///< By other tasks.
  Path move_from;                      ///< A folder that first becomes `output`.
  Path spent_caches;                   ///< The compile caches of a round that is over.
  Extraction extraction;               ///< The rules for files.
  Secrets secrets;
  bool only_masks = false;  ///< For the output of an attempt that was lost.
  std::optional<DrawSpec> draw;
  bool harnesses = false;  ///< As the job has it.
  AnswerPlaces answers;
  bool has_measured = false;  ///< The task's results have been read before.
  SWEEPD_FIELDS(has_measured, answers, draw, harnesses, secrets, only_masks, output, patterns, temp, cache,
                environment_key, since_ns, rules, is_environment_in_use, move_from, spent_caches, extraction);
};

/// For the worker that collects, which lacks the library. See unpack_npz().
struct UnpackNpz {
  static constexpr auto kName = "unpack-npz";
  using Reply = std::optional<Strings>;
  Path zip;
  Path folder;
  Bytes limit = 0;
  SWEEPD_FIELDS(zip, folder, limit);
};

/// A batch of them, in a form that is quick to write and to read.
Json pack_measurements(const std::vector<Measurement>& measurements);
std::vector<Measurement> unpack_measurements(const Json& packed);

struct PublishedTask {
  Path output;
  Strings parts;  ///< Config, job, cell if any, round.
  Strings patterns;
  SWEEPD_FIELDS(output, parts, patterns);
};

struct PublishedLaunch {
  std::string start;  ///< Of the paths of its files.
  std::string config;
  std::string job;
  Cell cell;  ///< A probe of a capacity has its load in it.
  int round = 1;
  SWEEPD_FIELDS(start, config, job, cell, round);
};

/// For `import`. Users keep these, so add keys and rename none.
struct PublishedLayout {
  std::string baseline;
  std::vector<PublishedLaunch> launches;
  std::map<std::string, SeriesRules> rules;  ///< By job, as are the next.
  std::map<std::string, Strings> results;
  SWEEPD_FIELDS(baseline, launches, rules, results);
};

/// Its first line tells whose publication a folder holds. A second has the PublishedLayout.
constexpr const char* kTokenFile = ".sweepd-run";

struct PublishRequest {
  static constexpr auto kName = "publish";
  static constexpr bool kMayRepeat = true;
  using Reply = std::string;  ///< The folder, or nothing for `publish: none`.
  Recipe recipe;
  Publish style = Publish::kTree;
  std::string label;
  std::string token;  ///< Tells this publication from any other, so that one cut short is not made twice.
  std::vector<PublishedTask> tasks;
  std::vector<std::pair<Config, Lock>> locks;
  Path scratch;  ///< Deleted.
  StringMap files;
  Bytes reserve = 0;       ///< To leave free.
  Path home;               ///< Of `results/`.
  Path outputs;            ///< Of all its tasks.
  PublishedLayout layout;  ///< With a launch for each task, whose `start` is left to the worker.
  SWEEPD_FIELDS(layout, recipe, style, label, token, tasks, locks, scratch, files, reserve, home, outputs);
};

struct MeasureDisk {
  static constexpr auto kName = "free-space";
  static constexpr bool kMayRepeat = true;
  static constexpr Seconds kTimeout{30};
  using Reply = std::optional<Bytes>;
  Path folder;
  SWEEPD_FIELDS(folder);
};

struct TuneHost : TuneRequest {
  static constexpr auto kName = "tune";
  using Reply = Tuning;
};

struct RehearseSlots : TuneRequest {
  static constexpr auto kName = "rehearse-slots";
  using Reply = Strings;
};

struct RestoreHost {
  static constexpr auto kName = "restore";
  static constexpr bool kMayRepeat = true;
  using Reply = Nothing;
  HostAccess host;
  Path journal;
  SWEEPD_FIELDS(host, journal);
};

/// Gives the folders that a job needs in its LD_LIBRARY_PATH, out of two such paths.
struct FindDriver {
  static constexpr auto kName = "find-driver";
  static constexpr bool kMayRepeat = true;
  static constexpr Seconds kTimeout{30};
  using Reply = Strings;
  std::string submitters_path;
  std::string daemons_path;
  SWEEPD_FIELDS(submitters_path, daemons_path);
};

struct CheckGpus {
  static constexpr auto kName = "check-gpus";
  using Reply = std::optional<GpuObstacle>;
  HostAccess host;
  GpuChoice gpus;
  SWEEPD_FIELDS(host, gpus);
};

}  // namespace sweepd
