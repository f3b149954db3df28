#pragma once

#include "sweeps/spec/answer_rules.hpp"
#include "sweeps/spec/explain_spec.hpp"
#include "sweeps/spec/extraction.hpp"
#include "sweeps/spec/goals.hpp"
#include "sweeps/spec/series_rules.hpp"
#include "sweeps/spec/service.hpp"

namespace sweepd {

struct MatrixValue {
  std::string key;
  std::string text;  ///< As spelt, for variables and folder names.
  std::string json;  ///< With its YAML type.
  /// For a member of a mapping, such as "test.tp": the key of that mapping, which stands for it in names.
  std::string member_of;
};
SWEEPD_DECLARE_JSON(MatrixValue);

/// One combination of a job's matrix, and one shard of it.
struct Cell {
  std::vector<MatrixValue> values;
  int shard = 1;
  int shards = 1;

  /// Null if it has no such key.
  [[nodiscard]] const MatrixValue* find(const std::string& key) const;
};
SWEEPD_DECLARE_JSON(Cell);

/// "suite=models,shard=2"; empty for a job with neither matrix nor shards.
std::string cell_name(const Cell& cell);
/// Cells that differ only in that key have the same one.
std::string cell_name_without(Cell cell, const std::string& key);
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
  SeriesRules rules;
  Variables vars;
  V3Naming v3;
  bool has_test_matrix = false;  ///< From --matrix, whose keys PyTorch's tests know by other names.
  bool is_partial = false;       ///< --cell has left out some of its cells.
  std::optional<ServiceSpec> service;
  std::vector<ExtractRule> extract;
  Strings reject;
  std::optional<int> gpus_per_task;
  std::string gpus_key;  ///< In place of that: the matrix key that gives it.
  Profiler profile = Profiler::kAuto;
  bool harnesses = false;  ///< Whether the known harnesses are made to hand over their figures.
  Strings keep;            ///< Patterns for paths that last from round to round, with no slash at the end.
  std::vector<AnswerRule> answers;
  std::vector<Target> targets;
  std::optional<CapacitySpec> capacity;
  std::optional<RaceSpec> best;

  [[nodiscard]] bool has_goals() const { return !targets.empty() || best; }
  /// Whether each of its cells must meet the targets, which otherwise serve a search.
  [[nodiscard]] bool is_held_to_targets() const { return !targets.empty() && !capacity && !best; }
  /// What its service sees of a cell. Cells that agree in that share one.
  [[nodiscard]] Cell served_part(std::size_t cell) const;
  [[nodiscard]] Strings keys_sharing_service() const;
  /// Its own `gpus_per_task` in that cell.
  [[nodiscard]] std::optional<int> gpus_in(std::size_t cell) const;
};
SWEEPD_DECLARE_JSON(JobSpec);

/// The names of the cells that both have, but with other values in a mapping.
Strings edited_cells(const JobSpec& before, const JobSpec& after);

/// The job's rules for its files, or those for what it prints.
Extraction extraction_of(const JobSpec& job, bool of_files);

}  // namespace sweepd
