#pragma once

#include <set>
#include "sweeps/spec/bisect_spec.hpp"
#include "sweeps/spec/ci.hpp"
#include "sweeps/spec/compile_caches.hpp"
#include "sweeps/spec/explain_spec.hpp"
#include "sweeps/spec/extraction.hpp"
#include "sweeps/spec/machine.hpp"
#include "sweeps/spec/metric_rule.hpp"
#include "sweeps/spec/recipe.hpp"
#include "sweeps/spec/service.hpp"
#include "sweeps/spec/slurm_spec.hpp"
#include "sweeps/spec/sweep_identity.hpp"

namespace sweepd {

struct Hooks {
  std::string setup;
  std::string before_job;
  std::string after_job;
  std::string teardown;
};
SWEEPD_DECLARE_JSON(Hooks);

struct MatrixValue {
  std::string key;
  std::string text;  ///< As spelt, for variables and folder names.
  std::string json;  ///< With its YAML type.
};
SWEEPD_DECLARE_JSON(MatrixValue);

/// One combination of a job's matrix, and one shard of it.
struct Cell {
  std::vector<MatrixValue> values;
  int shard = 1;
  int shards = 1;
};
SWEEPD_DECLARE_JSON(Cell);

/// "suite=models,shard=2"; empty for a job with neither matrix nor shards.
std::string cell_name(const Cell& cell);
/// The matrix as a JSON object.
Json matrix_json(const Cell& cell);

/// A job's `v3:`. Values may hold `$NAME` of the task's variables.
struct V3Naming {
  StringMap names;
  StringMap extra_info;
};
SWEEPD_DECLARE_JSON(V3Naming);

struct JobSpec {
  std::string name;
  std::string run;
  std::optional<Seconds> timeout;
  Seconds grace{10};
  int retries = 0;
  int warmup = 0;  ///< Unmeasured launches, after each emptying of the caches.
  std::vector<Cell> cells;
  Strings results;
  std::vector<MetricRule> metrics;
  V3Naming v3;
  bool has_test_matrix = false;  ///< From --matrix, whose keys PyTorch's tests know by other names.
  std::optional<ServiceSpec> service;
  std::vector<ExtractRule> extract;
  Strings reject;
  std::optional<int> gpus_per_task;
  Profiler profile = Profiler::kAuto;

  /// What its service sees of a cell. Cells that agree in that share one.
  [[nodiscard]] Cell served_part(std::size_t cell) const;
  [[nodiscard]] Strings keys_sharing_service() const;
  /// The cells that share a service with this one, and itself, as they were written.
  [[nodiscard]] std::vector<std::size_t> cells_served_with(std::size_t cell) const;
};
SWEEPD_DECLARE_JSON(JobSpec);

/// The job's rules for its files, or those for what it prints.
Extraction extraction_of(const JobSpec& job, bool of_files);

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
};
SWEEPD_DECLARE_JSON(UploadSpec);

enum class FollowUp { kConfirm, kBisect, kExplain };
constexpr auto names_of(FollowUp /*tag*/) { return std::array{"confirm", "bisect", "explain"}; }

/// Everything that a run needs from its sweep, fixed at submission. It holds no secret.
struct RunSpec {  // NOLINT(clang-analyzer-optin.performance.Padding): ordered for reading.
  std::string sweep;
  std::string sweep_file;  ///< The text of sweep.yaml, for the record.
  Recipe recipe;
  std::vector<Config> configs;
  Strings pass_env;
  Hooks hooks;
  MachineSpec machine;
  std::optional<SlurmSpec> slurm;  ///< With `executor: slurm`.
  std::vector<JobSpec> jobs;
  int repeat = 1;
  int repeat_max = 0;  ///< If above `repeat`, rounds go on until the verdicts are settled.
  CacheLife caches = CacheLife::kRun;
  std::set<int> fresh_rounds;  ///< They have caches of their own, whatever `caches` says.
  double min_effect = 0.01;
  bool fail_on_regression = false;
  std::optional<ScoreSpec> score;
  bool is_imported = false;
  bool has_artifacts = false;  ///< It was imported from another CI run, whose `ci` it has.
  UploadSpec upload;
  std::optional<BisectSpec> bisect;
  CiInfo ci;
  CiHome ci_home;
  /// CUDA_VISIBLE_DEVICES and its like, as the submitter had them. They hold for retries too.
  Variables visible_devices;
  Order order = Order::kInterleaved;
  bool keep_going = true;
  Seconds timeout{48 * 3600};
  std::string baseline;
  Publish publish = Publish::kTree;
  std::uint64_t seed = 0;
  bool is_on_state_disk = true;  ///< If not, its disk needs a check of its own.
  Path own_home;                 ///< For a run that must not write into its sweep.
  bool is_ab = false;            ///< `sweepctl ab` made it.
  bool is_adjusted = false;      ///< By --only, --set or --var.
  std::string branch;            ///< That a source on this host had checked out.
  std::set<FollowUp> follow_up;
  bool wants_explanation = false;  ///< Of its worst regression.
  // Of a follow-up.
  std::int64_t alert = 0;
  std::optional<ExplainSpec> explain;
  std::map<std::string, Recipe> own_recipes;  ///< For the configs that another run had built.
  std::set<std::string> focus;                ///< The only series that count, by focus_key().

  [[nodiscard]] bool is_follow_up() const { return alert != 0 || explain; }
  /// The branch whose level it is judged against, and may move. Empty for the main one.
  [[nodiscard]] std::optional<std::string> line() const;
  [[nodiscard]] const Recipe& recipe_of(const std::string& config) const {
    return own_recipes.contains(config) ? own_recipes.at(config) : recipe;
  }

  /// Where `results/` and `bisections/` go.
  [[nodiscard]] const Path& home() const { return own_home.empty() ? recipe.sweep_dir : own_home; }
  [[nodiscard]] bool is_adaptive() const { return repeat_max > repeat; }
  [[nodiscard]] bool has_fresh_caches(int round) const {
    return caches == CacheLife::kRound || fresh_rounds.contains(round);
  }
  /// Whether its tasks may run on other hosts than the daemon's.
  [[nodiscard]] bool spans_hosts() const { return slurm.has_value(); }
  [[nodiscard]] int gpus_per_task(const JobSpec& job) const {
    return job.gpus_per_task.value_or(machine.gpus_per_task.value_or(kAllGpus));
  }
  /// The jobs' `gpus_per_task`. Empty for a run that does not divide its cards into slots.
  [[nodiscard]] std::set<int> slot_sizes() const;
  /// On Slurm.
  [[nodiscard]] int cards_of_allocation() const {
    return machine.gpus.empty() || machine.gpus.front() == "all"
               ? std::max(slurm.value().gpus, static_cast<int>(machine.gpus.size()))
               : static_cast<int>(machine.gpus.size());
  }
  /// Whether its rounds may run on different hardware, so that only launches of one round are alike.
  [[nodiscard]] bool spreads_rounds() const { return spans_hosts() || !slot_sizes().empty(); }
  [[nodiscard]] const Config& config(const std::string& name) const;
  [[nodiscard]] const JobSpec& job(const std::string& name) const;
};
SWEEPD_DECLARE_JSON(RunSpec);

/// The reason of a task that the run's own timeout ended, or kept from starting.
std::string overdue_reason(const RunSpec& spec);

}  // namespace sweepd
