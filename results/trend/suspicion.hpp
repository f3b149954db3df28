#pragma once

#include <optional>
#include <vector>

#include "results/trend/course.hpp"

namespace sweepd {

/// How far one night of a series lies from its level by chance.
struct Spread {
  double deviation = 0;
  double freedom = 0;  ///< Of that estimate.
  double reach = 0;    ///< The farthest that it has been more than once.
};

/// The series of one config. One whose noise cannot be told from their usual noise takes that as a better
/// estimate. An exact one, or any that is plainly quieter or noisier, goes by its own.
class Neighbours {
 public:
  void add(const Course& course);
  /// As it was known before the night at that place in the course.
  [[nodiscard]] Spread spread_of(const Course& course, std::size_t at) const;

 private:
  std::vector<double> deviations_;
  mutable std::optional<double> usual_;
};

/// A night whose build was measured again, and found no worse than the last good one.
struct Clearing {
  std::size_t night = 0;
  double cost = 0;  ///< That it had then.
};

struct Caution {
  std::size_t rivals = 1;  ///< The series that one launch gives, as any of them can cost a confirmation.
  double max_loss = 0;     ///< On the scale of the costs.
  std::optional<Clearing> cleared;
};

/// A loss in the last nights that is worth measuring again, though it has not lasted yet.
std::optional<LevelStep> suspicion_in(const Course& course, const Neighbours& neighbours,
                                      const Caution& caution);

}  // namespace sweepd
