#include "results/answers/arrays/yardstick.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "results/answers/arrays/vectorised.hpp"

namespace sweepd {
namespace {

/// -1e4 is the mildest fill in use, and bf16 rounds it to -9984.
constexpr double kMildestFill = -9000;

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

/// Finds the narrowest type that holds all values, since bf16 is often saved as fp32.
class Narrowing {
 public:
  explicit Narrowing(const Rounding* stored) : stored_(stored) {}

  void take(std::span<const double> values) {
    for (std::size_t at = 0; at < values.size() && narrowest() != stored_; ++at) {
      const double value = values[at];
      const std::uint64_t fraction = std::bit_cast<std::uint64_t>(value) << 12;
      bits_ |= fraction;
      fits_fp16_ = fits_fp16_ && std::abs(value) <= 65504 && value * 0x1p24 == std::trunc(value * 0x1p24);
      if (fractions_.size() < kFractionsNeeded && value != std::trunc(value)) fractions_.insert(fraction);
    }
  }

  /// Whole numbers and a few round ones fit any type, and say nothing of how they were computed.
  [[nodiscard]] const Rounding* result() const {
    return fractions_.size() < kFractionsNeeded ? stored_ : narrowest();
  }

 private:
  static constexpr std::size_t kFractionsNeeded = 64;

  [[nodiscard]] const Rounding* narrowest() const {
    const Rounding* found = stored_;
    if (bits_ << 23 == 0) found = &kFp32Rounding;
    if (bits_ << 10 == 0 && fits_fp16_) found = &kFp16Rounding;
    if (bits_ << 7 == 0) found = &kBf16Rounding;
    return stored_ != nullptr && found->epsilon > stored_->epsilon ? found : stored_;
  }

  const Rounding* stored_;
  std::uint64_t bits_ = 0;
  bool fits_fp16_ = true;
  std::set<std::uint64_t> fractions_;
};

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

const Rounding& rounding_of(Precision precision) {
  constexpr std::array kRoundings{&kFp64Rounding, &kFp32Rounding, &kTf32Rounding, &kFp16Rounding,
                                  &kBf16Rounding};
  return *kRoundings.at(static_cast<std::size_t>(precision));
}

Yardstick yardstick_of_array(AnswerFiles& files, const Answer& array, const AnswerRule& rule) {
  constexpr double kFewestForSpread = 8;
  constexpr double kWorstToRms = 8;
  const ElementType* type = find_element_type(array.type);
  if (type == nullptr || (type->rounding == nullptr && !rule.tolerance)) return {};

  Yardstick made{.is_stated = rule.tolerance.has_value()};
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
  made.rounding = rule.as ? &rounding_of(*rule.as) : survey.rounding;
  made.rms = survey.rms();
  if (made.rounding != nullptr) {
    made.rms_limit = made.rounding->rms_limit * made.rounding->epsilon;
    made.worst_limit = made.rounding->worst_limit * made.rounding->epsilon;
    made.floor = made.rounding->smallest_normal * made.preparation.scale;
  }
  if (rule.tolerance) {
    made.rms_limit = *rule.tolerance;
    made.worst_limit = kWorstToRms * *rule.tolerance;
  }
  if (survey.count >= kFewestForSpread && survey.variance() > 0)
    made.spread = std::sqrt(survey.variance()) / made.rms;
  return made;
}

}  // namespace sweepd
