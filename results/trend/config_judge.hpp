#pragma once

#include <map>
#include <set>
#include <vector>

#include "results/alert.hpp"
#include "results/trend/config_tracks.hpp"
#include "results/trend/line.hpp"
#include "results/trend/standing.hpp"
#include "results/trend/suspicion.hpp"

namespace sweepd {

/// Finds which of one config's series have stepped, vanished or recovered on the last night of a line.
class ConfigJudge {
 public:
  /// `alerts` are the config's so far, with its suspicions. It marks their recoveries.
  ConfigJudge(const Line& line, ConfigNights nights, const std::vector<Series>& series,
              const std::vector<Alert*>& alerts);

  void mark_recoveries();
  /// Those that have lasted or are suspected, unless a confirmation is under way or could not settle them.
  [[nodiscard]] std::vector<Loss> new_losses() const;
  [[nodiscard]] std::map<std::size_t, Standing> standings() const;

  /// The last run before `onset` in which the series had a value. A night on other cards does not count, as
  /// it may have hidden the step.
  [[nodiscard]] std::int64_t last_good_run(const AlertedSeries& one, std::size_t onset) const;
  /// The last good run of a confirmed alert from which one of them recovered shortly before `onset`; or zero.
  [[nodiscard]] std::int64_t earlier_good_run(const std::vector<AlertedSeries>& series,
                                              std::size_t onset) const;
  /// Whether a confirmation has found that the build of that night did it no harm.
  [[nodiscard]] bool was_cleared(const AlertedSeries& one, std::size_t onset) const;

 private:
  /// One series of an alert or a suspicion.
  struct Entry {
    const Alert* alert = nullptr;
    AlertedSeries* series = nullptr;
    Episode episode;
  };

  /// Its course for each sign that makes a loss a rise. A metric whose direction is unknown has both.
  void trace(std::size_t index);
  [[nodiscard]] const std::vector<Entry>& entries_of(std::size_t index) const;
  [[nodiscard]] double position_of(std::size_t index, const AlertedSeries& one, double value) const;
  [[nodiscard]] bool has_recovered(std::size_t index, const Entry& entry) const;

  [[nodiscard]] Standing standing_of(std::size_t index) const;
  [[nodiscard]] std::vector<Loss> losses_of(std::size_t index) const;
  [[nodiscard]] std::optional<Loss> step_of(std::size_t index, int sign, const Course& course) const;
  [[nodiscard]] std::optional<Loss> failure_of(std::size_t index) const;
  [[nodiscard]] AlertedSeries alerted_series(std::size_t index, double level,
                                             std::optional<double> now) const;
  /// Whether a loss that became plain on the night `plain` is still to be told.
  [[nodiscard]] bool is_news(std::size_t index, const Loss& loss, std::size_t plain) const;
  /// The latest suspicion that stands for it, in any state.
  [[nodiscard]] const Alert* suspicion_of(std::size_t index, const Loss& loss) const;

  const Line& line_;
  NightsOfRuns nights_;
  const std::vector<Series>& series_;
  ConfigTracks tracks_;
  Spikes spikes_;
  Neighbours neighbours_;
  std::size_t flaky_ = 0;                      ///< The series that have ever failed.
  std::map<std::size_t, std::size_t> rivals_;  ///< By place: how many series it has tonight.

  // By the index of a series.
  std::map<std::size_t, std::vector<Entry>> entries_;
  std::map<std::size_t, std::map<int, Course>> courses_;  ///< Of those that have a value tonight, by sign.
};

}  // namespace sweepd
