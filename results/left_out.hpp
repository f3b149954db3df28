#pragma once

#include "base/types.hpp"

namespace sweepd {

/// A figure, a benchmark or a file that ends in no series.
struct LeftOut {
  std::string benchmark;  ///< Empty for a whole file.
  std::string variant;
  std::string metric;  ///< Empty for a whole benchmark.
  std::string reason;
  /// If not, it is no result to begin with, as a summary of other figures or a side file is not.
  bool is_fault = true;
  std::string file;
  std::size_t count = 1;  ///< Above one, it is the first of those that were left out for its reason.

  /// "gemm time", or else the file.
  [[nodiscard]] std::string name() const;
};
SWEEPD_DECLARE_JSON(LeftOut);

/// Counts all, and names as many as a person could look through.
class LeftOutList {
 public:
  static constexpr std::size_t kMostNamed = 1000;

  void add(LeftOut one);
  /// Those without a file get that one.
  void add_all(const LeftOutList& others, const std::string& file);

  [[nodiscard]] const std::vector<LeftOut>& entries() const { return entries_; }
  /// How many figures and benchmarks were dropped for a fault.
  [[nodiscard]] std::size_t dropped() const { return dropped_; }
  /// "dropped 2 bad values: gemm time (not a number), ...". Empty if there are none.
  [[nodiscard]] std::string warning(std::size_t most_named = kMostNamed) const;

 private:
  std::vector<LeftOut> entries_;
  std::map<Strings, std::size_t> places_;  ///< Of the entries that stand for several.
  std::size_t dropped_ = 0;
};

}  // namespace sweepd
