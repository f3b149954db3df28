#pragma once

#include <array>
#include <unordered_map>

#include "db/launches.hpp"
#include "db/metric_choice.hpp"
#include "db/summary_store.hpp"
#include "db/tail_finder.hpp"
#include "results/series/catalogue.hpp"
#include "results/trend/figures.hpp"

namespace sweepd {

/// Loads some runs for analysis, with their series lined up. What it gives points into it.
class SampleReader {
 public:
  /// It takes the main metrics or, if `metrics` names any, those.
  SampleReader(Database& db, const std::vector<RunId>& runs, const Strings& metrics);

  /// By config. Disturbed launches are left out, and of a failed one all but its pass rates. Load older runs
  /// first: the latest says what a series is called.
  std::map<std::string, ConfigSamples> load(RunId run);

  /// The same from the run's summary, which is far quicker. `fresh` stands in for the stored one.
  RunFigures load_figures(RunId run, const std::vector<CellSummary>* fresh = nullptr);

  /// Makes load() take the tails of the main metrics too.
  void add_tails() { tail_finder_.emplace(db_, choice_.rules()); }
  /// The series that have been loaded only as such.
  [[nodiscard]] std::set<std::size_t> tails() const;
  /// As they hold for all the runs, by job.
  [[nodiscard]] const RulesOfRun& rules() const { return choice_.rules(); }
  /// Throws if one of those `metrics` was in no run that has been loaded.
  void require_metrics() const { choice_.require_named(); }

  /// How many of the config's tasks of that job and cell should have given values.
  [[nodiscard]] std::size_t concluded(const ConfigSamples& samples, const std::string& job,
                                      const std::string& cell) const;

  [[nodiscard]] const std::vector<Series>& series() const { return catalogue_.series(); }

 private:
  /// A place, and the ids of a stored series, variant and settings.
  using Key = std::array<std::int64_t, 4>;
  struct KeyHash {
    std::size_t operator()(const Key& key) const;
  };
  struct Value {
    Catalogue::Entry* entry = nullptr;
    double value = 0;
    // In a summary.
    float error = 0;
    std::size_t launches = 0;

    bool is_tail = false;
  };
  using Values = std::vector<Value>;

  void turn_to(RunId run);
  std::size_t place_of(const std::string& job, const std::string& cell);
  Catalogue::Entry& entry_for(const std::string& job, const StoredCell& cell, const Key& key);
  Values read_launch(const TaskRow& task, TailFinder* tails = nullptr);
  /// The tasks are of one config, job and cell.
  void load_side(const std::vector<const TaskRow*>& tasks, ConfigSamples& samples);
  void load_side(const CellSummary& cell, ConfigFigures& figures);

  static Catalogue::Entries entries_of(const Values& values);
  /// Once they are lined up: converts them, and gives `take` those of each series in order of size.
  static void for_each_series(Values& values, const std::function<void(std::span<const Value>)>& take);

  Database& db_;
  MetricChoice choice_;
  VariedSettings varied_;
  Catalogue catalogue_;
  std::optional<TailFinder> tail_finder_;
  std::vector<bool> is_main_;  ///< By series: whether any value was loaded for its own sake.
  std::set<std::string> slots_;
  RunId run_ = 0;
  std::string folder_;  ///< Of that run's sweep.
  std::map<std::pair<std::string, std::string>, std::size_t> places_;
  std::unordered_map<Key, Catalogue::Entry, KeyHash> entries_;
};

}  // namespace sweepd
