#pragma once

#include <set>

#include <algorithm>
#include "sweeps/spec/compile_caches.hpp"
#include "sweeps/spec/job_spec.hpp"
#include "sweeps/spec/machine.hpp"
#include "sweeps/spec/recipe.hpp"
#include "sweeps/spec/slurm_spec.hpp"

namespace sweepd {

struct Hooks {
  std::string setup;
  std::string before_job;
  std::string after_job;
  std::string teardown;
};
SWEEPD_DECLARE_JSON(Hooks);

enum class Order { kInterleaved, kSequential };
constexpr auto names_of(Order /*tag*/) { return std::array{"interleaved", "sequential"}; }

enum class Publish { kTree, kFlat, kNone };
constexpr auto names_of(Publish /*tag*/) { return std::array{"tree", "flat", "none"}; }

enum class ScoreMethod { kGeomean, kTorchBenchV1, kTorchBenchV2, kPassRate };
constexpr auto names_of(ScoreMethod /*tag*/) {
  return std::array{"geomean", "torchbench-v1", "torchbench-v2", "pass-rate"};
}

struct ScoreSpec {
  ScoreMethod method = ScoreMethod::kGeomean;
  Path reference;
  Path models;
  std::vector<std::pair<std::string, double>> weights;
};
SWEEPD_DECLARE_JSON(ScoreSpec);

struct UploadSpec {
  Strings to;
  Strings when{"succeeded", "failed"};
  bool always = false;
};
SWEEPD_DECLARE_JSON(UploadSpec);

enum class FollowUp { kConfirm, kBisect, kExplain };
constexpr auto names_of(FollowUp /*tag*/) { return std::array{"confirm", "bisect", "explain"}; }

/// What a sweep runs, and on which machines.
struct Workload {
  std::string sweep;
  std::string sweep_file;  ///< The text of sweep.yaml, for the record.
  Recipe recipe;
  std::string team;  ///< A group whose members may look after its runs and alerts.
  Strings pass_env;
  Hooks hooks;
  MachineSpec machine;
  std::optional<SlurmSpec> slurm;  ///< With `executor: slurm`.
  std::vector<JobSpec> jobs;
  Seconds timeout{48 * 3600};

  /// Throws if there is none of that name.
  [[nodiscard]] const JobSpec& job(const std::string& name) const;
  /// Their names. None if there is no job of that name.
  [[nodiscard]] Strings jobs_after(const std::string& name) const;
  [[nodiscard]] bool has_goals() const { return std::ranges::any_of(jobs, &JobSpec::has_goals); }
  /// The names of the jobs that race their cells.
  [[nodiscard]] Strings races() const;
  /// Whether its tasks may run on other hosts than the daemon's.
  [[nodiscard]] bool spans_hosts() const { return slurm.has_value(); }
  [[nodiscard]] int gpus_per_task(const JobSpec& job, std::size_t cell) const {
    return job.gpus_in(cell).value_or(machine.gpus_per_task.value_or(kAllGpus));
  }
  /// The jobs' `gpus_per_task`. Empty for a run that does not divide its cards into slots.
  [[nodiscard]] std::set<int> slot_sizes() const;
  /// How many cards each of its Slurm jobs uses.
  [[nodiscard]] int cards_of_allocation() const;
  /// Whether its rounds may run on different hardware, so that only launches of one round are alike.
  [[nodiscard]] bool spreads_rounds() const { return spans_hosts() || !slot_sizes().empty(); }
};

// The rounds of a run that is to give a verdict, unless the user names some.
constexpr int kLeastRoundsOfGate = 4;
constexpr int kMostRoundsOfGate = 20;

/// The loss that must not pass the gate, unless the user names one.
inline double default_max_loss(double min_effect) { return std::max(0.1, 2 * min_effect); }

/// Which configs a sweep compares, how often it launches each, and in what order.
struct Experiment {
  std::vector<Config> configs;
  std::string baseline;
  int repeat = 1;
  int repeat_max = 0;  ///< If above `repeat`, rounds go on until the verdicts are settled.
  Order order = Order::kInterleaved;
  CacheLife caches = CacheLife::kRun;
  double min_effect = 0.01;
  std::optional<double> max_loss;
  bool keep_going = true;

  /// Throws if there is none of that name.
  [[nodiscard]] const Config& config(const std::string& name) const;
  [[nodiscard]] bool has_one_config() const { return configs.size() == 1; }
  /// Whether what its measured jobs leave in their checkouts and in XDG_CACHE_HOME goes with each round.
  [[nodiscard]] bool redraws_files() const { return caches == CacheLife::kRound && !has_one_config(); }
  [[nodiscard]] bool is_adaptive() const { return repeat_max > repeat; }
};

/// What becomes of a sweep's results.
struct Deliverables {
  Publish publish = Publish::kTree;
  UploadSpec upload;
  std::optional<ScoreSpec> score;
  std::optional<std::set<FollowUp>> follow_up;  ///< Absent unless the sweep says.
  Strings notify;
};

/// What the sweep's files say.
struct SweepSpec : Workload, Experiment, Deliverables {};

}  // namespace sweepd
