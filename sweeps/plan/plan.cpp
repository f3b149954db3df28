#include "sweeps/plan/plan.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "sweeps/plan/group.hpp"

namespace sweepd {
namespace {

// Written out because std::shuffle differs between standard libraries, and a stored seed must not.
Strings shuffled(Strings names, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  for (std::size_t count = names.size(); count > 1; --count)
    std::swap(names[count - 1], names[random() % count]);
  return names;
}

/// A row of a Williams design: over n rounds (2n for odd n), every item takes every position, and
/// follows every other, equally often. Rows come in mirrored pairs, which cancels a steady drift.
template <typename Item>
std::vector<Item> balanced_order(const std::vector<Item>& items, std::size_t round_index) {
  const std::size_t n = items.size();
  std::vector<Item> order;
  for (std::size_t position = 0; position < n; ++position) {
    const std::size_t zigzag = position % 2 == 1 ? (position + 1) / 2 : n - position / 2;
    order.push_back(items[(zigzag + round_index / 2) % n]);
  }
  if (round_index % 2 == 1) std::reverse(order.begin(), order.end());
  return order;
}

/// The same, relabelled so that the first round goes as written.
template <typename Item>
std::vector<Item> balanced_from_written(const std::vector<Item>& items, std::size_t round_index) {
  std::vector<std::size_t> places(items.size());
  std::iota(places.begin(), places.end(), 0);
  std::vector<Item> labelled(items.size());
  std::size_t next = 0;
  for (const std::size_t place : balanced_order(places, 0)) labelled[place] = items[next++];
  return balanced_order(labelled, round_index);
}

/// Cells that share a service stay together. A bisection compares launches of different rounds, to which a
/// changing order would only add noise.
std::vector<std::size_t> cells_in_order(const RunSpec& spec, const JobSpec& job, int round) {
  const bool varies =
      !spec.purpose.traits().compares_across_rounds && (spec.order == Order::kInterleaved || job.service);
  const auto round_index = static_cast<std::size_t>(varies ? round - 1 : 0);
  std::vector<std::size_t> order;
  for (const std::vector<std::size_t>& group : balanced_from_written(groups_of_cells(job), round_index))
    append(order, balanced_from_written(group, round_index));
  return order;
}

void add_round(std::vector<PlannedTask>& tasks, const RunSpec& spec, const std::string& config, int round,
               int block) {
  for (const JobSpec& job : spec.jobs) {
    if (job.best && round > 1) continue;  // A race chooses its later rounds as it goes.
    for (const std::size_t cell : cells_in_order(spec, job, round))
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
    if (job->best) continue;
    const bool is_needed = !tasks.empty() && progress.preparing.contains(job->name);
    const auto cells = open.by_job.find(job->name);
    std::vector<std::size_t> backwards = cells_in_order(spec, *job, round);
    std::reverse(backwards.begin(), backwards.end());
    for (const std::size_t cell : backwards) {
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
    if (config.name != spec.baseline) members.push_back(config.name);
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

Variables cell_variables(const RunSpec& spec, const PlannedTask& task, const Cell& cell) {
  Variables variables{{"SWEEP_CONFIG", spec.config(task.config).name_for_jobs()},
                      {"SWEEP_JOB", task.job},
                      {"SWEEP_ROUND", std::to_string(task.round)}};
  for (const MatrixValue& value : cell.values)
    variables["SWEEP_MATRIX_" + variable_suffix(value.key)] = value.text;
  return variables;
}

std::string cell_title(const RunSpec& spec, const PlannedTask& task, const Cell& cell) {
  const std::string name = cell_name(cell);
  std::string title = task.config + " " + task.job;
  if (!name.empty()) title += "[" + name + "]";
  if (spec.repeat > 1 || spec.is_adaptive() || spec.job(task.job).best ||
      spec.purpose.traits().compares_across_rounds)
    title += formatted(" round {}", task.round);
  return title;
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

std::vector<PlannedTask> plan_race_round(const RunSpec& spec, const JobSpec& job, int round,
                                         const std::map<std::string, std::set<std::size_t>>& cells) {
  Strings configs;
  for (const auto& [config, own] : cells) configs.push_back(config);
  const std::vector<std::size_t> order = cells_in_order(spec, job, round);
  std::vector<PlannedTask> tasks;
  interleave(spec, configs, 1, round, round, [&](const std::string& config, int /*round*/) {
    for (const std::size_t cell : order) {
      if (cells.at(config).contains(cell)) tasks.push_back({config, job.name, cell, round});
    }
  });
  return tasks;
}

bool revisits_configs(const RunSpec& spec) {
  return (spec.repeat > 1 || spec.is_adaptive() || !spec.races().empty()) &&
         spec.order == Order::kInterleaved;
}

std::size_t count_tasks(const RunSpec& spec, const JobSpec& job) {
  const std::size_t configs = spec.configs.size();
  if (!job.best)
    return job.cells.size() * configs * static_cast<std::size_t>(std::max(spec.repeat, spec.repeat_max));
  const std::size_t of_winners = configs * static_cast<std::size_t>(fresh_launches(spec.spreads_rounds()));
  return configs * (job.best->most_launches(job.cells.size()) + of_winners);
}

std::size_t count_tasks(const RunSpec& spec) {
  std::size_t tasks = 0;
  for (const JobSpec& job : spec.jobs) tasks += count_tasks(spec, job);
  return tasks;
}

Variables service_variables(const RunSpec& spec, const PlannedTask& task) {
  return cell_variables(spec, task, spec.job(task.job).served_part(task.cell));
}

Variables task_variables(const RunSpec& spec, const PlannedTask& task) {
  const JobSpec& job = spec.job(task.job);
  const Cell& cell = job.cells.at(task.cell);
  Variables variables = cell_variables(spec, task, cell);
  overlay(variables,
          {{"SHARD_NUMBER", std::to_string(cell.shard)}, {"NUM_TEST_SHARDS", std::to_string(cell.shards)}});
  overlay(variables, spec.purpose.job_variables());
  if (task.load) variables[job.capacity.value().variable()] = load_text(*task.load);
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
  if (task.load) parts.push_back(spec.job(task.job).capacity.value().name_of_load(*task.load));
  std::erase(parts, "");
  return parts;
}

std::string task_title(const RunSpec& spec, const PlannedTask& task) {
  const JobSpec& job = spec.job(task.job);
  const std::string title = cell_title(spec, task, job.cells.at(task.cell));
  return task.load ? title + " at " + job.capacity.value().name_of_load(*task.load) : title;
}

std::string service_title(const RunSpec& spec, const PlannedTask& task) {
  const JobSpec& job = spec.job(task.job);
  if (!job.service) return "";
  return formatted("service of {}{}", cell_title(spec, task, job.served_part(task.cell)),
                   task.block > 1 ? formatted(" block {}", task.block) : "");
}

}  // namespace sweepd
