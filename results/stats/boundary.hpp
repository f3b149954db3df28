#pragma once

#include <vector>

namespace sweepd {

/// How much risk one test may use at each look, so that the chance of crossing at any look stays within a
/// total. The looks share most of their launches, so that allows far more than an even split of the total
/// would.
class Boundary {
 public:
  struct Look {
    int rounds = 0;
    double weight = 1;  ///< Of its risk, beside those of the others.
    double floor = 0;   ///< The least risk that it gets.
  };

  Boundary() = default;
  /// All risks are two-sided. The looks are in order, and their floors must leave some of the total.
  Boundary(std::vector<Look> looks, double total);

  /// 0 where that is no look.
  [[nodiscard]] double risk_at(int rounds) const;

 private:
  [[nodiscard]] double risk_of(const Look& look) const;
  [[nodiscard]] double chance_of_crossing() const;

  std::vector<Look> looks_;
  double level_ = 0;  ///< The risk of a look of weight 1.
};

}  // namespace sweepd
