#pragma once

#include <functional>
#include <set>

#include "results/identity/settings.hpp"
#include "results/left_out.hpp"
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
  /// For what is no result to begin with, unless the user has made it a main metric.
  void pass_over(Measurement measurement, const std::string& reason);
  /// The same for several figures of a benchmark.
  void pass_over(const std::string& name, const std::string& reason, std::size_t figures = 1);

  /// Those of one record, to be filled.
  [[nodiscard]] Settings new_settings() const { return Settings(rules.settings); }

  /// Keeps the first few.
  void doubt(const std::string& text);
  /// Turns `tests` into measurements. Apart from reading, because one launch's reports are summed first.
  void add_pass_rates();

  SeriesRules rules;
  /// If set, it gets the measurements in place of the list.
  std::function<void(Measurement)> sink;
  /// It may complete the variant.
  std::function<void(Measurement&)> on_dropped;
  /// It gets each number that becomes a measurement, as the file has it.
  std::function<void(double)> on_number;

  std::vector<Measurement> measurements;
  std::size_t count = 0;
  std::map<std::string, TestTally> tests;  ///< By suite.
  LeftOutList left_out;
  std::set<std::string> doubts;  ///< About how the file was understood.
  std::uint32_t records = 0;     ///< The last number given to one.
  /// Values of different things that their file gives one name. They are told apart by size at its end.
  std::map<Strings, std::vector<Measurement>> unnamed;
  /// Helion's, by kernel and shape. An accuracy of zero, anywhere in the file, condemns its provider's.
  std::map<Strings, std::vector<Measurement>> unchecked;
  /// The serving runs that have their error rate, though each of their v3 records tells it.
  std::set<Strings> served;
  /// By series and key: the first value of a key that is no setting, though it may have been meant as one.
  std::map<Strings, std::string> unread_keys;
  /// Of the rows so far, by which a spreadsheet's total is known.
  double sum_of_rows = 0;
};

}  // namespace sweepd
