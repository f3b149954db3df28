#include "db/sample_reader.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "results/identity/work.hpp"
#include "results/measurement.hpp"
#include "results/series/scale.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

/// Of values in order of size: their median. But requests that failed in one repeat of three have still
/// failed.
template <typename Sorted>
double one_value_of(const Sorted& values, const Series& series) {
  if (values.size() > 1 && is_error_rate(series.metric, series.unit)) {
    double sum = 0;
    for (const auto& one : values) sum += one.value;
    return sum / static_cast<double>(values.size());
  }
  return values[(values.size() - 1) / 2].value / 2 + values[values.size() / 2].value / 2;
}

std::string without_ignored_settings(const std::string& text, const SettingChoices& choices) {
  if (choices.ignore.empty()) return text;
  StoredSettings stored(text);
  for (StringMap* part : {&stored.settings, &stored.facts})
    std::erase_if(
        *part, [&](const auto& entry) { return entry.first != kStatedUnit && choices.ignores(entry.first); });
  return stored.text();
}

void note_name(ConfigSamples::OwnName& own, const SeriesName& name) {
  own.varies |= own.latest != nullptr && own.latest != &name && own.latest->shown != name.shown;
  if (own.latest == nullptr || (own.latest != &name && name.shown > own.latest->shown)) own.latest = &name;
}

}  // namespace

SampleReader::SampleReader(Database& db, const std::vector<RunId>& runs, const Strings& metrics)
    : db_(db), choice_(db, runs, metrics), varied_(SettingsStore(db).of_runs(runs, choice_.rules())) {}

std::size_t SampleReader::KeyHash::operator()(const Key& key) const {
  std::size_t hash = 0;
  for (const std::int64_t part : key) hash = hash * 1000003 + static_cast<std::size_t>(part);
  return hash;
}

Catalogue::Entry& SampleReader::entry_for(const std::string& job, const StoredCell& cell, const Key& key) {
  static const SeriesRules no_rules;
  const auto [entry, is_new] = entries_.try_emplace(key);
  if (!is_new) return entry->second;
  StoredSeries stored{.folder = folder_};
  db_.for_each(
      "SELECT benchmark, (SELECT name FROM variants WHERE id = ?2), metric, unit, better, "
      "(SELECT settings FROM harness_settings WHERE id = ?3) FROM series WHERE id = ?1",
      {key[1], key[2], key[3]}, [&](Row& row) {
        const SeriesKey stored_key{job, cell.name, row.text(), row.text(), row.text()};
        stored.series = {stored_key, "", row.text(), row.named<Better>()};
        stored.settings = row.text();
      });
  const SeriesRules& rules = choice_.rules().contains(job) ? choice_.rules().at(job) : no_rules;
  stored.varied = varied_.name(stored.series, stored.settings);
  stored.settings = without_ignored_settings(stored.settings, rules.settings);
  return entry->second = catalogue_.enter(stored, rules);
}

Catalogue::Entries SampleReader::entries_of(const Values& values) {
  Catalogue::Entries entries;
  for (const Value& one : values) {
    if (entries.empty() || entries.back() != one.entry) entries.push_back(one.entry);
  }
  return entries;
}

void SampleReader::for_each_series(Values& values, const std::function<void(std::span<const Value>)>& take) {
  for (Value& one : values) one.value = one.entry->conversion(one.value);
  const auto order = [](const Value& one) { return std::pair(one.entry->index, one.value); };
  if (!std::ranges::is_sorted(values, {}, order)) std::ranges::sort(values, {}, order);
  for (std::size_t first = 0, end = 0; first < values.size(); first = end) {
    while (end < values.size() && values[end].entry->index == values[first].entry->index) ++end;
    take(std::span(values).subspan(first, end - first));
  }
}

SampleReader::Values SampleReader::read_launch(const TaskRow& task, TailFinder* tails) {
  const auto place = static_cast<std::int64_t>(place_of(task.plan.job, task.cell.name));
  const bool has_succeeded = task.state == TaskState::kSucceeded;
  Values values;
  std::vector<std::pair<Key, double>> others;
  db_.for_each(
      "SELECT series_id, variant_id, settings_id, is_main, value FROM measurements WHERE attempt_id = ? AND "
      "is_main >= ?",
      {task.attempt, choice_.is_as_stored() && tails == nullptr}, [&](Row& row) {
        const Key key{place, row.integer(), row.integer(), row.integer()};
        const bool is_main = row.boolean();
        if (choice_.is_as_stored() ? is_main : choice_.takes(task.plan.job, key[1], is_main)) {
          Catalogue::Entry& entry = entry_for(task.plan.job, task.cell, key);
          if (has_succeeded || is_pass_rate_metric(entry.label().given.metric))
            values.push_back({&entry, row.real()});
        } else if (has_succeeded) {
          others.emplace_back(key, row.real());
        }
      });
  if (tails == nullptr) return values;

  for (const Value& one : values) tails->note_main(task.plan.job, one.entry->label().given.metric);
  for (const auto& [key, value] : others) {
    if (tails->is_tail(task.plan.job, key[1]))
      values.push_back({.entry = &entry_for(task.plan.job, task.cell, key), .value = value, .is_tail = true});
  }
  return values;
}

std::set<std::size_t> SampleReader::tails() const {
  std::set<std::size_t> found;
  for (std::size_t index = 0; tail_finder_ && index < is_main_.size(); ++index) {
    if (!is_main_[index]) found.insert(index);
  }
  return found;
}

void SampleReader::load_side(const std::vector<const TaskRow*>& tasks, ConfigSamples& samples) {
  const TaskRow& first = *tasks.front();
  Catalogue::Side side{place_of(first.plan.job, first.cell.name), first.cell.matrix};
  TailFinder* tails = tail_finder_ ? &*tail_finder_ : nullptr;
  std::vector<Values> launches;
  std::vector<Catalogue::Entries> entries;
  for (const TaskRow* task : tasks)
    append(side.entries, entries.emplace_back(entries_of(launches.emplace_back(read_launch(*task, tails)))));
  side.launches = [&] { return entries; };
  catalogue_.line_up(side);

  samples.launches.resize(series().size());
  samples.names.resize(series().size());
  is_main_.resize(series().size());
  for (std::size_t at = 0; at < tasks.size(); ++at) {
    for_each_series(launches[at], [&](std::span<const Value> values) {
      const Catalogue::Entry& entry = *values.front().entry;
      samples.launches[entry.index].push_back(
          {tasks[at]->plan.block, tasks[at]->plan.round, one_value_of(values, series()[entry.index])});
      if (!values.front().is_tail) is_main_[entry.index] = true;
      note_name(samples.names[entry.index], entry.label());
      if (has_facts(entry.settings)) add_work(samples.work[entry.index], entry.settings);
      for (const Value& one : values) {
        if (!one.entry->settings.empty()) samples.settings[entry.index].insert(one.entry->settings);
      }
    });
  }
}

void SampleReader::load_side(const CellSummary& cell, ConfigFigures& figures) {
  Catalogue::Side side{place_of(cell.job, cell.cell.name), cell.cell.matrix};
  Values values;
  for (const StoredFigure& figure : cell.unpacked()) {
    const Key key{static_cast<std::int64_t>(side.place), figure.series, figure.variant, figure.settings};
    const std::size_t launches =
        values.size() < cell.given.size() ? cell.given[values.size()] : cell.launches;
    values.push_back({&entry_for(cell.job, cell.cell, key), figure.median, figure.error, launches});
  }
  side.entries = entries_of(values);
  // A summary does not say whether two names were of one launch.
  side.launches = [&] {
    std::vector<Catalogue::Entries> launches;
    for (const TaskRow& task : TaskStore(db_).list(run_)) {
      if (task.plan.config == cell.config && task.plan.job == cell.job && task.cell.name == cell.cell.name &&
          has_concluded(task))
        launches.push_back(entries_of(read_launch(task)));
    }
    return launches;
  };
  catalogue_.line_up(side);

  figures.places[side.place] = cell.launches;
  const std::string* gpus = &*slots_.insert(cell.gpus).first;
  for_each_series(values, [&](std::span<const Value> own) {
    const Catalogue::Entry& entry = *own.front().entry;
    Figure figure{
        entry.index,   one_value_of(own, series()[entry.index]), own.front().error, &entry.settings, gpus,
        &entry.label()};
    // Launches that differ in a name or an amount of work have a figure each.
    if (own.size() > 1 && figure.error < 0) {
      std::vector<double> medians;
      for (const Value& one : own) medians.push_back(one.value);
      figure.error = error_of_median(medians, figure.median);
    }
    figure.failed = cell.launches;
    for (const Value& one : own) figure.failed -= std::min(figure.failed, one.launches);
    figures.figures.push_back(figure);
  });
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
  choice_.turn_to(run);
  catalogue_.begin_run();
}

std::size_t SampleReader::place_of(const std::string& job, const std::string& cell) {
  return places_.try_emplace({job, cell}, places_.size()).first->second;
}

RunFigures SampleReader::load_figures(RunId run, const std::vector<CellSummary>* fresh) {
  turn_to(run);
  SummaryStore store(db_);
  std::vector<CellSummary> summary;
  if (choice_.is_as_stored()) {
    summary = fresh != nullptr ? *fresh : store.of_run(run);
  } else {
    summary = store.compute(run, [&](const std::string& job, std::int64_t series, bool is_main) {
      return choice_.takes(job, series, is_main);
    });
  }
  RunFigures configs;
  for (const CellSummary& cell : summary) load_side(cell, configs[cell.config]);
  return configs;
}

std::map<std::string, ConfigSamples> SampleReader::load(RunId run) {
  turn_to(run);
  std::vector<TaskRow> tasks = TaskStore(db_).list(run);
  std::stable_sort(tasks.begin(), tasks.end(), [](const TaskRow& a, const TaskRow& b) {
    return std::tie(a.plan.block, a.plan.round) < std::tie(b.plan.block, b.plan.round);
  });
  const auto baseline = db_.select_one("SELECT spec ->> 'baseline' FROM run_specs WHERE run_id = ?", {run},
                                       [](Row& row) { return row.text(); });
  MeasurementStore measurements(db_);
  std::map<std::string, ConfigSamples> configs;
  // By whether the config is not the baseline, its name, and the place.
  std::map<std::tuple<bool, std::string, std::size_t>, std::vector<const TaskRow*>> sides;
  for (const TaskRow& task : tasks) {
    ConfigSamples& samples = configs[task.plan.config];
    samples.block = task.plan.block;
    if (task.attempt == 0 && !has_concluded(task)) continue;
    const std::size_t place = place_of(task.plan.job, task.cell.name);
    samples.rounds = std::max(samples.rounds, task.plan.round);
    samples.last_rounds[place] = std::max(samples.last_rounds[place], task.plan.round);
    if (task.result.wrote_caches) samples.compiling.insert(place);
    add_left_out(measurements, task, samples);
    if (!has_concluded(task)) continue;
    ++samples.concluded[place];
    samples.tried_cells.emplace(task.plan.job, task.cell.name);
    if (task.result.busy_slots) samples.slots[place].push_back(task.gpus);
    if (task.state != TaskState::kEnvFailed)
      sides[{task.plan.config != baseline, task.plan.config, place}].push_back(&task);
  }
  for (const auto& [key, own] : sides) load_side(own, configs[own.front()->plan.config]);
  return configs;
}

}  // namespace sweepd
