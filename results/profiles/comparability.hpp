#pragma once

#include "results/profiles/profile_side.hpp"

namespace sweepd {

/// Refuses profiles of different kinds.
void require_one_kind(const ProfileSide& before, const ProfileSide& after);

/// Of different cards, and different numbers of cards or ranks.
Strings hardware_warnings(const ProfileSide& before, const ProfileSide& after);

/// Says so if some steps after are slower than any before, by more in all than the median step shows.
std::optional<std::string> hidden_slow_steps(const ProfileSide& before, const ProfileSide& after);

/// How many times as often most kernels or operators are called after, if that is not once.
std::optional<double> ratio_of_work(const ProfileSide& before, const ProfileSide& after,
                                    Accounts Profile::*ledger);

/// A warning, if nearly all the functions of folded stacks have changed by one factor.
std::optional<std::string> even_growth(const ProfileSide& before, const ProfileSide& after);

}  // namespace sweepd
