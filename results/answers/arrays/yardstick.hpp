#pragma once

#include "results/answers/arrays/array_reader.hpp"

namespace sweepd {

/// The distance between two answers that must be equal, and are not. An infinite one is for those that differ
/// in their shape, their type or their NaNs, which shows even beside a baseline that never repeats itself.
constexpr double kUnequalDistance = 1e30;

/// What one answer's launches are measured by. It comes from the job's rule and the baseline's first launch.
struct Yardstick {
  // As shares of the values. Both are zero where they must be equal.
  double rms_limit = 0;
  double worst_limit = 0;
  const Rounding* rounding = nullptr;  ///< That it is judged as.
  bool is_stated = false;              ///< The job has given a tolerance.
  Preparation preparation;
  double rms = 0;    ///< Of its prepared values.
  double floor = 0;  ///< Below which no RMS falls.
  /// How far its values lie from each other, as a share of their RMS. An answer to other inputs differs by
  /// about that.
  double spread = 1;
};

Yardstick yardstick_of_array(AnswerFiles& files, const Answer& array, const AnswerRule& rule);

/// By the type that was found, which may be null, unless the job's rule says otherwise.
void set_limits(Yardstick& yardstick, const Rounding* found, const AnswerRule& rule);

/// The standard deviation within its rows, as a share of its RMS. Infinite for rows that are short or
/// constant.
double spread_within_rows(AnswerFiles& files, const Answer& array, const Yardstick& yardstick);

}  // namespace sweepd
