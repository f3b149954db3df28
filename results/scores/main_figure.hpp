#pragma once

#include "results/measurement.hpp"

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

/// Each benchmark's median over launches, then their geometric mean. Only benchmarks that every config
/// has, and in the commonest unit among them, count; so the figures of one table can be compared.
class MainFigures {
 public:
  /// `place` tells apart benchmarks of one name in different jobs or cells.
  void add(const std::string& config, const std::string& place, const Measurement& measurement);
  /// It counts only if there is nothing else.
  void add_wall_time(const std::string& config, const std::string& place, const Measurement& measurement);
  [[nodiscard]] std::map<std::string, MainFigure> by_config() const;

 private:
  using Launches = std::map<std::string, std::vector<double>>;  // By config.
  using ByUnit = std::map<std::pair<std::string, Better>, std::map<Strings, Launches>>;
  static void add_to(ByUnit& table, const std::string& config, const std::string& place,
                     const Measurement& measurement);

  static std::size_t count_configs(const ByUnit& table);

  ByUnit results_;
  ByUnit wall_times_;
};

/// "median of sort, lower is better"
std::string describe(const MainFigure& figure);

}  // namespace sweepd
