#pragma once

#include "results/alert.hpp"
#include "results/series/scale.hpp"
#include "results/stats/samples.hpp"
#include "results/trend/figures.hpp"
#include "results/trend/step_detector.hpp"

namespace sweepd {

/// One config on each night, or null where it did not run.
using ConfigNights = std::vector<const ConfigFigures*>;
/// By the night on which they got worse.
using SeriesByOnset = std::map<std::size_t, std::vector<AlertedSeries>>;

/// Finds which of one config's series have stepped, vanished or recovered on the last of some nights.
class ConfigJudge {
 public:
  /// `runs` has the id of each night's run. `alerts` are the config's so far, whose recoveries it marks.
  ConfigJudge(const std::vector<std::int64_t>& runs, ConfigNights nights, const std::vector<Series>& series,
              std::vector<Alert*> alerts, double min_effect);

  /// Adds its series to those that the detector gets. A metric whose direction is unknown is added once for
  /// each way.
  void add_watched(std::vector<TimeSeries>& watched);
  /// Returns the series that have recovered from a step.
  std::set<std::size_t> find_recoveries(const StepDetector& detector);
  /// Where a step may have begun on several nights, it takes the one that most other series and open alerts
  /// share.
  void find_steps(const StepDetector& detector, const std::set<std::size_t>& recovered,
                  SeriesByOnset& found) const;
  /// A series has vanished if it had a value on the last few nights on which its job ran, and its job has run
  /// again without giving one.
  void find_vanished(SeriesByOnset& found) const;
  /// The last run before `onset` in which the series had a value. A night on other cards does not count, as
  /// it may have hidden the step.
  [[nodiscard]] std::int64_t last_good_run(const AlertedSeries& one, std::size_t onset) const;

 private:
  /// A series, and the sign that makes its losses rises.
  using Way = std::pair<std::size_t, int>;
  struct Alerted {
    Alert* alert = nullptr;
    std::size_t position = 0;  ///< Among the alert's series.
    std::size_t index = 0;     ///< Among all series.
  };

  void take_figure(const Figure& figure, std::size_t night);
  void note_alerts();
  void note_alerted(const Alerted& alerted);
  [[nodiscard]] bool has_recovered(const StepDetector& detector, const Alerted& alerted) const;
  /// Whether less work, since the night before `first`, may be why it has come back by `step`.
  [[nodiscard]] bool may_owe_recovery_to_work(std::size_t index, std::size_t first, double step) const;
  [[nodiscard]] TimeSeries with_tonights_work(std::size_t index) const;
  [[nodiscard]] TimeSeries on_tonights_cards(std::size_t index) const;
  /// Its values on the last few nights on which it should have had one, the latest first.
  [[nodiscard]] std::vector<double> recent_values(std::size_t index) const;
  /// Whether settings that were not told apart before now divide it among new series.
  [[nodiscard]] bool is_divided_tonight(std::size_t index) const;
  [[nodiscard]] Scale scale_of(std::size_t index) const;
  /// As this config last called it.
  [[nodiscard]] const SeriesKey& key_of(std::size_t index) const;
  [[nodiscard]] std::size_t night_of(std::int64_t run) const;
  [[nodiscard]] AlertedSeries alerted_series(std::size_t index, double level,
                                             std::optional<double> now) const;

  const std::vector<std::int64_t>& runs_;
  ConfigNights nights_;
  const std::vector<Series>& series_;
  std::vector<Alert*> alerts_;
  double min_effect_;
  // All of these maps are by the index of a series.
  std::map<std::size_t, TimeSeries> values_;                      ///< On its Scale, and not yet signed.
  std::map<std::size_t, std::vector<const std::string*>> slots_;  ///< Of each night, where a series had any.
  std::map<std::size_t, std::vector<const std::string*>> work_;   ///< The same, for settings that tell it.
  std::map<std::size_t, std::size_t> latest_alert_;  ///< The night on which its latest alert began.
  std::map<std::size_t, std::size_t>
      latest_step_;  ///< The same, of alerts that are not about a missing value.
  std::vector<std::vector<const SeriesName*>> names_;  ///< Those that it has had, the latest last.
  std::map<SeriesKey, std::size_t> index_of_;
  std::map<Way, std::size_t> watched_as_;  ///< The index that the detector knows it by.
  std::vector<Alerted> alerted_;
};

}  // namespace sweepd
