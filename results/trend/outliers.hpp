#pragma once

#include <array>
#include <set>
#include <vector>

namespace sweepd {

/// How often single nights of a sweep have stood out, and by how much. Sizes are logarithms of ratios.
class Outliers {
 public:
  void add(std::size_t night, double size);
  void count_values(std::size_t count) { values_ += static_cast<double>(count); }

  /// Zero until a few nights have had one, since the first may well be changes that were taken back.
  [[nodiscard]] double rate() const;
  /// Among outliers, for a series with that noise.
  [[nodiscard]] double density(double size, double noise) const;

 private:
  static constexpr std::size_t kBins = 120;
  static constexpr double kBinWidth = 0.1;  ///< In the logarithm of the size.
  static constexpr double kSmallest = 1e-3;

  std::array<double, kBins> bins_{};
  double count_ = 0;
  double values_ = 0;
  std::set<std::size_t> nights_;
};

}  // namespace sweepd
