#pragma once

#include "results/formats/readings.hpp"

namespace sweepd {

/// What one record says of one benchmark, where the format fixes each metric's unit and direction.
class Figures {
 public:
  /// If `failure` is not empty, the main figures are flagged with it and none is kept.
  Figures(Readings& readings, Measurement common, std::string failure = "");

  void add_cost(const std::string& metric, const Json& value, const std::string& unit, bool is_main = false) {
    add(metric, value, unit, Better::kLower, is_main);
  }
  void add_gain(const std::string& metric, const Json& value, const std::string& unit, bool is_main = false) {
    add(metric, value, unit, Better::kHigher, is_main);
  }
  /// A figure that is not main is passed over where it is absent.
  void add(const std::string& metric, const Json& value, const std::string& unit, Better better,
           bool is_main);

  /// For a metric that the reader does not know. Its name must say what it is.
  void add_other(const std::string& metric, const Json& value);

  /// It stands even where the other figures have failed.
  void add_error_rate(double share);

 private:
  Readings& readings_;
  Measurement common_;
  std::string failure_;
};

}  // namespace sweepd
