#include "results/scores/main_figure.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/format.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "results/series/mean_choice.hpp"
#include "results/series/units.hpp"
#include "results/stats/median.hpp"

namespace sweepd {

namespace {

bool is_of_job(const Series& series) { return is_cost_of_job(series.job, series.benchmark, series.metric); }

}  // namespace

void MainFigures::add(const std::string& config, const Series& series, double value) {
  if (value <= 0) return;
  const Unit unit = parse_unit(series.unit);
  const auto [entry, is_new] = indexes_.try_emplace({series.key(), unit.dimension}, series_.size());
  if (is_new) {
    series_.push_back(series);
    values_.emplace_back();
  }
  values_[entry->second][config].push_back(Conversion(unit, parse_unit(series_[entry->second].unit))(value));
}

std::vector<std::size_t> MainFigures::chosen_series() const {
  const bool has_results = !std::ranges::all_of(series_, is_of_job);
  const auto counts = [&](std::size_t index) { return !has_results || !is_of_job(series_[index]); };
  std::set<std::string> configs;
  for (std::size_t index = 0; index < series_.size(); ++index) {
    if (!counts(index)) continue;
    for (const auto& [config, values] : values_[index]) configs.insert(config);
  }
  const auto is_shared = [&](std::size_t index) {
    return counts(index) && values_[index].size() == configs.size();
  };

  std::map<std::pair<std::string, Better>, std::vector<std::size_t>> by_unit;
  for (const std::size_t index : series_for_mean(series_, is_shared))
    by_unit[{series_[index].unit, series_[index].better}].push_back(index);
  std::vector<std::size_t> chosen;
  for (const auto& [unit, indexes] : by_unit) {
    if (indexes.size() > chosen.size()) chosen = indexes;
  }
  for (std::size_t index = 0; index < series_.size() && chosen.empty(); ++index) {
    if (is_shared(index)) chosen.push_back(index);
  }
  return chosen;
}

std::map<std::string, MainFigure> MainFigures::by_config() const {
  const std::vector<std::size_t> chosen = chosen_series();
  if (chosen.empty()) return {};
  const Series& first = series_[chosen.front()];
  MainFigure figure{.unit = first.unit,
                    .benchmarks = chosen.size(),
                    .metric = first.metric,
                    .better = first.better,
                    .is_wall_time = is_of_job(first)};
  if (chosen.size() == 1) figure.name = first.benchmark;
  std::map<std::string, double> log_sums;
  for (const std::size_t index : chosen) {
    if (series_[index].metric != first.metric) figure.metric.clear();
    for (const auto& [config, values] : values_[index]) log_sums[config] += std::log(median_of(values));
  }
  std::map<std::string, MainFigure> figures;
  for (const auto& [config, sum] : log_sums) {
    figure.value = std::exp(sum / static_cast<double>(chosen.size()));
    figures[config] = figure;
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
