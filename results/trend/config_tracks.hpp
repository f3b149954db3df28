#pragma once

#include <map>
#include <optional>
#include <vector>

#include "results/series/job_costs.hpp"
#include "results/series/scale.hpp"
#include "results/stats/samples.hpp"
#include "results/trend/course.hpp"
#include "results/trend/failure_trend.hpp"
#include "results/trend/figures.hpp"

namespace sweepd {

/// One config on each night, or null where it did not run.
using ConfigNights = std::vector<const ConfigFigures*>;

/// The series of one config, night by night, and which of those nights are like the last. Each series is
/// known by its index among all.
class ConfigTracks {
 public:
  ConfigTracks(ConfigNights nights, const std::vector<Series>& series, double min_effect);

  /// On their Scale, and not yet signed.
  [[nodiscard]] const std::map<std::size_t, TimeSeries>& values() const { return values_; }
  [[nodiscard]] bool has_value_tonight(std::size_t index) const;
  /// Without the nights that did other work, or ran on other cards.
  [[nodiscard]] TimeSeries on_tonights_cards(std::size_t index) const;
  /// Whether a launch has given no value of it, since its first.
  [[nodiscard]] bool has_ever_failed(std::size_t index) const;
  [[nodiscard]] std::vector<NightsLaunches> launches_of(std::size_t index) const;

  /// By a name that it has had, which may have held another date, port or model.
  [[nodiscard]] std::optional<std::size_t> find(const SeriesKey& key) const;
  /// As this config last called it.
  [[nodiscard]] const SeriesKey& key_of(std::size_t index) const;
  [[nodiscard]] Scale scale_of(std::size_t index) const;

  /// Whether less work or faster cards may be why it has come back from a step that began on that night.
  [[nodiscard]] bool may_only_seem_recovered(std::size_t index, std::size_t first, double step) const;

  /// The last nights on which its job ran and it had no value, the earliest first.
  struct Absence {
    std::vector<std::size_t> nights;
    double last_value = 0;
    bool was_steady = false;  ///< It had a value on each of the last few nights before those.
  };
  /// Nothing if it has a value tonight, or if other series have taken its place.
  [[nodiscard]] std::optional<Absence> absence_of(std::size_t index) const;

 private:
  void take_figure(const Figure& figure, std::size_t night);
  [[nodiscard]] bool may_owe_recovery_to_work(std::size_t index, std::size_t first, double step) const;
  [[nodiscard]] TimeSeries with_tonights_work(std::size_t index) const;
  [[nodiscard]] bool was_due(std::size_t index, std::size_t night) const;
  /// Whether settings that were not told apart before that night have divided it among new series.
  [[nodiscard]] bool is_divided_since(std::size_t index, std::size_t night) const;

  ConfigNights nights_;
  const std::vector<Series>& series_;
  double min_effect_;
  PlacesWithResults results_;  ///< Tonight's.

  std::map<std::size_t, TimeSeries> values_;
  std::map<std::size_t, std::vector<const std::string*>> slots_;  ///< Of each night, where a series had any.
  std::map<std::size_t, std::vector<const std::string*>> work_;   ///< The same, for settings that tell it.
  std::map<std::size_t, std::map<std::size_t, std::size_t>> failed_;  ///< By night, where any launch did.
  std::vector<std::vector<const SeriesName*>> names_;  ///< Those that it has had, the latest last.
  std::map<SeriesKey, std::size_t> index_of_;
  mutable std::map<SeriesKey, std::size_t> by_blurred_key_;  ///< Filled when it is first needed.
};

}  // namespace sweepd
