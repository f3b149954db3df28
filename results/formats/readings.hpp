#pragma once

#include <functional>
#include <set>

#include "results/measurement.hpp"

namespace sweepd {

/// What a record says of a metric. Empty texts were not given.
struct NamedMetric {
  std::string benchmark;
  std::string metric;
  std::string unit;
  std::optional<Better> better;
};

/// Gathers what a file holds. All formats go through it, so all treat units and bad values alike.
class Readings {
 public:
  /// Infers what the record and the rules leave open. With no metric, it is a time in seconds.
  [[nodiscard]] Measurement interpret(NamedMetric named) const;
  /// Times become seconds. A value that no working benchmark gives is flagged and dropped.
  void add(Measurement measurement, const Json& value);
  void add_number(Measurement measurement, double value);
  /// For a value that the harness itself marks as failed.
  void drop(Measurement measurement, const std::string& cause);
  /// The same, where the launch's other repeats of it would say nothing of this one.
  void fail_all_repeats(Measurement measurement, const std::string& cause);
  /// The same for a whole benchmark.
  void flag(const std::string& name, const std::string& cause);
  /// Keeps the first few.
  void doubt(const std::string& text);
  /// Turns `tests` into measurements. Apart from reading, because one launch's reports are summed first.
  void add_pass_rates();

  std::vector<MetricRule> rules;
  /// If set, it gets the measurements in place of the list.
  std::function<void(Measurement)> sink;
  std::function<void(const Measurement&)> on_dropped;

  std::vector<Measurement> measurements;
  std::size_t count = 0;
  std::map<std::string, TestTally> tests;  ///< By suite.
  Strings flagged;                         ///< The first of them: "gemm time (not a number)".
  std::size_t flagged_count = 0;
  std::set<std::string> doubts;  ///< About how the file was understood.
  std::uint32_t records = 0;     ///< The last number given to one.
  /// Values of different things that their file gives one name. They are told apart by size at its end.
  std::map<Strings, std::vector<Measurement>> unnamed;
  /// Helion's, by kernel and shape. An accuracy of zero, anywhere in the file, condemns its provider's.
  std::map<Strings, std::vector<Measurement>> unchecked;
  /// Text formats that another file of the launch has given already.
  std::set<std::string> known_formats;
};

bool applies_to(const MetricRule& rule, const std::string& benchmark, const std::string& metric);

constexpr std::size_t kMostFlaggedNames = 1000;

}  // namespace sweepd
