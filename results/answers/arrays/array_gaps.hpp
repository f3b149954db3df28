#pragma once

#include "results/answers/arrays/yardstick.hpp"

namespace sweepd {

/// Between two launches of one answer.
struct AnswerGap {
  double distance = 0;  ///< The larger of the next two, each over its limit.
  /// The root mean square of the differences, over that of the sizes.
  double rms = 0;
  /// The largest difference, over the greatest of its own size, its row's RMS and the array's.
  double worst = 0;
};

using AnswerPair = std::pair<const Answer*, const Answer*>;

/// One for each pair. All have one shape and type. It reads each array once, however many pairs it is in.
std::vector<AnswerGap> measure_arrays(AnswerFiles& files, const Yardstick& yardstick,
                                      std::span<const AnswerPair> pairs);

}  // namespace sweepd
