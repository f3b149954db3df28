#include <cmath>
#include <numeric>

#include "base/text.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/slots/feature.hpp"
#include "daemon/slots/messages.hpp"
#include "db/store.hpp"
#include "results/stats/crowding.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

/// A job, a cell, a block and a round.
using GroupName = std::tuple<std::string, std::string, int, int>;

/// How far each value of a group lies from the median of its series, signed so that more is worse.
std::map<GroupName, std::vector<double>> costs_of_groups(Store& store, RunId run) {
  SampleReader reader = store.read_samples({run});
  std::map<GroupName, std::vector<double>> costs;
  for (const auto& [config, samples] : reader.load(run)) {
    for (std::size_t at = 0; at < samples.launches.size(); ++at) {
      const Series& series = reader.series()[at];
      std::vector<double> values;
      for (const Launch& launch : samples.launches[at]) values.push_back(launch.value);
      if (values.empty() || series.better == Better::kUnknown ||
          *std::min_element(values.begin(), values.end()) <= 0)
        continue;
      const double usual = median_of(values);
      for (const Launch& launch : samples.launches[at])
        costs[{series.job, series.cell, launch.block, launch.round}].push_back(
            (series.better == Better::kLower ? 1 : -1) * std::log(launch.value / usual));
    }
  }
  return costs;
}

Strings warnings_of_crowding(const FindCrowding& request) {
  Store store(request.database, ReadOnly());
  std::map<GroupName, std::vector<double>> busy;
  for (const TaskRow& task : store.tasks.list(request.run)) {
    if (task.result.busy_slots && task.state == TaskState::kSucceeded)
      busy[{task.plan.job, task.cell.name, task.plan.block, task.plan.round}].push_back(
          *task.result.busy_slots);
  }
  const auto mean = [](const std::vector<double>& all) {
    return std::accumulate(all.begin(), all.end(), 0.0) / static_cast<double>(all.size());
  };
  std::map<std::string, std::map<std::string, std::vector<Crowd>>> by_job;
  for (const auto& [name, costs] : costs_of_groups(store, request.run)) {
    if (busy.contains(name))
      by_job[std::get<0>(name)][std::get<1>(name)].push_back({mean(busy.at(name)), mean(costs)});
  }
  Strings warnings;
  const double least = std::log1p(store.runs.spec(request.run).min_effect);
  for (const auto& [job, by_cell] : by_job) {
    std::vector<std::vector<Crowd>> cells;
    for (const auto& [cell, rounds] : by_cell) cells.push_back(rounds);
    if (const auto found = find_crowding(cells, least))
      warnings.push_back(
          formatted("the slots slow each other: {} is about {:.0f}% worse with {:.1f} of them busy than with "
                    "{:.1f}; to measure it alone, give it 'gpus_per_task: all'",
                    job, 100 * std::expm1(found->loss), found->most, found->fewest));
  }
  return warnings;
}

}  // namespace

void add_slot_operations(Operations& operations) { operations.add(warnings_of_crowding); }

}  // namespace sweepd
