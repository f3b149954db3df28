#include "results/trend/outliers.hpp"

#include <algorithm>
#include <cmath>

namespace sweepd {

void Outliers::add(std::size_t night, double size) {
  const double place = std::clamp(std::log(size / kSmallest) / kBinWidth, 0.0, kBins - 1.0);
  bins_.at(static_cast<std::size_t>(place)) += 1;
  count_ += 1;
  nights_.insert(night);
}

double Outliers::rate() const { return nights_.size() < 3 ? 0 : std::min(count_ / values_, 0.3); }

// Those that were seen, smoothed. The fewer they are, the more is left for sizes that were not.
double Outliers::density(double size, double noise) const {
  constexpr double kUnseen = 4;
  constexpr double kUsualSpan = 5;
  if (size <= 0) return 0;
  // One that hardly stands out from the noise is not noticed, and is as likely as one that just does.
  size = std::max(size, 5 * noise);
  const auto bin =
      static_cast<std::size_t>(std::clamp(std::log(size / kSmallest) / kBinWidth, 1.0, kBins - 2.0));
  const double seen = (bins_.at(bin - 1) + 2 * bins_.at(bin) + bins_.at(bin + 1)) / (4 * kBinWidth);
  return (seen + kUnseen / kUsualSpan) / (count_ + kUnseen) / size;
}

}  // namespace sweepd
