#pragma once

#include <unordered_map>

#include "db/summary_store.hpp"
#include "db/task_store.hpp"
#include "results/identity/settings.hpp"
#include "results/stats/samples.hpp"
#include "results/trend/figures.hpp"

namespace sweepd {

/// Whether a task's outcome is the doing of its config, rather than of the host or the user.
bool has_concluded(const TaskRow& task);

/// Loads some runs for analysis, and lines up their series.
class SampleReader {
 public:
  SampleReader(Database& db, const std::vector<RunId>& runs);

  /// By config: the main metrics or, if `metrics` names any, those. Disturbed launches are left out, and
  /// of a failed one all but its pass rates. Load older runs first: the latest says what a series is called.
  std::map<std::string, ConfigSamples> load(RunId run, const Strings& metrics = {});
  /// The same from the run's summary, which is far quicker.
  RunFigures load_figures(RunId run, const std::vector<CellSummary>& summary);
  /// How many of the config's tasks of that job and cell should have given values.
  [[nodiscard]] std::size_t concluded(const ConfigSamples& samples, const std::string& job,
                                      const std::string& cell) const;
  [[nodiscard]] const std::vector<Series>& series() const { return series_; }

 private:
  /// A place, and the ids of a stored series, variant and settings.
  using Key = std::array<std::int64_t, 4>;
  struct KeyHash {
    std::size_t operator()(const Key& key) const;
  };
  /// What a key stands for.
  struct Stored {
    Series series;
    std::string settings;
    bool is_blurred = false;
    double factor = 1;
    std::size_t index = 0;
    RunId seen_in = 0;
    float error = 0;  ///< In the summary that is being read.
  };
  using Values = std::vector<std::pair<Stored*, double>>;

  void turn_to(RunId run);
  std::size_t place_of(const std::string& job, const std::string& cell);
  Stored& stored_as(const std::string& job, const StoredCell& cell, const Key& key);
  std::size_t index_named(const std::string& name, const Series& series);
  /// Returns the series that have several names among them.
  static std::set<std::size_t> sort_by_series(Values& values);
  void keep_namesakes_apart(Values& values);
  void keep_launches_namesakes_apart(const CellSummary& cell, Values& values);
  void rename(const Stored& stored);
  void load_launch(const TaskRow& task, std::size_t place, const Strings& metrics, ConfigSamples& samples);

  Database& db_;
  VariedSettings varied_;
  std::vector<const Stored*> namers_;      ///< By series: whose name it bears.
  std::map<std::size_t, RunId> named_in_;  ///< For the series whose names hold a date or the like.
  std::set<std::string> slots_;
  RunId run_ = 0;
  std::string folder_;  ///< Of that run's sweep.
  std::map<std::pair<std::string, std::string>, std::size_t> places_;
  std::unordered_map<Key, Stored, KeyHash> stored_;
  std::unordered_map<std::string, std::size_t> indexes_;
  std::vector<Series> series_;
};

}  // namespace sweepd
