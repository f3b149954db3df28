#pragma once

#include <set>

#include "base/names.hpp"
#include "base/types.hpp"

namespace sweepd {

enum class Better { kLower, kHigher };
constexpr auto names_of(Better /*tag*/) { return std::array{"lower", "higher"}; }

struct Measurement {
  std::string benchmark;
  std::string metric = "time";
  double value = 0;
  std::string unit = "s";
  Better better = Better::kLower;
  /// Whether this is the figure by which its benchmark is judged.
  bool main = true;
};
SWEEPD_DECLARE_JSON(Measurement);

/// Gathers what a file holds. All formats go through it, so all treat units and bad values alike.
class Readings {
 public:
  /// Times become seconds. A value that is not a finite number, or is a time of zero or less, is
  /// flagged and dropped.
  void add(Measurement measurement, const Json& value);

  std::vector<Measurement> measurements;
  Strings flagged;               ///< "gemm time (not a number)"
  std::set<std::string> doubts;  ///< About how the file was understood.
};

}  // namespace sweepd
