#include "results/identity/work.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/format.hpp"
#include "base/text.hpp"
#include "results/identity/settings.hpp"
#include "results/measurement.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

/// The nearest round number, in tens or in twos. A mean length of prompts is often off by a token or two.
std::int64_t round_length(double tokens) {
  tokens = std::isnan(tokens) ? 1 : std::clamp(tokens, 1.0, 1e12);
  const auto rounded = [&](double base, int digits) {
    const double step =
        std::max(1.0, std::pow(base, std::floor(std::log(tokens) / std::log(base)) + 1 - digits));
    return std::round(tokens / step) * step;
  };
  const double in_tens = rounded(10, 2);
  const double in_twos = rounded(2, 4);
  return std::llround(std::abs(in_twos - tokens) <= std::abs(in_tens - tokens) ? in_twos : in_tens);
}

/// Leaves out what is no amount.
template <typename Texts>
std::vector<double> amounts_in(const Texts& texts) {
  std::vector<double> amounts;
  for (const std::string& text : texts) {
    if (const std::optional<double> amount = parse_amount_of_work(text)) amounts.push_back(*amount);
  }
  return amounts;
}

std::vector<double> sorted_amounts(const std::set<std::string>& texts) {
  std::vector<double> amounts = amounts_in(texts);
  std::ranges::sort(amounts);
  return amounts;
}

bool is_wide_gap(double less, double more) { return more > less * kPlainlyDifferent; }

/// The logarithms of one side's amounts.
struct Level {
  explicit Level(std::vector<double> amounts) : median(median_of(amounts)) {
    const auto count = static_cast<double>(amounts.size());
    for (double& amount : amounts) amount = std::log(amount);
    const double mean = std::accumulate(amounts.begin(), amounts.end(), 0.0) / count;
    for (const double amount : amounts)
      squared_error += std::pow(amount - mean, 2) / count / std::max(count - 1, 1.0);
  }

  double median;
  double squared_error = 0;
};

/// As where each round has its own length, and one side always does less.
bool differ_in_step(const std::vector<double>& earlier, std::vector<double> later) {
  // More than elsewhere, since a few pairs often look steady by luck.
  constexpr double kErrorsOfLuck = 6;
  constexpr std::size_t kFewestPairs = 4;
  if (earlier.size() != later.size() || later.size() < kFewestPairs) return false;
  for (std::size_t at = 0; at < later.size(); ++at) later[at] /= earlier[at];
  const Level ratios(later);
  return std::abs(std::log(ratios.median)) > kErrorsOfLuck * std::sqrt(ratios.squared_error);
}

void add_change(WorkChange& change, const std::string& key, const Strings& before, const Strings& after) {
  constexpr double kErrorsOfLuck = 3;
  constexpr double kLargestRounding = 0.06;
  const std::vector<double> earlier = amounts_in(before);
  const std::vector<double> later = amounts_in(after);
  if (earlier.empty() || later.empty() || key == "version") {
    if (std::ranges::find_first_of(before, after) != before.end()) return;
    change.amounts.push_back(
        formatted("{} ({}, {})", key, before.front().substr(0, 8), after.front().substr(0, 8)));
    change.size = INFINITY;
    return;
  }
  const Level from(earlier);
  const Level to(later);
  const double size = std::abs(std::log(to.median / from.median));
  if ((before.front().starts_with(kRounded) || after.front().starts_with(kRounded)) &&
      size <= kLargestRounding)
    return;
  if (size <= kErrorsOfLuck * std::sqrt(from.squared_error + to.squared_error) &&
      !differ_in_step(earlier, later))
    return;
  change.amounts.push_back(formatted("{} ({:g}, {:g})", key, from.median, to.median));
  change.size = std::max(change.size, size);
}

}  // namespace

std::optional<double> parse_amount_of_work(std::string_view text) {
  const double amount = parse_number(text.substr(text.starts_with(kRounded) ? 1 : 0)).value_or(0);
  return amount > 0 && std::isfinite(amount) ? std::optional(amount) : std::nullopt;
}

bool are_one_length(const std::set<std::string>& lengths) {
  const std::vector<double> amounts = sorted_amounts(lengths);
  return std::ranges::adjacent_find(amounts, is_wide_gap) == amounts.end();
}

std::string nominal_length(const std::set<std::string>& lengths, const std::string& length) {
  std::set<std::string> all = lengths;
  all.insert(length);
  const std::vector<double> amounts = sorted_amounts(all);
  auto first = std::ranges::find(amounts, parse_number(length).value_or(0));
  if (first == amounts.end()) return length;
  auto last = first;
  while (first != amounts.begin() && !is_wide_gap(*(first - 1), *first)) --first;
  while (last + 1 != amounts.end() && !is_wide_gap(*last, *(last + 1))) ++last;
  return std::to_string(round_length(median_of({first, last + 1})));
}

bool counts_requests(const std::string& metric) {
  return is_one_of(metric, {kErrorRateMetric, kCompleted, "failed"});
}

void add_work(Work& work, const std::string& settings) {
  if (!has_facts(settings)) return;
  const StoredSettings stored(settings);
  for (const auto& [key, value] : stored.facts) {
    if (key != kStatedUnit) work[key].push_back(value);
  }
}

Work work_in(std::span<const std::string* const> settings) {
  Work work;
  for (const std::string* own : settings) {
    if (own != nullptr) add_work(work, *own);
  }
  return work;
}

// Tokenizers count a prompt's first token or not, which must not cost every short prompt its verdict.
bool WorkChange::is_large() const {
  constexpr double kLargestSlip = 0.02;
  return size > kLargestSlip;
}

bool WorkChange::may_explain(double change) const { return is_large() || size > std::abs(change) / 2; }

WorkChange change_of_work(const Work& before, const Work& after) {
  WorkChange change;
  for (const auto& [key, amounts] : before) {
    if (after.contains(key)) add_change(change, key, amounts, after.at(key));
  }
  return change;
}

}  // namespace sweepd
