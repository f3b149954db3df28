#include "results/stats/distributions.hpp"

#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/hypergeometric.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <vector>

namespace sweepd {
namespace {

/// Beyond it the normal curve stands in. Its tails are heavier than the true ones, so it errs on the safe
/// side.
constexpr std::size_t kMostExactDifferences = 2500;

// The counts of orderings by U are the coefficients of a Gaussian binomial.
std::size_t exact_rank_sum_rank(std::size_t few, std::size_t many, double risk) {
  std::vector<long double> ways(few * many / 2 + 1);
  ways[0] = 1;
  long double orderings = 1;
  for (std::size_t i = 1; i <= few; ++i) {
    for (std::size_t u = ways.size(); u-- > many + i;) ways[u] -= ways[u - many - i];
    for (std::size_t u = i; u < ways.size(); ++u) ways[u] += ways[u - i];
    orderings = orderings * static_cast<long double>(many + i) / static_cast<long double>(i);
  }
  std::size_t rank = 0;
  for (long double tail = 0; rank < ways.size() && (tail += ways[rank]) <= orderings * risk / 2;) ++rank;
  return rank;
}

}  // namespace

std::size_t sign_test_rank(std::size_t count, double risk) {
  if (count == 0) return 0;
  const boost::math::binomial_distribution<double> heads(static_cast<double>(count), 0.5);
  std::size_t low = 0;
  for (std::size_t high = count / 2; low < high;) {
    const std::size_t middle = (low + high + 1) / 2;
    const bool is_rare = cdf(heads, static_cast<double>(middle - 1)) <= risk / 2;
    if (is_rare) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

std::size_t rank_sum_rank(std::size_t first, std::size_t second, double risk) {
  if (first * second <= kMostExactDifferences)
    return exact_rank_sum_rank(std::min(first, second), std::max(first, second), risk);
  const auto differences = static_cast<double>(first * second);
  const boost::math::normal_distribution<double> u(
      differences / 2, std::sqrt(differences * static_cast<double>(first + second + 1) / 12));
  return static_cast<std::size_t>(std::max(0.0, quantile(u, risk / 2)));
}

double chance_of_as_many_failures(std::size_t first, std::size_t first_failed, std::size_t second,
                                  std::size_t second_failed) {
  const boost::math::hypergeometric_distribution<double> failures(
      static_cast<unsigned>(first_failed + second_failed), static_cast<unsigned>(second),
      static_cast<unsigned>(first + second));
  return second_failed <= support(failures).first
             ? 1
             : cdf(complement(failures, static_cast<unsigned>(second_failed - 1)));
}

double normal_bound(double risk) {
  return quantile(complement(boost::math::normal_distribution<double>(), risk / 2));
}

double students_t_tail(double degrees_of_freedom, double t) {
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return cdf(complement(boost::math::students_t_distribution<double, InDoubles>(degrees_of_freedom), t));
}

double students_t_bound(double degrees_of_freedom, double risk) {
  return quantile(complement(boost::math::students_t_distribution<double>(degrees_of_freedom), risk / 2));
}

}  // namespace sweepd
