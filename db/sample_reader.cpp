#include "db/sample_reader.hpp"

#include "base/text.hpp"
#include "results/measurement.hpp"

namespace sweepd {

bool has_concluded(const TaskRow& task) {
  const TaskState state = task.state;
  return task.result.disturbances.empty() &&
         (state == TaskState::kSucceeded || state == TaskState::kFailed || state == TaskState::kTimedOut ||
          state == TaskState::kBadOutput || state == TaskState::kEnvFailed);
}

std::size_t SampleReader::KeyHash::operator()(const Key& key) const {
  const auto [place, series, variant] = key;
  return (place * 1000003 + static_cast<std::size_t>(variant)) * 1000003 + static_cast<std::size_t>(series);
}

std::size_t SampleReader::index_of(const TaskRow& task, const Key& key) {
  const auto [entry, is_new] = indexes_.try_emplace(key, series_.size());
  if (!is_new) return entry->second;
  db_.for_each(
      "SELECT benchmark, ifnull((SELECT name FROM variants WHERE id = ?2), ''), metric, unit, better FROM "
      "series WHERE id = ?1",
      {std::get<1>(key), std::get<2>(key)}, [&](Row& row) {
        series_.push_back({task.plan.job, task.cell.name, task.cell.matrix, row.text(), row.text(),
                           row.text(), row.text(), row.named<Better>(), std::get<0>(key)});
      });
  return entry->second;
}

void SampleReader::load_launch(const TaskRow& task, std::size_t place, const Strings& metrics,
                               ConfigSamples& samples) {
  std::vector<std::pair<std::size_t, double>> values;
  db_.for_each(
      "SELECT series_id, ifnull(variant_id, 0), value FROM measurements WHERE attempt_id = ? AND is_main >= "
      "?",
      {task.attempt, metrics.empty()}, [&](Row& row) {
        const std::size_t index = index_of(task, Key{place, row.integer(), row.integer()});
        const std::string& metric = series_[index].metric;
        if ((metrics.empty() || is_listed(metrics, metric)) &&
            (task.state == TaskState::kSucceeded || is_pass_rate_metric(metric)))
          values.emplace_back(index, row.real());
      });
  std::sort(values.begin(), values.end());
  samples.launches.resize(series_.size());
  for (std::size_t first = 0, end = 0; first < values.size(); first = end) {
    while (end < values.size() && values[end].first == values[first].first) ++end;
    const double median = values[(first + end - 1) / 2].second / 2 + values[(first + end) / 2].second / 2;
    samples.launches[values[first].first].push_back({task.plan.block, task.plan.round, median});
  }
}

std::map<std::string, ConfigSamples> SampleReader::load(RunId run, const Strings& metrics) {
  std::vector<TaskRow> tasks = TaskStore(db_).list(run);
  std::stable_sort(tasks.begin(), tasks.end(), [](const TaskRow& a, const TaskRow& b) {
    return std::tie(a.plan.block, a.plan.round) < std::tie(b.plan.block, b.plan.round);
  });
  std::map<std::string, ConfigSamples> configs;
  for (const TaskRow& task : tasks) {
    ConfigSamples& samples = configs[task.plan.config];
    samples.block = task.plan.block;
    if (task.attempt != 0 || has_concluded(task)) samples.rounds = std::max(samples.rounds, task.plan.round);
    if (!has_concluded(task)) continue;
    const std::size_t place =
        places_.try_emplace({task.plan.job, task.cell.name}, places_.size()).first->second;
    ++samples.concluded[place];
    if (task.state != TaskState::kEnvFailed) load_launch(task, place, metrics, samples);
  }
  return configs;
}

}  // namespace sweepd
