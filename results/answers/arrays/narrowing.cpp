#include "results/answers/arrays/narrowing.hpp"

#include <bit>
#include <cmath>

namespace sweepd {
namespace {

/// Whole numbers and a few round ones fit any type, and say nothing of how they were computed.
constexpr std::size_t kFractionsNeeded = 64;

}  // namespace

void Narrowing::take(std::span<const double> values) {
  for (std::size_t at = 0; at < values.size() && narrowest() != stored_; ++at) {
    const double value = values[at];
    const std::uint64_t fraction = std::bit_cast<std::uint64_t>(value) << 12;
    bits_ |= fraction;
    fits_fp16_ = fits_fp16_ && std::abs(value) <= 65504 && value * 0x1p24 == std::trunc(value * 0x1p24);
    if (fractions_.size() < kFractionsNeeded && value != std::trunc(value)) fractions_.insert(fraction);
  }
}

const Rounding* Narrowing::result() const {
  return fractions_.size() < kFractionsNeeded ? stored_ : narrowest();
}

const Rounding* Narrowing::narrowest() const {
  const Rounding* found = stored_;
  if (bits_ << 23 == 0) found = &kFp32Rounding;
  if (bits_ << 10 == 0 && fits_fp16_) found = &kFp16Rounding;
  if (bits_ << 7 == 0) found = &kBf16Rounding;
  return stored_ != nullptr && found->epsilon > stored_->epsilon ? found : stored_;
}

}  // namespace sweepd
