#pragma once

#include "results/measurement.hpp"
#include "results/stats/samples.hpp"

namespace sweepd {

/// One number to stand for a config in a table. It is a summary, not a verdict.
struct MainFigure {
  double value = 0;
  std::string unit;
  std::size_t benchmarks = 0;
  std::string name;    ///< Of the benchmark, if there is one.
  std::string metric;  ///< Empty if there are several.
  Better better = Better::kLower;
  bool is_wall_time = false;  ///< No config has a result of its own.
};

/// Each series' median over launches, then their geometric mean. It takes those of series_for_mean() that
/// every config has, in the commonest unit among them, so that the figures of one table can be compared. If
/// there are none, it takes the first series that every config has.
class MainFigures {
 public:
  void add(const std::string& config, const Series& series, double value);
  [[nodiscard]] std::map<std::string, MainFigure> by_config() const;

 private:
  /// A job's own time counts only if no job gave a result.
  [[nodiscard]] std::vector<std::size_t> chosen_series() const;

  std::vector<Series> series_;
  std::map<std::pair<SeriesKey, std::string>, std::size_t> indexes_;  ///< By key and dimension.
  std::vector<std::map<std::string, std::vector<double>>> values_;    ///< By series, and then by config.
};

/// "median of sort, lower is better"
std::string describe(const MainFigure& figure);

}  // namespace sweepd
