#pragma once

#include <unordered_map>

#include "db/task_store.hpp"
#include "results/stats/samples.hpp"

namespace sweepd {

/// Whether a task's outcome is the doing of its config, rather than of the host or the user.
bool has_concluded(const TaskRow& task);

/// Loads runs for analysis. All runs that one reader loads share one numbering of series.
class SampleReader {
 public:
  explicit SampleReader(Database& db) : db_(db) {}

  /// By config: the main metrics or, if `metrics` names any, those. Disturbed launches are left out, and
  /// of a failed one all but its pass rates.
  std::map<std::string, ConfigSamples> load(RunId run, const Strings& metrics = {});
  [[nodiscard]] const std::vector<Series>& series() const { return series_; }

 private:
  using Key = std::tuple<std::size_t, std::int64_t, std::int64_t>;
  struct KeyHash {
    std::size_t operator()(const Key& key) const;
  };

  std::size_t index_of(const TaskRow& task, const Key& key);
  void load_launch(const TaskRow& task, std::size_t place, const Strings& metrics, ConfigSamples& samples);

  Database& db_;
  std::map<std::pair<std::string, std::string>, std::size_t> places_;
  std::unordered_map<Key, std::size_t, KeyHash> indexes_;
  std::vector<Series> series_;
};

}  // namespace sweepd
