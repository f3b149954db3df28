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
  return join({slots.begin(), slots.end()}, "+");
}

/// Whether two of those have most of their slots in common.
inline bool are_same_cards(const std::string& one, const std::string& other) {
  if (one == other || !contains(one, "+") || !contains(other, "+")) return one == other;
  const Strings ones = split(one, '+');
  const Strings others = split(other, '+');
  const auto shared =
      std::ranges::count_if(ones, [&](const std::string& slot) { return is_listed(others, slot); });
  return 2 * shared > std::ssize(ones) + std::ssize(others) - shared;
}

inline bool may_be_the_cards(const std::string& before, const std::string& after, double log_ratio) {
  return !are_same_cards(before, after) && std::abs(log_ratio) < kSpreadOfCards;
}

}  // namespace sweepd
