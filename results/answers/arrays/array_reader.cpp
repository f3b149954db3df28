#include "results/answers/arrays/array_reader.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "results/answers/arrays/vectorised.hpp"

namespace sweepd {
namespace {

const ElementType& type_for_reading(const Answer& array) {
  const ElementType* type = find_element_type(array.type);
  return type != nullptr ? *type : *find_element_type("uint8");
}

std::uint64_t row_length_of(const Answer& array, const ElementType& type) {
  const bool has_rows = array.shape.size() > 1 && type.name == array.type;
  return std::max<std::uint64_t>(has_rows ? array.shape.back() * type.parts : array.size / type.size, 1);
}

SWEEPD_VECTORISED bool are_all_finite(std::span<const double> values) {
  std::uint64_t others = 0;
  for (const double value : values) others += std::abs(value) <= DBL_MAX ? 0 : 1;
  return others == 0;
}

Special special_of(double value, const std::optional<double>& fill) {
  if (std::isnan(value)) return Special::kNan;
  if (std::isinf(value)) return value > 0 ? Special::kInfinity : Special::kMinusInfinity;
  return fill && is_near_fill(value, *fill) ? Special::kFill : Special::kNone;
}

}  // namespace

ArrayReader::ArrayReader(AnswerFiles& files, const Answer& array, Preparation preparation)
    : files_(files),
      array_(array),
      preparation_(preparation),
      type_(type_for_reading(array)),
      count_(array.size / type_.size),
      row_length_(row_length_of(array, type_)) {}

bool ArrayReader::next() {
  start_ += values_.size();
  const std::uint64_t most = row_length_ <= kBlockSize
                                 ? kBlockSize / row_length_ * row_length_
                                 : std::min<std::uint64_t>(kBlockSize, row_length_ - start_ % row_length_);
  values_.resize(std::min(most, count_ - start_));
  if (values_.empty()) return false;
  bytes_.resize(values_.size() * type_.size);
  files_.read(array_, start_ * type_.size, bytes_);
  type_.decode(bytes_.data(), values_);
  specials_.clear();
  if (preparation_.fill || !are_all_finite(values_)) set_specials_aside();
  if (preparation_.scale == 1) return true;
  for (double& value : values_) value *= preparation_.scale;
  return true;
}

void ArrayReader::set_specials_aside() {
  for (std::size_t at = 0; at < values_.size(); ++at) {
    const Special special = special_of(values_[at], preparation_.fill);
    if (special == Special::kNone) continue;
    specials_.resize(values_.size());
    specials_[at] = special;
    values_[at] = 0;
  }
}

SWEEPD_VECTORISED static PairSums sum_values(const double* first, const double* second, std::size_t count,
                                             double limit, double floor) {
  double differences = 0;
  double sizes = 0;
  double beyond = 0;
#pragma omp simd reduction(+ : differences, sizes, beyond)
  for (std::size_t at = 0; at < count; ++at) {
    const double difference = std::abs(first[at] - second[at]);
    const double one = std::abs(first[at]);
    const double other = std::abs(second[at]);
    const double size = one > other ? one : other;
    differences += difference * difference;
    sizes += size * size;
    beyond += difference > limit * (size > floor ? size : floor) ? 1.0 : 0.0;
  }
  return {differences, sizes, beyond};
}

PairSums sum_pair(std::span<const double> first, std::span<const double> second, double limit, double floor) {
  return sum_values(first.data(), second.data(), first.size(), limit, floor);
}

}  // namespace sweepd
