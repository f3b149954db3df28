#include "db/sample_reader.hpp"

#include "base/text.hpp"
#include "db/settings_store.hpp"
#include "results/identity/metric_names.hpp"
#include "results/identity/stable_names.hpp"
#include "results/measurement.hpp"

namespace sweepd {

bool has_concluded(const TaskRow& task) {
  const TaskState state = task.state;
  return task.result.disturbances.empty() &&
         (state == TaskState::kSucceeded || state == TaskState::kFailed || state == TaskState::kTimedOut ||
          state == TaskState::kBadOutput || state == TaskState::kEnvFailed);
}

namespace {

std::string exact_name(const Series& series) {
  return join({series.text(), series.unit, std::string(name_of(series.better))}, "\n");
}

}  // namespace

SampleReader::SampleReader(Database& db, const std::vector<RunId>& runs)
    : db_(db), varied_(SettingsStore(db).of_runs(runs)) {}

std::size_t SampleReader::KeyHash::operator()(const Key& key) const {
  std::size_t hash = 0;
  for (const std::int64_t part : key) hash = hash * 1000003 + static_cast<std::size_t>(part);
  return hash;
}

std::size_t SampleReader::index_named(const std::string& name, const Series& series) {
  const auto [entry, is_new] = indexes_.try_emplace(name, series_.size());
  if (is_new) series_.push_back(series);
  return entry->second;
}

// The direction is no part of a series' name, since a `metrics` line or a new release may correct it.
SampleReader::Stored& SampleReader::stored_as(const std::string& job, const StoredCell& cell,
                                              const Key& key) {
  const auto [entry, is_new] = stored_.try_emplace(key);
  Stored& stored = entry->second;
  if (!is_new) return stored;
  Series& series = stored.series;
  db_.for_each(
      "SELECT benchmark, (SELECT name FROM variants WHERE id = ?2), metric, unit, better, (SELECT settings "
      "FROM "
      "harness_settings WHERE id = ?3) FROM series WHERE id = ?1",
      {key[1], key[2], key[3]}, [&](Row& row) {
        const SeriesKey stored_key{job, cell.name, row.text(), row.text(), row.text()};
        series = {stored_key, cell.matrix, row.text(), row.named<Better>(), static_cast<std::size_t>(key[0])};
        stored.settings = row.text();
      });
  if (!stored.settings.empty()) series.variant = varied_.name(series.text(), series.variant, stored.settings);
  series.benchmark = without_sweepd_folders(series.benchmark);
  const CommonUnit common = common_unit(series.benchmark, series.metric, series.unit);
  stored.factor = common.factor;
  if (common.unit == "s") series.unit = "s";
  const SeriesKey blurred = blurred_key(series, folder_);
  stored.is_blurred = contains(blurred.benchmark, "*") || contains(blurred.variant, "*");
  stored.index = index_named(blurred.text() + "\n" + std::string(common.unit), series);
  return stored;
}

std::set<std::size_t> SampleReader::sort_by_series(Values& values) {
  const auto by_index = [](const auto& a, const auto& b) {
    return std::pair(a.first->index, a.second) < std::pair(b.first->index, b.second);
  };
  if (!std::is_sorted(values.begin(), values.end(), by_index))
    std::sort(values.begin(), values.end(), by_index);
  std::set<std::size_t> crowded;
  for (std::size_t at = 1; at < values.size(); ++at) {
    const Stored& a = *values[at - 1].first;
    const Stored& b = *values[at].first;
    if (&a != &b && a.index == b.index && exact_name(a.series) != exact_name(b.series))
      crowded.insert(a.index);
  }
  return crowded;
}

// What one launch gives under two names is two things, however alike the names are.
void SampleReader::keep_namesakes_apart(Values& values) {
  const std::set<std::size_t> crowded = sort_by_series(values);
  if (crowded.empty()) return;
  for (auto& [stored, value] : values) {
    if (crowded.contains(stored->index))
      stored->index = index_named(exact_name(stored->series), stored->series);
  }
  sort_by_series(values);
}

// A summary does not say whether two such names were of one launch, so the launches themselves are asked.
void SampleReader::keep_launches_namesakes_apart(const CellSummary& cell, Values& values) {
  ConfigSamples unused;
  for (const TaskRow& task : TaskStore(db_).list(run_)) {
    if (task.plan.config == cell.config && task.plan.job == cell.job && task.cell.name == cell.cell.name &&
        has_concluded(task))
      load_launch(task, place_of(cell.job, cell.cell.name), {}, unused);
  }
  sort_by_series(values);
}

// The latest run names a series. Within it the latest date does, whichever config happened to run first.
void SampleReader::rename(const Stored& stored) {
  Series& known = series_[stored.index];
  const bool is_first = !stored.is_blurred || std::exchange(named_in_[stored.index], run_) != run_;
  namers_.resize(series_.size());
  if ((is_first ||
       std::tie(stored.series.benchmark, stored.series.variant) > std::tie(known.benchmark, known.variant)) &&
      std::exchange(namers_[stored.index], &stored) != &stored)
    known = stored.series;
}

void SampleReader::load_launch(const TaskRow& task, std::size_t place, const Strings& metrics,
                               ConfigSamples& samples) {
  Values values;
  db_.for_each(
      "SELECT series_id, variant_id, settings_id, value FROM measurements WHERE attempt_id = ? AND is_main "
      ">= ?",
      {task.attempt, metrics.empty()}, [&](Row& row) {
        Stored& stored =
            stored_as(task.plan.job, task.cell,
                      Key{static_cast<std::int64_t>(place), row.integer(), row.integer(), row.integer()});
        const std::string& metric = stored.series.metric;
        if ((metrics.empty() || is_listed(metrics, metric)) &&
            (task.state == TaskState::kSucceeded || is_pass_rate_metric(metric)))
          values.emplace_back(&stored, row.real() * stored.factor);
      });
  keep_namesakes_apart(values);
  samples.launches.resize(series_.size());
  for (std::size_t first = 0, end = 0; first < values.size(); first = end) {
    Stored& stored = *values[first].first;
    for (; end < values.size() && values[end].first->index == stored.index; ++end) {
      if (!values[end].first->settings.empty())
        samples.settings[stored.index].insert(values[end].first->settings);
    }
    if (stored.is_blurred)
      samples.names[stored.index].insert(
          std::string(trim(stored.series.benchmark + " " + stored.series.variant)));
    const double median = values[(first + end - 1) / 2].second / 2 + values[(first + end) / 2].second / 2;
    samples.launches[stored.index].push_back({task.plan.block, task.plan.round, median});
    if (std::exchange(stored.seen_in, run_) != run_) rename(stored);
  }
}

std::size_t SampleReader::concluded(const ConfigSamples& samples, const std::string& job,
                                    const std::string& cell) const {
  const auto place = places_.find({job, cell});
  if (place == places_.end() || samples.launches_are_files || !samples.concluded.contains(place->second))
    return 0;
  return static_cast<std::size_t>(samples.concluded.at(place->second));
}

void SampleReader::turn_to(RunId run) {
  run_ = run;
  folder_ = db_.select_one("SELECT folder FROM runs WHERE id = ?", {run}, [](Row& row) { return row.text(); })
                .value_or("");
}

std::size_t SampleReader::place_of(const std::string& job, const std::string& cell) {
  return places_.try_emplace({job, cell}, places_.size()).first->second;
}

RunFigures SampleReader::load_figures(RunId run, const std::vector<CellSummary>& summary) {
  turn_to(run);
  RunFigures configs;
  for (const CellSummary& cell : summary) {
    const std::size_t place = place_of(cell.job, cell.cell.name);
    ConfigFigures& own = configs[cell.config];
    own.places.insert(place);
    const std::string* gpus = &*slots_.insert(cell.gpus).first;
    Values values;
    for (const StoredFigure& figure : cell.unpacked()) {
      Stored& stored =
          stored_as(cell.job, cell.cell,
                    Key{static_cast<std::int64_t>(place), figure.series, figure.variant, figure.settings});
      stored.error = figure.error;
      values.emplace_back(&stored, figure.median * stored.factor);
    }
    if (!sort_by_series(values).empty()) keep_launches_namesakes_apart(cell, values);
    for (std::size_t first = 0, end = 0; first < values.size(); first = end) {
      Stored& stored = *values[first].first;
      while (end < values.size() && values[end].first->index == stored.index) ++end;
      own.figures.push_back({stored.index,
                             values[(first + end - 1) / 2].second / 2 + values[(first + end) / 2].second / 2,
                             stored.error, &stored.settings, gpus});
      if (std::exchange(stored.seen_in, run_) != run_) rename(stored);
    }
  }
  return configs;
}

std::map<std::string, ConfigSamples> SampleReader::load(RunId run, const Strings& metrics) {
  turn_to(run);
  std::vector<TaskRow> tasks = TaskStore(db_).list(run);
  std::stable_sort(tasks.begin(), tasks.end(), [](const TaskRow& a, const TaskRow& b) {
    return std::tie(a.plan.block, a.plan.round) < std::tie(b.plan.block, b.plan.round);
  });
  std::map<std::string, ConfigSamples> configs;
  for (const TaskRow& task : tasks) {
    ConfigSamples& samples = configs[task.plan.config];
    samples.block = task.plan.block;
    if (task.attempt == 0 && !has_concluded(task)) continue;
    const std::size_t place = place_of(task.plan.job, task.cell.name);
    samples.rounds = std::max(samples.rounds, task.plan.round);
    samples.last_rounds[place] = std::max(samples.last_rounds[place], task.plan.round);
    if (task.result.wrote_caches) samples.compiling.insert(place);
    if (!has_concluded(task)) continue;
    ++samples.concluded[place];
    if (task.result.busy_slots) samples.slots[place].push_back(task.gpus);
    if (task.state != TaskState::kEnvFailed) load_launch(task, place, metrics, samples);
  }
  return configs;
}

}  // namespace sweepd
