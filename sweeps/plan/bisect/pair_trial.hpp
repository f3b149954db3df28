#pragma once

// Two points compared on alternating launches of their own, which no search has picked over.

#include <cmath>
#include "base/names.hpp"
#include "sweeps/plan/bisect/test_track.hpp"
#include "sweeps/spec/bisect_spec.hpp"

namespace sweepd {

struct SearchRules {
  double threshold = 0;  ///< As a difference of logarithms.
  Direction direction = Direction::kBoth;

  /// How large a change is, if it goes the wanted way; else negative.
  [[nodiscard]] double size_of(double change) const {
    return direction == Direction::kIncrease   ? change
           : direction == Direction::kDecrease ? -change
                                               : std::abs(change);
  }
};

enum class PairAnswer { kOpen, kDiffer, kAlike, kUnclear };

struct PairVerdict {
  PairAnswer answer = PairAnswer::kOpen;
  Aspect aspect = Aspect::kCost;
  double change = 0;
  double error = 0;  ///< Its standard error.
};

class PairTrial {
 public:
  PairTrial(const Evidence& evidence, std::string first, std::string second);

  /// Two more launches, in the other order than the last two.
  [[nodiscard]] std::vector<Probe> next_launches() const;
  /// One of the two that cannot be built, if either.
  [[nodiscard]] const std::string& unbuildable() const { return unbuildable_; }

  /// Whether a test differs by the threshold, or works at only one of them. The first answer stands.
  [[nodiscard]] PairVerdict confirm(std::size_t test, const SearchRules& rules) const;
  /// Whether they differ by about `expected`, rather than not at all.
  [[nodiscard]] PairVerdict verify(std::size_t test, Aspect aspect, const NoiseModel& noise,
                                   double expected) const;

 private:
  [[nodiscard]] std::array<Values, 2> values_of(std::size_t test, Aspect aspect, std::size_t pairs) const;
  [[nodiscard]] PairVerdict look(std::size_t test, const SearchRules& rules, std::size_t pairs) const;

  /// How many pairs it takes to believe that a test always fails at one of the two.
  [[nodiscard]] std::size_t fewest_for_failure() const;

  const Evidence& evidence_;
  std::array<std::string, 2> points_;
  std::array<std::vector<const Observation*>, 2> launches_;
  std::string unbuildable_;
};

}  // namespace sweepd
