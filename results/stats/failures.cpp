#include "results/stats/failures.hpp"

#include <algorithm>

#include "results/stats/distributions.hpp"

namespace sweepd {
namespace {

int concluded_tasks(const ConfigSamples& samples, const Series& series) {
  const auto found = samples.concluded.find(series.place);
  return found == samples.concluded.end() ? 0 : found->second;
}

double share_of(std::size_t part, std::size_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

double Failures::rise() const { return share_of(now, tried) - share_of(before, tried_before); }

Failures failures_of(const Matchup& matchup, const Series& series, std::size_t index) {
  const auto count = [&](const ConfigSamples& side) {
    const std::size_t given = side.of(index).size();
    const auto tried = static_cast<std::size_t>(concluded_tasks(side, series));
    return side.launches_are_files && given > 0 ? std::pair(given, std::size_t{0})
                                                : std::pair(tried, tried - std::min(given, tried));
  };
  const auto [tried_before, before] = count(*matchup.baseline);
  const auto [tried, now] = count(*matchup.candidate);
  return {tried_before, before, tried, now};
}

// A benchmark that never fails cannot raise a false alarm, so only the flaky ones share the risk.
MissingTest::MissingTest(const std::vector<Series>& series, const std::vector<Matchup>& matchups,
                         const ComparisonRules& rules, const Looks& looks) {
  for (const Matchup& matchup : matchups) {
    for (std::size_t index = 0; index < series.size(); ++index) {
      if (!rules.tails.contains(index) && failures_of(matchup, series[index], index).is_flaky()) ++flaky_;
    }
  }
  risk_ = looks.even_risk(flaky_ + 1);
}

bool MissingTest::has_begun_to_fail(const Failures& failures) const {
  if (failures.now == 0 || failures.before == failures.tried_before) return false;
  // Where nothing comes and goes, there is no luck to allow for.
  if (flaky_ == 0) return failures.is_gone();
  return chance_of_as_many_failures(failures.tried_before, failures.before, failures.tried, failures.now) <=
         risk_;
}

}  // namespace sweepd
