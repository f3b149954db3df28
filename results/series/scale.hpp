#pragma once

#include "base/types.hpp"
#include "sweeps/spec/goals.hpp"

namespace sweepd {

/// The share of requests that failed. It is usually zero, so it is compared by its difference and not by a
/// ratio.
bool is_error_rate(const std::string& metric, const std::string& unit);

/// Whether a profile could say why it changed, as it cannot of memory, of failures or of a capacity.
inline bool may_be_profiled(const std::string& metric, const std::string& unit) {
  return unit != "B" && !is_error_rate(metric, unit) && metric != kCapacityMetric;
}

/// The scale on which a series' changes are measured. On it, the least change that matters is log(1 +
/// min_effect).
class Scale {
 public:
  Scale(const std::string& metric, const std::string& unit, double min_effect);

  /// For values that have both signs, and so no ratio. A change is a share of `size`, or, in percent, of 100.
  static Scale of_differences(const std::string& unit, double size, double min_effect);

  [[nodiscard]] bool is_of_differences() const { return stretch_ != 0; }

  /// The logarithm of a positive value. It goes on falling through zero and the negative values, so that any
  /// two values keep their order. For an error rate, one point is the least change that matters.
  [[nodiscard]] double position(double value) const;
  [[nodiscard]] double value(double position) const;

  /// The shift that a loss of this fraction makes. For an error rate, that is a fraction of all requests.
  [[nodiscard]] double shift_of(double loss) const;
  [[nodiscard]] double loss_at(double shift) const;

 private:
  Scale(double whole, double least_fraction, double min_effect);

  double whole_ = 1;  ///< What a difference is a fraction of.
  double stretch_ = 0;
};

}  // namespace sweepd
