#include "results/formats/figures.hpp"

#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {

Figures::Figures(Readings& readings, Measurement common, std::string failure)
    : readings_(readings), common_(std::move(common)), failure_(std::move(failure)) {
  common_.record = ++readings.records;
}

void Figures::add(const std::string& metric, const Json& value, const std::string& unit, Better better,
                  bool is_main) {
  const bool is_nothing =
      value.is_null() || value == 0 ||
      (value.is_string() && parse_number(trim(value.get_ref<const std::string&>())).value_or(0) == 0);
  if (!is_main && (is_nothing || !failure_.empty())) return;
  Measurement measurement = common_;
  measurement.metric = metric;
  measurement.unit = unit;
  measurement.better = better;
  measurement.main = is_main;
  if (failure_.empty()) {
    readings_.add(std::move(measurement), value);
  } else {
    readings_.drop(std::move(measurement), failure_);
  }
}

std::int64_t nominal_length(double tokens) {
  tokens = std::isnan(tokens) ? 1 : std::clamp(tokens, 1.0, 1e12);
  const auto rounded = [&](double base, int digits) {
    const double step =
        std::max(1.0, std::pow(base, std::floor(std::log(tokens) / std::log(base)) + 1 - digits));
    return std::round(tokens / step) * step;
  };
  const double in_tens = rounded(10, 2);
  const double in_twos = rounded(2, 4);
  return std::llround(std::abs(in_twos - tokens) <= std::abs(in_tens - tokens) ? in_twos : in_tens);
}

}  // namespace sweepd
