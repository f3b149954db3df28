// TorchBench's userbenchmark: {"name", "environ", "metrics"}, where each metric is a number or a status.

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/formats.hpp"
#include "results/identity/metric_names.hpp"
#include "results/identity/settings.hpp"

namespace sweepd {
namespace {

bool is_userbenchmark(const Json& record) {
  return record.contains("name") && record.contains("environ") && member(record, "metrics").is_object();
}

Measurement userbenchmark_measurement(const Readings& readings, const std::string& key) {
  constexpr std::string_view kLabel = "metric=";
  const std::size_t at = key.rfind(kLabel);
  const std::string metric = key.substr(at != std::string::npos ? at + kLabel.size() : 0);
  Measurement measurement = readings.interpret({key, at == std::string::npos ? "value" : metric});
  // TorchBench's own metrics.
  if (measurement.unit.empty() && contains(metric, "latenc") && measurement.better == Better::kLower)
    measurement.unit = "ms";
  if (metric.ends_with("peak_mem")) measurement.unit = "GB";
  // TritonBench's means are over the shapes that worked, so they improve when a slow one fails.
  if (key.starts_with("tritonbench_") && (contains(key, "[x_average") || key.ends_with("-avg")))
    measurement.main = false;
  return measurement;
}

void read_userbenchmark(const Json& record, const ReaderContext& context) {
  Readings& readings = context.readings;
  Settings settings = context.readings.new_settings();
  settings.add("suite", record.at("name"));
  ++readings.records;
  for (const auto& [key, value] : record.at("metrics").items()) {
    Measurement measurement = userbenchmark_measurement(readings, key);
    measurement.settings = settings.text();
    measurement.record = readings.records;
    if (value.is_string() && !parse_number(value.get_ref<const std::string&>())) {
      readings.flag(key, value.get<std::string>());
    } else if (value == 0 && meaning_of(key, measurement.unit).quantity == Quantity::kMemory) {
      readings.drop(std::move(measurement), "no memory at all: it did not run");
    } else {
      readings.add(std::move(measurement), value);
    }
  }
}

}  // namespace

const JsonFormat kUserbenchmarkFormat{"userbenchmark", is_userbenchmark, read_userbenchmark};

}  // namespace sweepd
