#include "results/main_figure.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/format.hpp"
#include "results/stats/median.hpp"

namespace sweepd {

void MainFigures::add(const std::string& config, const std::string& place, const Measurement& measurement) {
  if (!measurement.main || measurement.value <= 0) return;
  const std::string key =
      formatted("{}\n{}\n{}\n{}", place, measurement.benchmark, measurement.variant, measurement.metric);
  by_unit_[{measurement.unit, measurement.better}][key][config].push_back(measurement.value);
}

std::map<std::string, MainFigure> MainFigures::by_config() const {
  std::set<std::string> configs;
  for (const auto& [unit, benchmarks] : by_unit_) {
    for (const auto& [key, launches] : benchmarks) {
      for (const auto& [config, values] : launches) configs.insert(config);
    }
  }
  std::map<std::string, MainFigure> figures;
  std::size_t most = 0;
  for (const auto& [unit, benchmarks] : by_unit_) {
    std::map<std::string, double> log_sums;
    std::size_t shared = 0;
    for (const auto& [key, launches] : benchmarks) {
      if (launches.size() < configs.size()) continue;
      ++shared;
      for (const auto& [config, values] : launches) log_sums[config] += std::log(median_of(values));
    }
    if (shared <= most) continue;
    most = shared;
    for (const auto& [config, sum] : log_sums)
      figures[config] = {std::exp(sum / static_cast<double>(shared)), unit.first, shared};
  }
  return figures;
}

}  // namespace sweepd
