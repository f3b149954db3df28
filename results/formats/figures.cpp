#include "results/formats/figures.hpp"

#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {

Figures::Figures(Readings& readings, Measurement common, std::string failure)
    : readings_(readings), common_(std::move(common)), failure_(std::move(failure)) {
  if (common_.record != kStatedRepeat) common_.record = ++readings.records;
}

void Figures::add(const std::string& metric, const Json& value, const std::string& unit, Better better,
                  bool is_main) {
  if (!is_main && (value.is_null() || (value.is_string() && value.get_ref<const std::string&>().empty())))
    return;
  Measurement measurement = common_;
  measurement.metric = metric;
  measurement.unit = unit;
  measurement.better = better;
  measurement.main = is_main;
  if (failure_.empty()) {
    readings_.add(std::move(measurement), value);
  } else if (is_main) {
    readings_.drop(std::move(measurement), failure_);
  } else {
    readings_.pass_over(std::move(measurement), failure_);
  }
}

void Figures::add_other(const std::string& metric, const Json& value) {
  const Measurement meant = readings_.interpret({common_.benchmark, metric});
  if (value.is_number()) add(metric, value, meant.unit, meant.better, false);
}

void Figures::add_error_rate(double share) {
  Measurement measurement = common_;
  measurement.metric = kErrorRateMetric;
  measurement.unit = "";
  readings_.add_number(std::move(measurement), share);
}

}  // namespace sweepd
