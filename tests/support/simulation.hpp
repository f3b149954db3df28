#pragma once

// Noise for the simulations and the property tests. Written out, because the standard library's
// distributions differ between versions and a seeded figure must not.

#include <cmath>
#include <numbers>
#include <random>

namespace sweepd {

class Noise {
 public:
  explicit Noise(std::uint64_t seed) : random_(seed) {}

  double uniform() { return (static_cast<double>(random_() >> 11) + 0.5) * 0x1p-53; }
  bool chance(double probability) { return uniform() < probability; }
  std::size_t below(std::size_t count) { return random_() % count; }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }
  /// A factor near 1, which is 25% more with a chance of `slow`.
  double factor(double spread, double slow = 0) {
    const double usual = std::exp(spread * normal());
    return chance(slow) ? usual * 1.25 : usual;
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace sweepd
