#pragma once

#include <functional>
#include <set>

#include "base/metric_rule.hpp"

namespace sweepd {

struct Measurement {
  std::string benchmark;
  std::string metric = "time";
  double value = 0;
  std::string unit = "s";
  Better better = Better::kLower;
  /// Whether this is the figure by which its benchmark is judged.
  bool main = true;
  /// Tells apart benchmarks that their harness gives one name, such as a model under two back ends.
  std::string variant;
};
SWEEPD_DECLARE_JSON(Measurement);

/// For a harness that names a metric and nothing more: the unit in "latency(ms)", and the better way.
Measurement guess_from_metric_name(const std::string& benchmark, const std::string& metric);

struct TestTally {
  std::int64_t passed = 0;
  std::int64_t failed = 0;
  std::int64_t skipped = 0;
  /// Tests that broke before their first subtest, which the other three leave out.
  std::int64_t broken = 0;

  void add(const TestTally& other);
  /// In percent. Nothing if no test passed or failed.
  [[nodiscard]] std::optional<double> rate() const;
};

constexpr const char* kPassRateMetric = "pass_rate(%)";
bool is_pass_rate_metric(std::string_view metric);

/// Gathers what a file holds. All formats go through it, so all treat units and bad values alike.
class Readings {
 public:
  /// Times become seconds. A value that is not a finite number, or is a time of zero or less, is
  /// flagged and dropped.
  void add(Measurement measurement, const Json& value);
  void add_number(Measurement measurement, double value);
  /// For a result that the harness itself marks as failed or skipped.
  void flag(const std::string& name, const std::string& cause);
  /// For a measurement that took the default direction, and looks like a rate.
  void doubt_direction(const Measurement& measurement);
  /// Turns `tests` into measurements. Apart from reading, because one launch's reports are summed first.
  void add_pass_rates();

  std::vector<MetricRule> rules;
  /// If set, it gets the measurements in place of the list.
  std::function<void(Measurement)> sink;

  std::vector<Measurement> measurements;
  std::size_t count = 0;
  std::map<std::string, TestTally> tests;  ///< By suite.
  Strings flagged;                         ///< The first of them: "gemm time (not a number)".
  std::size_t flagged_count = 0;
  std::set<std::string> doubts;  ///< About how the file was understood.
};

constexpr std::size_t kMostFlaggedNames = 1000;

}  // namespace sweepd
