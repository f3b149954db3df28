#include "results/series/mean_choice.hpp"

#include "results/measurement.hpp"
#include "results/series/scale.hpp"
#include "results/series/units.hpp"

namespace sweepd {
namespace {

bool is_speed(const Series& series) {
  const std::string dimension = parse_unit(series.unit).dimension;
  return dimension == "s" || dimension.ends_with("/s");
}

bool may_be_averaged(const Series& series) {
  const bool is_memory_of_job =
      is_cost_of_job(series.job, series.benchmark, series.metric) && !is_speed(series);
  return series.better != Better::kUnknown && !is_memory_of_job && !is_pass_rate_metric(series.metric) &&
         !is_error_rate(series.metric, series.unit);
}

}  // namespace

std::vector<std::size_t> series_for_mean(const std::vector<Series>& series,
                                         const std::function<bool(std::size_t index)>& usable) {
  std::vector<std::size_t> chosen;
  bool has_other_metrics = false;
  for (std::size_t index = 0; index < series.size(); ++index) {
    if (!may_be_averaged(series[index]) || !usable(index)) continue;
    chosen.push_back(index);
    has_other_metrics |= !is_speed(series[index]);
  }
  if (!has_other_metrics) return chosen;
  std::set<SeriesKey> with_speed;
  for (const std::size_t index : chosen) {
    if (is_speed(series[index])) with_speed.insert(series[index].without_metric());
  }
  std::erase_if(chosen, [&](std::size_t index) {
    return !is_speed(series[index]) && with_speed.contains(series[index].without_metric());
  });
  return chosen;
}

std::size_t count_benchmarks(const std::vector<Series>& series, const std::vector<std::size_t>& chosen) {
  std::set<SeriesKey> benchmarks;
  for (const std::size_t index : chosen) benchmarks.insert(series[index].without_metric());
  return benchmarks.size();
}

}  // namespace sweepd
