#include "results/stats/noise.hpp"

#include <algorithm>
#include <cmath>

#include "results/stats/median.hpp"

namespace sweepd {
namespace {

std::vector<Launch> from_their_median(std::vector<Launch> launches) {
  const double median = launches.empty() ? 0 : median_launch(launches);
  for (Launch& launch : launches) launch.value -= median;
  return launches;
}

bool is_beyond_hosts_noise(const Series& series) {
  return series.unit == "B" || is_error_rate(series.metric, series.unit);
}

double median_without(const std::vector<double>& sorted, double value) {
  const auto own =
      static_cast<std::size_t>(std::lower_bound(sorted.begin(), sorted.end(), value) - sorted.begin());
  const auto other = [&](std::size_t at) { return sorted[at < own ? at : at + 1]; };
  return other((sorted.size() - 2) / 2) / 2 + other((sorted.size() - 1) / 2) / 2;
}

}  // namespace

double typical_error(const Matchup& matchup, const std::vector<Launch>& before,
                     const std::vector<Launch>& after, bool is_paired) {
  std::vector<double> sizes;
  for (const std::vector<Launch>* side : {&before, &after}) {
    for (const Launch& launch : from_their_median(*side)) sizes.push_back(std::abs(launch.value));
  }
  const double apart =
      kDeviationsPerDeparture * median_of(sizes) *
      std::sqrt(1 / static_cast<double>(before.size()) + 1 / static_cast<double>(after.size()));
  std::vector<double> pairs = is_paired ? differences_in_rounds(before, after) : std::vector<double>();
  if (pairs.empty()) return apart;
  const double median = median_of(pairs);
  for (double& pair : pairs) pair = std::abs(pair - median);
  constexpr double kCostOfMedian = 1.25;
  const double together = kCostOfMedian * kDeviationsPerDeparture * median_of(pairs) /
                          std::sqrt(static_cast<double>(pairs.size()));
  // A few pairs often look quiet by luck.
  return matchup.spans_nodes || together < apart / 4 ? together : apart;
}

const NoiseSources::Departures& NoiseSources::departures(const ConfigSamples& side,
                                                         std::optional<std::size_t> place) {
  const auto [entry, is_new] = known_.try_emplace({&side, place});
  if (!is_new) return entry->second;
  for (std::size_t index = 0; index < series_.size(); ++index) {
    const Series& series = series_[index];
    if (place.value_or(series.place) != series.place || is_beyond_hosts_noise(series)) continue;
    for (const Launch& launch : from_their_median(logarithms(side.of(index))))
      entry->second[{launch.block, launch.round}].push_back(launch.value);
  }
  for (auto& [slot, values] : entry->second) std::sort(values.begin(), values.end());
  return entry->second;
}

// The host's noise is what goes away when the other benchmarks' departures are taken off.
std::optional<NoiseSource> NoiseSources::of(const Matchup& matchup, std::size_t index) {
  if (is_beyond_hosts_noise(series_[index])) return NoiseSource::kOwn;
  for (const std::optional<std::size_t> place :
       {std::optional(series_[index].place), std::optional<std::size_t>()}) {
    double all = 0;
    double own = 0;
    for (const ConfigSamples* side : {matchup.baseline, matchup.candidate}) {
      const Departures& others = departures(*side, place);
      for (const Launch& launch : from_their_median(logarithms(side->of(index)))) {
        const std::vector<double>& beside = others.at({launch.block, launch.round});
        if (beside.size() < 2) continue;
        all += launch.value * launch.value;
        own += std::pow(launch.value - median_without(beside, launch.value), 2);
      }
    }
    if (all > 0) return own < all / 2 ? NoiseSource::kHost : NoiseSource::kOwn;
  }
  return std::nullopt;
}

}  // namespace sweepd
