#include "sweeps/plan/plan.hpp"

#include <algorithm>
#include <functional>
#include <random>
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

// Written out because std::shuffle differs between standard libraries, and a stored seed must not.
Strings shuffled(Strings names, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  for (std::size_t count = names.size(); count > 1; --count)
    std::swap(names[count - 1], names[random() % count]);
  return names;
}

/// A row of a Williams design: over n rounds (2n for odd n), every config takes every position, and
/// follows every other, equally often. Rows come in mirrored pairs, which cancels a steady drift.
Strings balanced_order(const Strings& names, std::size_t round_index) {
  const std::size_t n = names.size();
  Strings order;
  for (std::size_t position = 0; position < n; ++position) {
    const std::size_t zigzag = position % 2 == 1 ? (position + 1) / 2 : n - position / 2;
    order.push_back(names[(zigzag + round_index / 2) % n]);
  }
  if (round_index % 2 == 1) std::reverse(order.begin(), order.end());
  return order;
}

void add_round(std::vector<PlannedTask>& tasks, const RunSpec& spec, const std::string& config, int round,
               int block) {
  for (const JobSpec& job : spec.jobs) {
    for (std::size_t cell = 0; cell < job.cells.size(); ++cell)
      tasks.push_back({config, job.name, cell, round, block});
  }
}

/// Groups of at most `size` configs, each with the baseline.
std::vector<Strings> blocks_of(const RunSpec& spec, std::size_t size) {
  std::vector<Strings> blocks{{spec.baseline}};
  for (const Config& config : spec.configs) {
    if (config.name == spec.baseline) continue;
    if (blocks.back().size() >= std::max<std::size_t>(size, 2)) blocks.push_back({spec.baseline});
    blocks.back().push_back(config.name);
  }
  return blocks;
}

/// Calls `add` for each config and round, in the order in which they run.
void interleave(const RunSpec& spec, const Strings& members, int block, int first, int last,
                const std::function<void(const std::string&, int)>& add) {
  const Strings names = shuffled(members, spec.seed + static_cast<std::uint64_t>(block));
  for (int round = first; round <= last; ++round) {
    for (const std::string& config : balanced_order(names, static_cast<std::size_t>(round - 1)))
      add(config, round);
  }
}

std::vector<PlannedTask> open_tasks(const RunSpec& spec, const PlanProgress& progress, const OpenCells& open,
                                    const std::string& config, int round) {
  std::vector<PlannedTask> tasks;
  for (auto job = spec.jobs.rbegin(); job != spec.jobs.rend(); ++job) {
    const bool is_needed = !tasks.empty() && progress.preparing.contains(job->name);
    const auto cells = open.by_job.find(job->name);
    for (std::size_t cell = job->cells.size(); cell-- > 0;) {
      if (is_needed || (cells != open.by_job.end() && cells->second.contains(cell_name(job->cells[cell]))))
        tasks.push_back({config, job->name, cell, round, open.block});
    }
  }
  return {tasks.rbegin(), tasks.rend()};
}

std::vector<PlannedTask> plan_until_next_look(const RunSpec& spec, const PlanProgress& progress) {
  std::map<int, std::pair<Strings, OpenCells>> blocks;  // With what the baseline must run for them.
  for (const Config& config : spec.configs) {
    const auto found = progress.unsettled.find(config.name);
    if (found == progress.unsettled.end()) continue;
    const OpenCells& open = found->second;
    auto& [members, of_baseline] =
        blocks.try_emplace(open.block, Strings{spec.baseline}, OpenCells{open.block}).first->second;
    members.push_back(config.name);
    for (const auto& [job, cells] : open.by_job) of_baseline.by_job[job].insert(cells.begin(), cells.end());
  }
  std::vector<PlannedTask> tasks;
  for (const auto& entry : blocks) {
    interleave(spec, entry.second.first, entry.first, progress.rounds_done + 1, progress.next_look,
               [&](const std::string& config, int round) {
                 const OpenCells& open =
                     config == spec.baseline ? entry.second.second : progress.unsettled.at(config);
                 const std::vector<PlannedTask> more = open_tasks(spec, progress, open, config, round);
                 tasks.insert(tasks.end(), more.begin(), more.end());
               });
  }
  return tasks;
}

}  // namespace

SWEEPD_DEFINE_JSON(OpenCells, block, by_job);

std::vector<PlannedTask> plan_next_batch(const RunSpec& spec, const PlanProgress& progress) {
  std::vector<PlannedTask> tasks;
  if (progress.tasks_planned > 0) return plan_until_next_look(spec, progress);
  if (!revisits_configs(spec)) {
    for (const Config& config : spec.configs) {
      for (int round = 1; round <= spec.repeat; ++round) add_round(tasks, spec, config.name, round, 1);
    }
    return tasks;
  }
  int block = 0;
  for (const Strings& members :
       blocks_of(spec, progress.environments_that_fit.value_or(spec.configs.size()))) {
    interleave(spec, members, ++block, 1, spec.repeat,
               [&](const std::string& config, int round) { add_round(tasks, spec, config, round, block); });
  }
  return tasks;
}

std::vector<PlannedTask> plan_launch(const RunSpec& spec, const std::string& config, int round) {
  std::vector<PlannedTask> tasks;
  add_round(tasks, spec, config, round, 1);
  return tasks;
}

bool revisits_configs(const RunSpec& spec) {
  return (spec.repeat > 1 || spec.is_adaptive()) && spec.order == Order::kInterleaved;
}

std::size_t count_tasks(const RunSpec& spec) {
  std::size_t cells = 0;
  for (const JobSpec& job : spec.jobs) cells += job.cells.size();
  return cells * spec.configs.size() * static_cast<std::size_t>(std::max(spec.repeat, spec.repeat_max));
}

Variables task_variables(const RunSpec& spec, const PlannedTask& task) {
  const JobSpec& job = spec.job(task.job);
  const Cell& cell = job.cells.at(task.cell);
  Variables variables{{"SWEEP_CONFIG", task.config},
                      {"SWEEP_JOB", task.job},
                      {"SWEEP_ROUND", std::to_string(task.round)},
                      {"SHARD_NUMBER", std::to_string(cell.shard)},
                      {"NUM_TEST_SHARDS", std::to_string(cell.shards)}};
  for (const MatrixValue& value : cell.values)
    variables["SWEEP_MATRIX_" + variable_suffix(value.key)] = value.text;
  if (spec.bisect) overlay(variables, test_variables(*spec.bisect));
  if (!job.has_test_matrix) return variables;
  const auto is_on = [&](const char* key) {
    return is_one_of(value_or(variables, "SWEEP_MATRIX_" + variable_suffix(key)), {"", "false", "0"}) ? "0"
                                                                                                      : "1";
  };
  overlay(variables, {{"TEST_CONFIG", value_or(variables, "SWEEP_MATRIX_CONFIG")},
                      {"PYTORCH_TEST_CUDA_MEM_LEAK_CHECK", is_on("mem_leak_check")},
                      {"PYTORCH_TEST_RERUN_DISABLED_TESTS", is_on("rerun_disabled_tests")}});
  return variables;
}

Strings task_path(const RunSpec& spec, const PlannedTask& task) {
  Strings parts{task.config, task.job, cell_name(spec.job(task.job).cells.at(task.cell)),
                std::to_string(task.round)};
  if (task.block > 1 && task.config == spec.baseline) parts.back() += formatted("-block{}", task.block);
  std::erase(parts, "");
  return parts;
}

std::string task_title(const RunSpec& spec, const PlannedTask& task) {
  const std::string cell = cell_name(spec.job(task.job).cells.at(task.cell));
  return formatted(
      "{} {}{}{}", task.config, task.job, cell.empty() ? "" : "[" + cell + "]",
      spec.repeat > 1 || spec.is_adaptive() || spec.bisect ? formatted(" round {}", task.round) : "");
}

}  // namespace sweepd
