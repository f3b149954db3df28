// A unit belongs to a value, and not to the name of its series.
#pragma once

#include <optional>

#include "base/types.hpp"

namespace sweepd {

/// Nothing unless `unit` is one of time.
std::optional<double> in_seconds(double value, std::string_view unit);

/// What a unit measures, and how much of it. "GiB/s" is 2^30 of "B/s", and "ms/it" is the inverse of 1000
/// "it/s".
struct Unit {
  std::string dimension;  ///< A unit that sweepd does not know is its own dimension.
  double size = 1;
  bool is_inverse = false;
};

Unit parse_unit(std::string_view text);

/// Whether it is one of time, of size, or of something in a time.
bool is_known_unit(std::string_view text);

/// From one unit to another of its dimension.
class Conversion {
 public:
  Conversion() = default;
  Conversion(const Unit& from, const Unit& to);

  /// The inverse of zero is only very large, so that it can be compared and printed.
  double operator()(double value) const {
    return inverts_ ? factor_ / (value == 0 ? 1e-99 : value) : factor_ * value;
  }
  /// Whether it turns a gain into a cost.
  [[nodiscard]] bool inverts() const { return inverts_; }

 private:
  double factor_ = 1;
  bool inverts_ = false;
};

}  // namespace sweepd
