// Cards of one model differ in speed, so values from different GPU slots are not alike.
#pragma once

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.hpp"

namespace sweepd {

/// A change that is larger than this, as a logarithm, is not put down to a change of card.
constexpr double kSpreadOfCards = 0.15;

/// What a median of launches on these slots stands for: the slot that most had, or else a mixture.
inline std::string main_slot(const Strings& of_launches) {
  const std::set<std::string> slots(of_launches.begin(), of_launches.end());
  for (const std::string& slot : slots) {
    if (2 * std::count(of_launches.begin(), of_launches.end(), slot) > std::ssize(of_launches)) return slot;
  }
  // With more, the differences of the cards show as noise.
  return of_launches.size() < 4 ? join({slots.begin(), slots.end()}, "+") : "several";
}

inline bool may_be_the_cards(const std::string& before, const std::string& after, double log_ratio) {
  return before != after && std::abs(log_ratio) < kSpreadOfCards;
}

}  // namespace sweepd
