#pragma once

#include "sweeps/spec/series_rules.hpp"

#include <set>
#include "results/left_out.hpp"
#include "sweeps/spec/series_key.hpp"

namespace sweepd {

/// A series, with what is known of its values.
struct Series : SeriesKey {
  std::string matrix = "{}";  ///< The cell, as JSON.
  std::string unit;
  Better better = Better::kLower;
  std::size_t place = 0;  ///< Numbers its job and cell.
};

/// What one side calls a series. The sides of one series may differ in their model, a date or a unit.
struct SeriesName {
  SeriesKey shown;  ///< As the job's `rename` has it.
  SeriesKey given;  ///< As `results` has it.
  bool lacks_unit = false;
};

/// For each kind of work, such as "output_len", how much each launch did.
using Work = std::map<std::string, Strings>;

/// What was left out of some launches of one job and cell.
struct Omission : LeftOut {
  std::string job;
  std::string cell;
  std::string matrix;
  std::size_t launches = 0;
};

/// Whether the series of that benchmark, by the name that its files gave, is among what was left out.
inline bool is_omission_of(const Omission& omission, const SeriesKey& name) {
  const bool has_metric = omission.metric.empty() || omission.metric == name.metric;
  return has_metric && (omission.variant.empty() || (name.variant + " ").starts_with(omission.variant + " "));
}

/// One launch is one sample: several values from it count as their median.
struct Launch {
  int block = 1;
  int round = 1;
  double value = 0;
};

/// The valid launches of one config in one run.
struct ConfigSamples {
  /// By the index of the series, in order of block and round. It may be shorter than the list of series.
  std::vector<std::vector<Launch>> launches;
  /// By place: the tasks that came to an end of their own, and so should have given values.
  std::map<std::size_t, int> concluded;
  /// The jobs and cells of those places.
  std::set<std::pair<std::string, std::string>> tried_cells;
  /// By place: the last round in which a task has ended.
  std::map<std::size_t, int> last_rounds;
  /// The places whose tasks wrote to their compile caches.
  std::set<std::size_t> compiling;
  /// By place, in a run with GPU slots: that of each launch.
  std::map<std::size_t, Strings> slots;
  /// By job and cell, for the jobs that have a service: the blocks and rounds in which it was served first.
  std::map<std::pair<std::string, std::string>, std::set<std::pair<int, int>>> first_on_service;
  bool keeps_caches = true;  ///< From one round to the next.
  /// By series: the harness's settings, of all its launches.
  std::map<std::size_t, std::set<std::string>> settings;
  /// By series, where the harness says how much it did.
  std::map<std::size_t, Work> work;
  struct OwnName {
    const SeriesName* latest = nullptr;  ///< Whoever read the samples owns it.
    bool varies = false;                 ///< From launch to launch.
  };
  /// By series. It may be shorter than the list of series.
  std::vector<OwnName> names;
  /// By job, cell and benchmark, and then by the rest.
  std::map<Strings, Omission> left_out;
  /// Each file may hold other benchmarks, so lacking one is no failure.
  bool launches_are_files = false;
  int block = 1;
  int rounds = 0;  ///< The last in which a task has ended.

  [[nodiscard]] int rounds_at(std::size_t place) const {
    const auto found = last_rounds.find(place);
    return found == last_rounds.end() ? rounds : found->second;
  }
  [[nodiscard]] OwnName name_of(std::size_t series) const {
    return series < names.size() ? names[series] : OwnName();
  }

  [[nodiscard]] const std::vector<Launch>& of(std::size_t series) const {
    static const std::vector<Launch> none;
    return series < launches.size() ? launches[series] : none;
  }
};

}  // namespace sweepd
