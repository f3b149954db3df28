#include "results/scores/main_figure.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "results/stats/median.hpp"

namespace sweepd {

void MainFigures::add_to(ByUnit& table, const std::string& config, const std::string& place,
                         const Measurement& m) {
  if (m.main && m.value > 0)
    table[{m.unit, m.better}][{m.benchmark, m.metric, m.variant, place}][config].push_back(m.value);
}

void MainFigures::add(const std::string& config, const std::string& place, const Measurement& measurement) {
  add_to(results_, config, place, measurement);
}

void MainFigures::add_wall_time(const std::string& config, const std::string& place,
                                const Measurement& measurement) {
  add_to(wall_times_, config, place, measurement);
}

std::size_t MainFigures::count_configs(const ByUnit& table) {
  std::set<std::string> configs;
  for (const auto& [unit, benchmarks] : table) {
    for (const auto& [key, launches] : benchmarks) {
      for (const auto& [config, values] : launches) configs.insert(config);
    }
  }
  return configs.size();
}

std::map<std::string, MainFigure> MainFigures::by_config() const {
  const ByUnit& table = results_.empty() ? wall_times_ : results_;
  const std::size_t configs = count_configs(table);
  std::map<std::string, MainFigure> figures;
  std::size_t most = 0;
  for (const auto& [unit, benchmarks] : table) {
    std::map<std::string, double> log_sums;
    MainFigure figure{.unit = unit.first, .better = unit.second, .is_wall_time = results_.empty()};
    for (const auto& [key, launches] : benchmarks) {
      if (launches.size() < configs) continue;
      figure.metric = figure.benchmarks == 0 || figure.metric == key[1] ? key[1] : "";
      figure.name = ++figure.benchmarks == 1 ? key[0] : "";
      for (const auto& [config, values] : launches) log_sums[config] += std::log(median_of(values));
    }
    if (figure.benchmarks <= most) continue;
    most = figure.benchmarks;
    for (const auto& [config, sum] : log_sums) {
      figure.value = std::exp(sum / static_cast<double>(most));
      figures[config] = figure;
    }
  }
  return figures;
}

std::string describe(const MainFigure& figure) {
  const std::string metric = figure.is_wall_time ? "wall time" : figure.metric;
  const std::string what = figure.benchmarks == 1 ? formatted("{} of {}", metric, figure.name)
                                                  : formatted("geometric mean of the {} in common{}",
                                                              count_of(figure.benchmarks, "benchmark"),
                                                              metric.empty() ? "" : " (" + metric + ")");
  if (figure.is_wall_time) return what + ", as no job gave a result";
  return what + (figure.better == Better::kUnknown ? ", whose direction is unknown"
                                                   : formatted(", {} is better", name_of(figure.better)));
}

}  // namespace sweepd
