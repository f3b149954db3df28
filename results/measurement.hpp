#pragma once

#include "sweeps/spec/series_key.hpp"
#include "sweeps/spec/series_rules.hpp"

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
  /// Stored apart from the variant, which gets those that the harness varies when it is read.
  std::string settings;
  /// While a file is read: values with one number are repeats by their format. Not stored.
  std::uint32_t record = 0;

  /// Within its launch, so without a job or a cell.
  [[nodiscard]] SeriesKey key() const {
    return {.benchmark = benchmark, .variant = variant, .metric = metric};
  }
};
SWEEPD_DECLARE_JSON(Measurement);

/// The `record` of a repeat that says of itself that it failed.
constexpr std::uint32_t kFailedRepeat = UINT32_MAX;
/// That of a record that says of itself that it is one of several runs.
constexpr std::uint32_t kStatedRepeat = UINT32_MAX - 1;

/// The share of a load's requests that failed, from 0 to 1.
constexpr const char* kErrorRateMetric = "error_rate";
/// A setting that loses a larger share may look good for having dropped its slowest requests.
constexpr double kMostLostRequests = 0.01;

/// The advice for a metric whose direction is unknown.
std::string how_to_state_direction(const std::string& benchmark, const std::string& metric);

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

/// Whether a job's rules make the metric a main one. Nothing if they do not say.
std::optional<bool> is_main_by_rules(const std::vector<MetricRule>& rules, const SeriesKey& key);

/// Whether it is one of the two that sweepd measures of every task.
inline bool is_cost_of_job(const std::string& job, const std::string& benchmark, const std::string& metric) {
  return benchmark == job && (metric == "wall_time" || metric == "max_rss");
}

}  // namespace sweepd
