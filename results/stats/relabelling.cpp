#include "results/stats/relabelling.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "results/stats/looks.hpp"

namespace sweepd {
namespace {

/// So that values which never vary have a t too.
constexpr double kLeastVariance = 1e-10;
/// Two labellings that differ only by rounding must count as a tie.
constexpr double kRounding = 1e-6;

/// The table's rows, in the order in which the sides get them.
using Labelling = std::vector<std::size_t>;

struct Moments {
  double count = 0;
  double sum = 0;
  double squares = 0;

  void add(double value) {
    if (std::isnan(value)) return;
    count += 1;
    sum += value;
    squares += value * value;
  }
  [[nodiscard]] double scatter() const { return std::max(0.0, squares - sum * sum / count); }
};

Labelling as_measured(const LaunchTable& table) {
  Labelling rows(std::accumulate(table.sides.begin(), table.sides.end(), std::size_t{0}));
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

class Contraster {
 public:
  explicit Contraster(const LaunchTable& table) : table_(table), spreads_(table.columns) {}

  const std::vector<Contrast>& under(const Labelling& rows) {
    contrasts_.clear();
    if (!table_.has_only_pairs) gather(baseline_, rows, 0, table_.sides.front());
    std::size_t first = table_.sides.front();
    for (std::size_t side = 1; side < table_.sides.size(); first += table_.sides[side++]) {
      gather(candidate_, rows, first, table_.sides[side]);
      add_contrasts();
    }
    return contrasts_;
  }

 private:
  struct Spread {
    double variance = 0;
    double scale = 0;  ///< From that to the variance of the difference.
  };

  void gather(std::vector<Moments>& moments, const Labelling& rows, std::size_t first,
              std::size_t count) const {
    moments.assign(table_.columns, {});
    for (std::size_t at = 0; at < count; ++at) {
      const double* values = &table_.values[rows[first + at] * table_.columns];
      const double* partners = &table_.values[rows[table_.has_only_pairs ? at : 0] * table_.columns];
      for (std::size_t column = 0; column < table_.columns; ++column)
        moments[column].add(table_.has_only_pairs ? values[column] - partners[column] : values[column]);
    }
  }

  Contrast plain_contrast(std::size_t column) {
    const Moments& after = candidate_[column];
    if (after.count < 2 || (!table_.has_only_pairs && baseline_[column].count < 2)) return {};
    if (table_.has_only_pairs) {
      spreads_[column] = {after.scatter() / (after.count - 1), 1 / after.count};
      return {after.sum / after.count, 0, after.count - 1, after.count};
    }
    const Moments& before = baseline_[column];
    const double freedom = before.count + after.count - 2;
    spreads_[column] = {(before.scatter() + after.scatter()) / freedom, 1 / before.count + 1 / after.count};
    return {after.sum / after.count - before.sum / before.count, 0, freedom,
            std::min(before.count, after.count)};
  }

  // A variance from a few launches is often far too small, so each is drawn toward the median of all.
  void add_contrasts() {
    constexpr std::size_t kFewestToLearnFrom = 8;
    constexpr double kWeightOfMedian = 3;
    const std::size_t benchmarks = table_.benchmarks;
    const std::size_t first = contrasts_.size();
    variances_.clear();
    for (std::size_t column = 0; column < table_.columns; ++column) {
      contrasts_.push_back(plain_contrast(column));
      if (contrasts_.back().freedom > 0 && column < benchmarks)
        variances_.push_back(spreads_[column].variance);
    }
    const bool has_median = variances_.size() >= kFewestToLearnFrom;
    const auto middle = variances_.begin() + static_cast<std::ptrdiff_t>(variances_.size() / 2);
    std::nth_element(variances_.begin(), middle, variances_.end());
    for (std::size_t column = 0; column < table_.columns; ++column) {
      Contrast& contrast = contrasts_[first + column];
      if (contrast.freedom == 0) continue;
      double scatter = contrast.freedom * spreads_[column].variance;
      if (has_median && column < benchmarks) {
        scatter += kWeightOfMedian * *middle;
        contrast.freedom += kWeightOfMedian;
      }
      contrast.error = std::sqrt((scatter / contrast.freedom + kLeastVariance) * spreads_[column].scale);
    }
  }

  const LaunchTable& table_;
  std::vector<Moments> baseline_;
  std::vector<Moments> candidate_;
  std::vector<Spread> spreads_;
  std::vector<double> variances_;
  std::vector<Contrast> contrasts_;
};

/// Of two sides. A labelling and its mirror image have the same t, and count as one.
double count_labellings(const LaunchTable& table) {
  const std::size_t before = table.sides[0];
  if (table.has_only_pairs) return std::ldexp(0.5, static_cast<int>(before));
  double count = before == table.sides[1] ? 0.5 : 1;
  for (std::size_t at = 1; at <= before; ++at)
    count *= static_cast<double>(table.sides[1] + at) / static_cast<double>(at);
  return count;
}

std::vector<Labelling> all_other_labellings(const LaunchTable& table) {
  const std::size_t before = table.sides[0];
  std::vector<Labelling> all;
  if (table.has_only_pairs) {
    for (std::size_t turned = 1; 2 * turned < std::size_t{1} << before; ++turned) {
      Labelling& rows = all.emplace_back(as_measured(table));
      for (std::size_t round = 0; round < before; ++round) {
        if ((turned >> round & 1) != 0) std::swap(rows[round], rows[before + round]);
      }
    }
    return all;
  }
  std::vector<int> side_of(before, 0);
  side_of.resize(before + table.sides[1], 1);
  while (std::next_permutation(side_of.begin() + (before == table.sides[1] ? 1 : 0), side_of.end())) {
    Labelling& rows = all.emplace_back(as_measured(table));
    std::stable_partition(rows.begin(), rows.end(), [&](std::size_t row) { return side_of[row] == 0; });
  }
  return all;
}

// The shuffle is written out, because std::shuffle differs between standard libraries.
std::vector<Labelling> random_labellings(const LaunchTable& table, std::size_t count) {
  std::mt19937_64 random(table.sides.size());
  const std::size_t stride = table.has_only_pairs ? table.sides.front() : 1;
  std::vector<Labelling> drawn(count, as_measured(table));
  for (Labelling& rows : drawn) {
    for (std::size_t row = rows.size(); row-- > stride;)
      std::swap(rows[row], rows[row % stride + random() % (row / stride + 1) * stride]);
  }
  return drawn;
}

std::vector<Labelling> other_labellings(const LaunchTable& table, double risk) {
  // Among few launches, many labellings resemble the true one, and a small draw would hold too many by luck.
  const double usual = as_measured(table).size() <= 16 ? 1120 : 224;
  const double wanted = std::max(usual, std::min(3 / risk, 6500.0));
  return table.sides.size() == 2 && count_labellings(table) <= wanted
             ? all_other_labellings(table)
             : random_labellings(table, static_cast<std::size_t>(wanted) - 1);
}

// Gaps can leave a labelling with fewer values than any verdict may rest on, and their t would drown all
// others.
double largest_t(const std::vector<Contrast>& contrasts, const LaunchTable& table) {
  const int fewest = fewest_rounds(table.has_only_pairs);
  double largest = 0;
  for (std::size_t cell = 0; cell < contrasts.size(); ++cell) {
    const Contrast& contrast = contrasts[cell];
    const double size = std::abs(contrast.difference);
    if (size > largest * contrast.error && contrast.fewest >= fewest &&
        size >= table.least_changes[cell % table.columns])
      largest = size / contrast.error;
  }
  return largest;
}

}  // namespace

std::vector<Contrast> contrasts_in(const LaunchTable& table) {
  return Contraster(table).under(as_measured(table));
}

// The tables' launches cannot change places with each other, so their chances of reaching a t add up.
std::optional<double> critical_t(const std::vector<LaunchTable>& tables, double risk) {
  std::vector<std::pair<double, double>> reached;  // A t, and the chance of its labelling.
  double chance = 0;
  for (const LaunchTable& table : tables) {
    const std::vector<Labelling> others = other_labellings(table, risk);
    const double each = 1 / static_cast<double>(others.size() + 1);
    chance = std::max(chance, each);
    Contraster contraster(table);
    for (const Labelling& rows : others) reached.emplace_back(largest_t(contraster.under(rows), table), each);
  }
  if (chance > risk) return std::nullopt;
  std::sort(reached.begin(), reached.end(), std::greater());
  for (const auto& [t, each] : reached) {
    chance += each;
    if (chance > risk) return t * (1 + kRounding);
  }
  return std::nullopt;
}

}  // namespace sweepd
