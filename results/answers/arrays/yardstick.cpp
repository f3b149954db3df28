#include "results/answers/arrays/yardstick.hpp"

#include <algorithm>
#include <cmath>

#include "results/answers/arrays/narrowing.hpp"
#include "results/answers/arrays/vectorised.hpp"

namespace sweepd {
namespace {

/// -1e4 is the mildest fill in use, and bf16 rounds it to -9984.
constexpr double kMildestFill = -9000;

constexpr std::size_t kFewestForSpread = 8;

struct ValueSums {
  double least = 0;
  double largest = 0;  ///< Of the magnitudes.
  double sum = 0;      ///< Of the distances from an origin, as the next is.
  double squares = 0;
};

SWEEPD_VECTORISED ValueSums sum_block(std::span<const double> values, double origin) {
  double least = 0;
  double largest = 0;
  double sum = 0;
  double squares = 0;
#pragma omp simd reduction(+ : sum, squares) reduction(min : least) reduction(max : largest)
  for (std::size_t at = 0; at < values.size(); ++at) {
    const double value = values[at];
    const double size = std::abs(value);
    least = value < least ? value : least;
    largest = size > largest ? size : largest;
    sum += value - origin;
    squares += (value - origin) * (value - origin);
  }
  return {least, largest, sum, squares};
}

struct ArraySurvey {
  ValueSums sums;
  double origin = 0;  ///< Its first value. From zero, rounding would swamp a small deviation.
  double count = 0;
  const Rounding* rounding = nullptr;

  [[nodiscard]] double variance() const {
    return std::max(sums.squares / count - std::pow(sums.sum / count, 2), 0.0);
  }
  [[nodiscard]] double rms() const { return std::sqrt(variance() + std::pow(origin + sums.sum / count, 2)); }
};

ArraySurvey survey_array(AnswerFiles& files, const Answer& array, const Preparation& preparation) {
  ArrayReader reader(files, array, preparation);
  Narrowing narrowing(reader.type().rounding);
  ArraySurvey survey{.count = static_cast<double>(std::max<std::uint64_t>(reader.count(), 1))};
  while (reader.next()) {
    if (reader.start() == 0) survey.origin = reader.values().front();
    const ValueSums block = sum_block(reader.values(), survey.origin);
    survey.sums = {std::min(survey.sums.least, block.least), std::max(survey.sums.largest, block.largest),
                   survey.sums.sum + block.sum, survey.sums.squares + block.squares};
    narrowing.take(reader.values());
  }
  survey.rounding = narrowing.result();
  return survey;
}

/// A fill is repeated, and lies far below all other values.
bool is_fill_of_mask(AnswerFiles& files, const Answer& array, double least) {
  std::uint64_t repeats = 0;
  ArrayReader reader(files, array);
  while (reader.next()) {
    for (const double value : reader.values()) {
      if (is_near_fill(value, least)) {
        ++repeats;
      } else if (value < least / 2) {
        return false;
      }
    }
  }
  return repeats > 1 && repeats < reader.count();
}

}  // namespace

static const Rounding& rounding_of(Precision precision) {
  constexpr std::array kRoundings{&kFp64Rounding, &kFp32Rounding, &kTf32Rounding, &kFp16Rounding,
                                  &kBf16Rounding};
  return *kRoundings.at(static_cast<std::size_t>(precision));
}

void set_limits(Yardstick& yardstick, const Rounding* found, const AnswerRule& rule) {
  constexpr double kWorstToRms = 8;
  yardstick.rounding = rule.as ? &rounding_of(*rule.as) : found;
  yardstick.is_stated = rule.tolerance.has_value();
  if (const Rounding* rounding = yardstick.rounding) {
    yardstick.rms_limit = rounding->rms_limit * rounding->epsilon;
    yardstick.worst_limit = rounding->worst_limit * rounding->epsilon;
    yardstick.floor = rounding->smallest_normal * yardstick.preparation.scale;
  }
  if (rule.tolerance) {
    yardstick.rms_limit = *rule.tolerance;
    yardstick.worst_limit = kWorstToRms * *rule.tolerance;
  }
}

double spread_within_rows(AnswerFiles& files, const Answer& array, const Yardstick& yardstick) {
  ArrayReader reader(files, array, yardstick.preparation);
  double squares = 0;
  while (reader.next()) {
    const std::span<const double> values = reader.values();
    const std::size_t length = std::min<std::uint64_t>(reader.row_length(), values.size());
    for (std::size_t start = 0; start + length <= values.size(); start += length) {
      const ValueSums row = sum_block(values.subspan(start, length), values[start]);
      squares += row.squares - row.sum * row.sum / static_cast<double>(length);
    }
  }
  if (reader.row_length() < kFewestForSpread || squares <= 0) return INFINITY;
  return std::sqrt(squares / static_cast<double>(reader.count())) / yardstick.rms;
}

Yardstick yardstick_of_array(AnswerFiles& files, const Answer& array, const AnswerRule& rule) {
  const ElementType* type = find_element_type(array.type);
  if (type == nullptr || (type->rounding == nullptr && !rule.tolerance)) return {};

  Yardstick made;
  ArraySurvey survey = survey_array(files, array, {});
  if (survey.sums.least <= kMildestFill && is_fill_of_mask(files, array, survey.sums.least)) {
    made.preparation.fill = survey.sums.least;
    survey = survey_array(files, array, made.preparation);
  }
  if (const double largest = survey.sums.largest; largest > 1e100 || (largest > 0 && largest < 1e-100)) {
    made.preparation.scale = std::ldexp(1, -std::max(std::ilogb(largest), -1000));
    survey = survey_array(files, array, made.preparation);
    survey.rounding = type->rounding;
  }
  made.rms = survey.rms();
  set_limits(made, survey.rounding, rule);
  if (survey.count >= kFewestForSpread && survey.variance() > 0)
    made.spread = std::sqrt(survey.variance()) / made.rms;
  return made;
}

}  // namespace sweepd
