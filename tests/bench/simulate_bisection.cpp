// Made-up histories through sweepd's own search, beside TorchBench's rule of one launch and a threshold.

#include <cstdio>

#include "tests/support/simulated_bisection.hpp"
#include "tests/support/simulation.hpp"

namespace sweepd {
namespace {

struct History {
  const char* name;
  std::size_t commits;
  std::size_t steps;
  double size;
  double threshold;
};

using Positions = std::set<std::size_t>;

/// Tune the search on lower seeds, so that the figures come from histories it has not seen.
constexpr int kFirstSeed = 1'000'000;

void search_by_threshold(const std::vector<double>& once, std::size_t first, std::size_t last,
                         double threshold, Positions& blamed) {
  if (std::abs(once[last] - once[first]) < threshold) return;
  if (last == first + 1) {
    blamed.insert(last);
    return;
  }
  search_by_threshold(once, first, (first + last) / 2, threshold, blamed);
  search_by_threshold(once, (first + last) / 2, last, threshold, blamed);
}

struct Tally {
  double exact = 0;
  double wrong = 0;

  void add(const Positions& truth, const Positions& blamed) {
    exact += blamed == truth ? 1 : 0;
    wrong += std::includes(truth.begin(), truth.end(), blamed.begin(), blamed.end()) ? 0 : 1;
  }
};

void simulate(const History& history, int searches) {
  const Strings line = numbered_line(history.commits);
  const SearchRules rules{std::log1p(history.threshold), Direction::kBoth};
  Tally ours;
  Tally rule;
  double launches = 0;
  double builds = 0;
  for (int seed = kFirstSeed; seed < kFirstSeed + searches; ++seed) {
    Noise noise(static_cast<std::uint64_t>(seed));
    Positions truth;
    while (truth.size() < history.steps) truth.insert(1 + noise.below(history.commits - 1));
    const auto measure = [&](std::size_t commit) {
      return static_cast<double>(std::distance(truth.begin(), truth.upper_bound(commit))) *
                 std::log1p(history.size) +
             std::log(noise.factor(0.02, 0.05));
    };
    const SimulatedBisection done =
        simulate_bisection([&](const Evidence& evidence) { return search_line(line, evidence, rules); },
                           [&](const std::string& point) { return measure(std::stoul(point)); });
    Positions blamed;
    for (const Culprit& culprit : done.findings.culprits) {
      if (culprit.is_verified) blamed.insert(std::stoul(culprit.after));
    }
    ours.add(truth, blamed);
    launches += static_cast<double>(done.launches);
    builds += static_cast<double>(done.builds);
    std::vector<double> once;
    while (once.size() < line.size()) once.push_back(measure(once.size()));
    blamed.clear();
    search_by_threshold(once, 0, once.size() - 1, rules.threshold, blamed);
    rule.add(truth, blamed);
  }
  const double percent = 100.0 / searches;
  std::printf(
      R"({"history": "%s", "commits": %zu, "exact": %g, "wrong": %g, "launches": %.1f, "builds": %.1f, "rule_exact": %g, "rule_wrong": %g})"
      "\n",
      history.name, history.commits, ours.exact * percent, ours.wrong * percent, launches / searches,
      builds / searches, rule.exact * percent, rule.wrong * percent);
}

}  // namespace
}  // namespace sweepd

int main() try {
  using sweepd::History;
  for (const std::size_t commits : {64, 1024}) {
    for (const History& history :
         {History{"10% step", commits, 1, 0.1, 0.06}, History{"5% step", commits, 1, 0.05, 0.03},
          History{"no step", commits, 0, 0, 0.03}, History{"two 10% steps", commits, 2, 0.1, 0.06}})
      sweepd::simulate(history, 1000);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
