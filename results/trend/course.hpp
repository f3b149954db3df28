#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "results/trend/spikes.hpp"

namespace sweepd {

/// The most nights that are of use in judging the last one.
constexpr std::size_t kNightsOfUse = 120;
/// How many nights back a step may have begun.
constexpr std::size_t kLongestOnset = 8;
/// With fewer earlier nights than this, the noise between them is not known.
constexpr std::size_t kFewestNights = 3;

/// The nights for which a series was alerted.
struct Episode {
  std::size_t first = 0;
  std::optional<std::size_t> end;  ///< The night of its recovery. Without one, the level has moved.
  double level = 0;                ///< That it left.
  double cost = 0;                 ///< That it was alerted for.
  bool was_confirmed = false;
};

/// One series, night by night.
struct TimeSeries {
  std::vector<double> costs;  ///< Logarithms, signed so that more is worse. NaN where it has none.
  std::vector<Episode> episodes;
  std::optional<double> error;  ///< Of the last cost, by its launches, if it had several.
  double least_step = 0;        ///< Where a smaller one may be no change of its own.
};

/// A move from one level to the next.
struct LevelStep {
  /// The nights on which it may have begun, the likeliest first.
  std::vector<std::size_t> onsets;
  std::size_t found = 0;  ///< The night on which it became plain.
  double before = 0;
  double after = 0;
  bool is_known = false;     ///< From an episode.
  bool undoes_gain = false;  ///< Then `before` is where its last nights were, and no level.
};

/// The levels that a series has held, by its own noise. It goes through the nights in order, and no
/// night looks ahead. So a history has the very steps that were found on each night.
class Course {
 public:
  /// A night that has a cost, with what the nights before it had led one to expect.
  struct Night {
    std::size_t number = 0;
    double cost = 0;
    double level = 0;
    std::optional<double> departure;  ///< From its level. A step is none, unless it came to nothing.
  };

  /// `spikes` are those of its config. An exact series pays them no heed.
  Course(const TimeSeries& series, double min_effect, const Spikes& spikes = {});

  [[nodiscard]] const std::vector<Night>& nights() const { return nights_; }
  /// Where the latest level begins among them.
  [[nodiscard]] std::size_t start() const { return start_; }
  [[nodiscard]] double least_step() const { return least_step_; }
  [[nodiscard]] double error() const { return error_.value_or(0); }
  /// Whether the last night has enough before it to be judged.
  [[nodiscard]] bool can_judge() const { return can_judge(nights_.size() - 1); }

  /// The latest level's step, if that is a loss that has lasted, and that no episode stands for.
  [[nodiscard]] std::optional<LevelStep> new_loss() const;
  /// All its steps either way, with both ends of each episode. The oldest is first.
  [[nodiscard]] std::vector<LevelStep> steps() const;
  /// Whether the last nights are back at `level`, from a level that was `size` above that.
  [[nodiscard]] bool has_recovered(double level, double size) const;

 private:
  struct Move {
    std::size_t at = 0;  ///< Among the nights.
    LevelStep step;

    double least_level = -HUGE_VAL;  ///< While it is young: what its alert has found it to be.
    bool may_be_luck = false;        ///< A gain that is not far beyond the series' noise.
  };

  [[nodiscard]] bool can_judge(std::size_t last) const;
  [[nodiscard]] double median(std::size_t first, std::size_t end) const;
  void expect(std::size_t at);
  // These two are for the latest night.
  void begin_episode(const Episode& episode);
  void end_episode(const Episode& episode);
  /// Those that its noise is taken from.
  [[nodiscard]] std::span<const Night> nights_before(std::size_t at) const;
  /// Whether it has moved by exactly that little before, and come back. A coarse timer does so where the
  /// truth lies between two of its ticks.
  [[nodiscard]] bool is_flicker(std::size_t first, double size) const;
  /// Whether one earlier night was down at `limit`, between two that were above `middle`.
  [[nodiscard]] bool has_dipped(double limit, double middle) const;
  void look_for_step(std::size_t last, const Spikes& spikes);
  struct PastNoise {
    double deviation = 0;  ///< Larger while the nights are few.
    std::size_t departures = 0;
  };
  [[nodiscard]] PastNoise noise_before(std::size_t at) const;
  [[nodiscard]] double noise_for(std::size_t first, std::size_t last) const;
  /// A step that the nights from `first` to `last` have shown.
  void take_step(std::size_t first, std::size_t last, double noise);
  void begin_level(std::size_t at, std::size_t last);

  std::vector<Night> nights_;
  std::vector<Move> moves_;
  std::optional<double> error_;
  double least_step_;
  std::size_t start_ = 0;
};

/// Whether the largest of a series' departures from its level is an accident that says nothing of the others.
/// `typical` is the size of those.
inline bool is_lone_accident(double largest, double typical, std::size_t departures) {
  return departures > 3 && largest > 15 * typical;
}

}  // namespace sweepd
