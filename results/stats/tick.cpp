#include "results/stats/tick.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "results/identity/metric_names.hpp"
#include "results/series/units.hpp"
#include "results/stats/matchup.hpp"

namespace sweepd {
namespace {

/// Each is a whole number of a unit that gives the largest six digits, which hides the rounding of a float.
std::vector<std::int64_t> in_six_digits(const std::vector<double>& sizes) {
  const double unit = std::pow(10, std::floor(std::log10(std::ranges::max(sizes))) - 5);
  std::vector<std::int64_t> digits;
  digits.reserve(sizes.size());
  for (const double size : sizes) digits.push_back(std::llround(size / unit));
  std::ranges::sort(digits);
  return digits;
}

/// Real ticks are made of twos and fives: 10 ms, a jiffy's 4 ms, a CUDA event's 1.024 microseconds.
std::int64_t round_factor_of(std::int64_t number) {
  std::int64_t factor = 1;
  for (const int prime : {2, 5}) {
    while (number % (factor * prime) == 0) factor *= prime;
  }
  return factor;
}

/// The least gap between the readings, if they are all multiples of it. Otherwise 0.
std::int64_t common_gap(const std::vector<std::int64_t>& distinct) {
  if (distinct.size() < 2) return 0;
  std::int64_t gap = INT64_MAX;
  for (std::size_t at = 1; at < distinct.size(); ++at) gap = std::min(gap, distinct[at] - distinct[at - 1]);
  if (2 * distinct.front() < gap) return 0;
  const auto is_multiple = [gap](std::int64_t reading) {
    return std::abs(std::remainder(static_cast<double>(reading) / static_cast<double>(gap), 1)) < 0.02;
  };
  return std::ranges::all_of(distinct, is_multiple) ? gap : 0;
}

double tick_among(const std::vector<double>& sizes) {
  std::vector<std::int64_t> digits = in_six_digits(sizes);
  digits.erase(std::unique(digits.begin(), digits.end()), digits.end());
  if (digits.size() == sizes.size()) return 0;
  std::int64_t divisor = 0;
  for (const std::int64_t reading : digits) divisor = std::gcd(divisor, reading);
  const std::int64_t tick = std::max(round_factor_of(divisor), common_gap(digits));
  return static_cast<double>(tick) / static_cast<double>(digits.front());
}

Quantity quantity_of(const Series& series) {
  const std::string dimension = parse_unit(series.unit).dimension;
  if (dimension == "s") return Quantity::kTime;
  if (dimension.ends_with("/s")) return Quantity::kRate;
  if (series.unit == "cycles") return Quantity::kOther;
  return meaning_of(is_nameless(series.metric) ? series.benchmark : series.metric, series.unit).quantity;
}

}  // namespace

double relative_tick(const Series& series, const std::vector<Launch>& before,
                     const std::vector<Launch>& after) {
  std::vector<double> sizes = values_of(before);
  for (const Launch& launch : after) sizes.push_back(launch.value);
  std::erase_if(sizes, [](double size) { return !std::isnormal(size) || size < 0; });
  if (sizes.empty()) return 0;
  // An outlier would take the digits of the rest.
  std::ranges::sort(sizes);
  const double usual = sizes[(sizes.size() - 1) / 2];
  std::erase_if(sizes, [usual](double size) { return size > 4 * usual || size < usual / 4; });
  const double tick = tick_among(sizes);
  if (tick == 0) return 0;
  const Quantity quantity = quantity_of(series);
  if (quantity != Quantity::kRate) return quantity == Quantity::kTime ? tick : 0;
  // A rate is some work over a time, and it is the time that moves in steps.
  for (double& size : sizes) size = 1 / size;
  return std::max(tick, tick_among(sizes));
}

}  // namespace sweepd
