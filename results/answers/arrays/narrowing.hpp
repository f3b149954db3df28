#pragma once

#include <set>

#include "results/answers/arrays/element_type.hpp"

namespace sweepd {

/// Finds the narrowest type that holds all values, since bf16 is often saved as fp32.
class Narrowing {
 public:
  /// `stored` is null for integers.
  explicit Narrowing(const Rounding* stored) : stored_(stored) {}

  void take(std::span<const double> values);
  [[nodiscard]] const Rounding* result() const;

 private:
  [[nodiscard]] const Rounding* narrowest() const;

  const Rounding* stored_;
  std::uint64_t bits_ = 0;  ///< Of all fractions together.
  bool fits_fp16_ = true;
  std::set<std::uint64_t> fractions_;
};

}  // namespace sweepd
