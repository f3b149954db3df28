#include "sweeps/plan/bisect/package_search.hpp"
#include "tests/support/simulated_bisection.hpp"
#include "tests/support/simulation.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

constexpr SearchRules kSixPercent{0.06, Direction::kBoth};

SimulatedBisection bisect_line(std::size_t length,
                               const std::function<std::optional<double>(std::size_t)>& cost) {
  const Strings line = numbered_line(length);
  return simulate_bisection(
      [&](const Evidence& evidence) { return search_line(line, evidence, kSixPercent); },
      [&](const std::string& point) { return cost(std::stoul(point)); });
}

Strings blamed_in(const SimulatedBisection& done) {
  Strings pairs;
  for (const Culprit& culprit : done.findings.culprits)
    pairs.push_back(culprit.before + ".." + culprit.after);
  return pairs;
}

TEST(Bisection, FindsAStepAnywhereUnderNoise) {
  for (std::size_t step = 1; step < 32; ++step) {
    Noise noise(step);
    const auto done = bisect_line(
        32, [&](std::size_t at) { return (at >= step ? 0.1 : 0) + std::log(noise.factor(0.02, 0.05)); });
    EXPECT_EQ(blamed_in(done), Strings{formatted("{}..{}", step - 1, step)});
  }
}

TEST(Bisection, BlamesNobodyForADrift) {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    Noise noise(seed);
    const auto done = bisect_line(
        64, [&](std::size_t at) { return static_cast<double>(at) * 0.002 + 0.01 * noise.normal(); });
    EXPECT_EQ(blamed_in(done), Strings());
    EXPECT_THAT(done.findings.doubt, testing::HasSubstr("slow drift"));
  }
}

TEST(Bisection, IsNotMisledByCrashesAtRandom) {
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    Noise noise(seed);
    const auto done = bisect_line(32, [&](std::size_t at) {
      return noise.chance(0.25) ? std::nan("") : (at >= 20 ? 0.2 : 0) + 0.01 * noise.normal();
    });
    EXPECT_EQ(blamed_in(done), Strings{"19..20"}) << seed;
  }
}

TEST(Bisection, MostlyFindsWhereATestTurnedFlakyAndNeverBlamesAnother) {
  int found = 0;
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    Noise noise(seed);
    const auto done =
        bisect_line(32, [&](std::size_t at) { return at >= 20 && noise.chance(0.6) ? std::nan("") : 0; });
    for (const Culprit& culprit : done.findings.culprits) EXPECT_EQ(culprit.after, "20") << seed;
    found += done.findings.culprits.empty() ? 0 : 1;
  }
  EXPECT_GE(found, 30);
}

TEST(Bisection, GetsPastALongStretchThatDoesNotBuild) {
  for (const auto& [step, range] :
       {std::pair<std::size_t, const char*>{100, "99..100"}, {500, "299..700"}, {701, "700..701"}}) {
    const auto done = bisect_line(1000, [step = step](std::size_t at) {
      return at >= 300 && at < 700 ? std::nullopt : std::optional(at >= step ? 0.2 : 0);
    });
    EXPECT_EQ(blamed_in(done), Strings{range});
    EXPECT_LE(done.builds, 45);
  }
}

TEST(Bisection, FindsThePackagesThatAreSlowTogether) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    Noise noise(seed);
    std::string guilty(12, '0');
    for (int pick = 0; pick < 2; ++pick) guilty[noise.below(guilty.size())] = '1';
    const auto done = simulate_bisection(
        [&](const Evidence& evidence) {
          return search_packages(guilty.size(), evidence, {0.1, Direction::kIncrease});
        },
        [&](const std::string& mix) {
          const bool is_slow = std::equal(guilty.begin(), guilty.end(), mix.begin(), std::less_equal<>());
          return (is_slow ? 0.3 : 0) + 0.01 * noise.normal();
        });
    EXPECT_EQ(blamed_in(done), Strings{std::string(12, '0') + ".." + guilty}) << seed;
  }
}

}  // namespace
}  // namespace sweepd
