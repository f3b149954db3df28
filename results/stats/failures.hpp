#pragma once

#include <cstddef>
#include <vector>

#include "results/stats/looks.hpp"
#include "results/stats/matchup.hpp"
#include "results/stats/rules.hpp"

namespace sweepd {

/// How often each side was to give a value, and did not.
struct Failures {
  std::size_t tried_before = 0;
  std::size_t before = 0;
  std::size_t tried = 0;
  std::size_t now = 0;

  /// Whether the candidate never gave it, and the baseline always did.
  [[nodiscard]] bool is_gone() const { return tried > 0 && now == tried && before == 0 && tried_before > 0; }
  /// Whether a side gave it in only some of its launches.
  [[nodiscard]] bool is_flaky() const {
    return (before > 0 && before < tried_before) || (now > 0 && now < tried);
  }
  /// The candidate's share of failures less the baseline's.
  [[nodiscard]] double rise() const;
};

Failures failures_of(const Matchup& matchup, const Series& series, std::size_t index);

/// The test behind `missing`, which has an error rate of its own.
class MissingTest {
 public:
  MissingTest(const std::vector<Series>& series, const std::vector<Matchup>& matchups,
              const ComparisonRules& rules, const Looks& looks);

  [[nodiscard]] bool has_begun_to_fail(const Failures& failures) const;

 private:
  std::size_t flaky_ = 0;
  double risk_ = 0;
};

}  // namespace sweepd
