#include "results/goals/load_search.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/format.hpp"
#include "base/text.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

/// From one load of a ladder to the next, as a logarithm.
constexpr double kLadderStep = 0.06;
/// Up to here, a ladder of whole loads has them all.
constexpr int kLastOfAllWholeLoads = 50;

/// Rising, from the lowest to the highest.
std::vector<double> ladder_of(const CapacitySpec& range, double offset) {
  std::vector<double> loads{range.from, range.to};
  const auto first = static_cast<int>(std::floor(std::log(range.from) / kLadderStep)) - 1;
  for (int rung = first; rung * kLadderStep < std::log(range.to); ++rung) {
    const double load = parse_number(formatted("{:.3g}", std::exp((rung + offset) * kLadderStep))).value();
    loads.push_back(range.whole ? std::round(load) : load);
  }
  for (int load = 1; range.whole && load <= kLastOfAllWholeLoads; ++load) loads.push_back(load);
  std::erase_if(loads, [&](double load) { return load < range.from || load > range.to; });
  std::ranges::sort(loads);
  loads.erase(std::unique(loads.begin(), loads.end()), loads.end());
  return loads;
}

std::ptrdiff_t nearest_rung(const std::vector<double>& ladder, double load) {
  const auto distance = [load](double rung) { return std::abs(std::log(rung / load)); };
  return std::ranges::min_element(ladder, {}, distance) - ladder.begin();
}

/// How far from the load that met to the one that missed the first target is crossed, from 0 to 1. Half way
/// where the figures do not say, as after a timeout.
double crossing_between(const LoadProbe& met, const LoadProbe& missed, const std::vector<Target>& targets) {
  std::optional<double> first;
  for (std::size_t at = 0; at < std::min(met.values.size(), missed.values.size()); ++at) {
    const Target& target = targets.at(at);
    const double below = met.values[at].value_or(0);
    const std::optional<double> above = missed.values[at];
    if (!above || target.is_met_by(*above)) continue;
    const bool has_ratios = below > 0 && *above > 0 && target.limit > 0;
    const double share = has_ratios ? std::log(target.limit / below) / std::log(*above / below) : 0.5;
    first = std::min(first.value_or(1), share);
  }
  return first.value_or(0.5);
}

double capacity_between(const LoadProbe& met, const LoadProbe& missed, const CapacitySpec& range,
                        const std::vector<Target>& targets) {
  const double load = met.load * std::pow(missed.load / met.load, crossing_between(met, missed, targets));
  return range.whole ? std::clamp(std::floor(load), met.load, missed.load - 1) : load;
}

}  // namespace

void KnownCapacities::add(const LoadSearch& search, bool is_own, bool is_of_round) {
  (is_of_round ? of_round : of_all).push_back(search.load);
  if (is_own && !is_of_round) own.push_back(search.load);
}

// With noise, a search tends to end near its guess. So configs share one unless they are far apart, or each
// would keep the luck of its first round.
std::optional<double> KnownCapacities::guess() const {
  constexpr double kFarApart = 3 * kLadderStep;
  if (of_all.empty()) return of_last_run || of_round.empty() ? of_last_run : median_of(of_round);
  const double shared = median_of(of_all);
  if (own.empty() || std::abs(std::log(median_of(own) / shared)) < kFarApart) return shared;
  return median_of(own);
}

LoadSearch begin_load_search(const CapacitySpec& range, std::uint64_t seed, int round,
                             std::optional<double> guess) {
  // Steps of the golden ratio spread any few rounds evenly.
  const double offset = std::fmod(static_cast<double>(seed % 1000) / 1000 + round * std::numbers::phi, 1);
  const std::vector<double> ladder = ladder_of(range, offset);
  const std::ptrdiff_t rung = guess ? nearest_rung(ladder, *guess) : (std::ssize(ladder) - 1) / 2;
  return {.guess = guess, .offset = offset, .load = ladder.begin()[rung]};
}

void advance_load_search(LoadSearch& search, const CapacitySpec& range, const std::vector<Target>& targets,
                         LoadProbe probe) {
  search.probes.push_back(std::move(probe));
  // Each probe lies between the last that met and the last that missed, so those two are the closest.
  const LoadProbe* met = nullptr;
  const LoadProbe* missed = nullptr;
  for (const LoadProbe& one : search.probes) (one.is_met() ? met : missed) = &one;
  const std::vector<double> ladder = ladder_of(range, search.offset);
  const std::ptrdiff_t low = met == nullptr ? -1 : nearest_rung(ladder, met->load);
  const std::ptrdiff_t high = missed == nullptr ? std::ssize(ladder) : nearest_rung(ladder, missed->load);

  if (high - low <= 1) {
    if (met == nullptr) {
      search.state = SearchState::kLowestMisses;
      search.load = range.from;
    } else if (missed == nullptr) {
      search.state = SearchState::kHighestMeets;
      search.load = range.to;
    } else {
      search.state = SearchState::kFound;
      search.load = capacity_between(*met, *missed, range, targets);
    }
    return;
  }

  std::ptrdiff_t next = (low + high) / 2;
  const std::ptrdiff_t stride = std::ptrdiff_t{1} << (search.probes.size() - 1);
  if (search.guess && missed == nullptr) next = low + stride;
  if (search.guess && met == nullptr) next = high - stride;
  // The lowest load tells a broken job from an overloaded one.
  if (!search.guess && std::ranges::all_of(search.probes, &LoadProbe::has_failed)) next = 0;
  search.load = ladder.begin()[std::clamp(next, low + 1, high - 1)];
}

ProbeCounts count_probes(const CapacitySpec& range) {
  constexpr std::size_t kTypicalWithGuess = 3;
  const std::size_t halvings = std::bit_width(ladder_of(range, 0).size());
  return {halvings, std::min(halvings, kTypicalWithGuess), 2 * halvings + 2};
}

}  // namespace sweepd
