#include "results/measurement.hpp"

#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

constexpr std::size_t kLongestBenchmarkName = 4096;

/// A fraction, because dividing by 1000 rounds correctly and multiplying by 0.001 does not.
struct SecondsPerUnit {
  double numerator;
  double denominator;
};

std::optional<SecondsPerUnit> time_scale(std::string_view unit) {
  if (is_one_of(unit, {"s", "sec", "second", "seconds"})) return {{1, 1}};
  if (is_one_of(unit, {"ms", "msec", "millisecond", "milliseconds"})) return {{1, 1e3}};
  if (is_one_of(unit, {"us", "\u00b5s", "\u03bcs", "usec", "microsecond", "microseconds"})) return {{1, 1e6}};
  if (is_one_of(unit, {"ns", "nsec", "nanosecond", "nanoseconds"})) return {{1, 1e9}};
  if (is_one_of(unit, {"min", "minute", "minutes"})) return {{60, 1}};
  if (is_one_of(unit, {"h", "hour", "hours"})) return {{3600, 1}};
  return std::nullopt;
}

double number_in(const Json& value) {
  if (value.is_number()) return value.get<double>();
  // Shell scripts often quote their numbers.
  if (value.is_string()) return parse_number(trim(value.get_ref<const std::string&>())).value_or(NAN);
  return NAN;
}

}  // namespace

SWEEPD_DEFINE_JSON(Measurement, benchmark, metric, value, unit, better, main);

void Readings::add(Measurement measurement, const Json& value) {
  if (measurement.benchmark.size() + measurement.metric.size() + measurement.unit.size() >
      kLongestBenchmarkName) {
    fail(Fault::kInput, "the name '{}' is longer than the limit of {} bytes",
         one_line(measurement.benchmark, 60), kLongestBenchmarkName);
  }
  measurement.value = number_in(value);
  const auto scale = time_scale(measurement.unit);
  if (scale) {
    measurement.value = measurement.value * scale->numerator / scale->denominator;
    measurement.unit = "s";
  }
  const char* problem = !std::isfinite(measurement.value) ? "not a finite number"
                        : scale && measurement.value <= 0 ? "a time of zero or less"
                                                          : nullptr;
  if (problem == nullptr) return measurements.push_back(std::move(measurement));
  flagged.push_back(one_line(formatted("{} {} ({})", measurement.benchmark, measurement.metric, problem)));
}

}  // namespace sweepd
