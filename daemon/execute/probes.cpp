#include "daemon/execute/probes.hpp"

#include "base/format.hpp"
#include "base/json.hpp"
#include "results/goals/load_search.hpp"
#include "results/identity/variant.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

bool has_ended_search(const TaskRow& task) {
  return task.state == TaskState::kSucceeded && task.result.goals.search;
}

/// From the latest run of the sweep that has one: the same config's, or else that of all its configs.
std::optional<double> last_capacity(const RunContext& context, const TaskRow& task) {
  constexpr int kMostRunsBack = 5;
  const std::vector<RunRow> earlier =
      context.store.runs.of_sweep(context.run.sweep_identity(), kMostRunsBack);
  for (auto run = earlier.rbegin(); run != earlier.rend(); ++run) {
    std::vector<double> own;
    std::vector<double> all;
    for (const TaskRow& other : context.store.tasks.of_cell(run->id, task.plan.job, task.cell.name)) {
      if (!has_ended_search(other)) continue;
      all.push_back(other.result.goals.search.value().load);
      if (other.plan.config == task.plan.config) own.push_back(all.back());
    }
    if (!all.empty()) return median_of(own.empty() ? all : own);
  }
  return std::nullopt;
}

std::vector<Measurement> take_measurements(Store& store, StepId attempt) {
  std::vector<Measurement> taken;
  store.measurements.for_each(attempt, [&](const Measurement& one) { taken.push_back(one); });
  store.measurements.clear(attempt);
  return taken;
}

void put_under_load(Measurement& measurement, const std::string& key, double load) {
  measurement.main = false;
  const auto parts = parts_of_variant(measurement.variant);
  const bool has_key = std::ranges::any_of(parts, [&](const auto& part) { return part.first == key; });
  if (!has_key && measurement.metric != kStartUpMetric)
    add_to_variant(measurement.variant, key, load_text(load));
}

}  // namespace

LoadSearch search_for(const RunContext& context, const TaskRow& task, bool is_in_same_place) {
  if (is_in_same_place && task.result.goals.is_search_in(SearchState::kOpen))
    return task.result.goals.search.value();
  KnownCapacities known;
  for (const TaskRow& other : context.store.tasks.of_cell(context.run.id, task.plan.job, task.cell.name)) {
    if (has_ended_search(other))
      known.add(other.result.goals.search.value(), other.plan.config == task.plan.config,
                other.plan.round == task.plan.round);
  }
  if (known.of_all.empty()) known.of_last_run = last_capacity(context, task);
  return begin_load_search(context.spec.job(task.plan.job).capacity.value(), context.spec.seed,
                           task.plan.round, known.guess());
}

void store_probe(Store& store, const JobSpec& job, const LoadSearch& search) {
  const LoadProbe& last = search.probes.back();
  std::vector<Measurement> own = take_measurements(store, last.attempt);
  // One that did not come to its end has no values, and only parts of its results.
  if (last.values.empty())
    std::erase_if(own, [](const Measurement& one) { return one.metric != kStartUpMetric; });
  // All probes on one service have its start-up, which counts once.
  if (search.probes.size() > 1)
    std::erase_if(own, [](const Measurement& one) { return one.metric == kStartUpMetric; });
  for (Measurement& one : own) put_under_load(one, job.capacity.value().key, last.load);

  std::vector<Measurement> all;
  if (search.state == SearchState::kFound) {
    Measurement& capacity =
        all.emplace_back(Measurement{job.name, kCapacityMetric, search.load, "", Better::kHigher});
    capacity.main =
        is_main_by_rules(job.rules.metrics, {job.name, "", job.name, "", kCapacityMetric}).value_or(true);
  }
  if (search.state != SearchState::kOpen) {
    for (const LoadProbe& probe : search.probes) append(all, take_measurements(store, probe.attempt));
  }
  append(all, own);
  store.measurements.add(last.attempt, all);
}

std::string describe_probe(const LoadSearch& search) {
  const LoadProbe& last = search.probes.back();
  std::string outcome = last.is_met() ? "meets the targets" : "misses: " + last.miss;
  switch (search.state) {
    case SearchState::kFound: return formatted("{}; the capacity is {:.4g}", outcome, search.load);
    case SearchState::kLowestMisses: return outcome + "; that is the lowest load";
    case SearchState::kHighestMeets: return outcome + "; that is the highest load";
    default: return outcome;
  }
}

}  // namespace sweepd
