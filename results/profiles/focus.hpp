// A harness may choose its own number of iterations. A profile's length then says nothing, and only its
// shares do.
#pragma once

#include <optional>

#include "base/types.hpp"
#include "results/profiles/explanation.hpp"

namespace sweepd {

/// Sorts the stacks of a profile into parts, one of which is the benchmark.
class StackSorter {
 public:
  explicit StackSorter(const Focus& focus);

  /// The stack's part, or nothing if it is surely not the benchmark's. Drops the frames that lead to that.
  std::optional<std::string> part_of(Strings& frames) const;

  /// Where there is this part, it is the benchmark. Otherwise the heaviest is.
  static constexpr const char* kTimed = "\ntimed";

 private:
  bool has_own_process_;
  std::string function_;
};

}  // namespace sweepd
