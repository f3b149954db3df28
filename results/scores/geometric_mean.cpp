#include "results/scores/geometric_mean.hpp"

#include <algorithm>
#include <cmath>
#include "results/series/mean_choice.hpp"

namespace sweepd {
namespace {

/// A weighted mean for each round. A series that a round lacks counts there as at its own median.
class RoundMeans {
 public:
  void add(const std::vector<Launch>& launches, double weight, Better better) {
    const double factor = better == Better::kHigher ? weight : -weight;
    const double typical = std::log(median_launch(launches));
    for (const Launch& launch : launches)
      departures_[launch.round] += factor * (std::log(launch.value) - typical);
    typical_ += factor * typical;
    weight_ += weight;
  }

  [[nodiscard]] std::vector<Launch> means() const {
    std::vector<Launch> launches;
    launches.reserve(departures_.size());
    for (const auto& [round, departure] : departures_)
      launches.push_back({.round = round, .value = (typical_ + departure) / weight_});
    return launches;
  }

 private:
  std::map<int, double> departures_;
  double typical_ = 0;
  double weight_ = 0;
};

bool is_positive(const std::vector<Launch>& launches) {
  return !launches.empty() &&
         std::all_of(launches.begin(), launches.end(), [](const Launch& launch) { return launch.value > 0; });
}

double weight_of(const Weights& weights, const std::string& benchmark) {
  const auto found = std::find_if(weights.rbegin(), weights.rend(),
                                  [&](const auto& entry) { return matches_name(entry.first, benchmark); });
  return found == weights.rend() ? 1 : found->second;
}

}  // namespace

GeometricScore geometric_score(const std::vector<Series>& series, const Matchup& matchup,
                               const Weights& weights, bool is_paired, double risk) {
  const auto weight = [&](std::size_t index) { return weight_of(weights, series[index].benchmark); };
  const auto baseline = [&](std::size_t index) {
    return comparable_launches(matchup, index, series[index], is_paired);
  };
  const auto is_known = [&](std::size_t index) {
    return weight(index) > 0 &&
           !(matchup.baseline->of(index).empty() && matchup.candidate->of(index).empty());
  };
  const auto is_covered = [&](std::size_t index) {
    return weight(index) > 0 && is_positive(baseline(index)) && is_positive(matchup.candidate->of(index));
  };

  GeometricScore score;
  RoundMeans before;
  RoundMeans after;
  for (const std::size_t index : series_for_mean(series, is_covered)) {
    ++score.covered;
    before.add(baseline(index), weight(index), series[index].better);
    after.add(matchup.candidate->of(index), weight(index), series[index].better);
  }
  score.known = score.covered;
  for (const std::size_t index : series_for_mean(series, is_known)) {
    if (is_covered(index)) continue;
    ++score.known;
    const bool has_collapsed =
        series[index].better == Better::kHigher && !matchup.candidate->of(index).empty();
    if (has_collapsed && is_positive(baseline(index))) score.not_positive.push_back(series[index].benchmark);
  }
  for (std::size_t index = 0; index < series.size(); ++index) {
    if (series[index].better == Better::kUnknown && is_known(index)) ++score.known;
  }
  ShiftEstimator estimator;
  if (score.covered > 0 && score.not_positive.empty())
    score.log_score = shift_between(estimator, matchup, before.means(), after.means(), is_paired, risk);
  return score;
}

}  // namespace sweepd
