#pragma once

// Critical values. Each `risk` is two-sided. Only distributions.cpp pays for Boost.Math's headers.

#include <cstddef>

namespace sweepd {

/// The largest k for which the k-th smallest and k-th largest of `count` values bound their median; 0 if
/// there is none.
std::size_t sign_test_rank(std::size_t count, double risk);
/// The same among the differences between two samples, by the Mann-Whitney distribution.
std::size_t rank_sum_rank(std::size_t first, std::size_t second, double risk);
/// Fisher's exact test, one-sided: that the second sample has this many of all failures, or more, by luck.
double chance_of_as_many_failures(std::size_t first, std::size_t first_failed, std::size_t second,
                                  std::size_t second_failed);
double normal_bound(double risk);
double students_t_bound(double degrees_of_freedom, double risk);
/// The chance of a value above `t`.
double students_t_tail(double degrees_of_freedom, double t);

}  // namespace sweepd
