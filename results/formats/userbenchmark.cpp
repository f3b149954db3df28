// TorchBench's userbenchmark: {"name", "environ", "metrics"}, where each metric is a number or a status.

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/formats.hpp"

namespace sweepd {
namespace {

bool is_userbenchmark(const Json& record) {
  return record.contains("name") && record.contains("environ") && member(record, "metrics").is_object();
}

Measurement userbenchmark_measurement(const std::string& key) {
  constexpr std::string_view kLabel = "metric=";
  const std::size_t at = key.rfind(kLabel);
  const std::string metric = key.substr(at != std::string::npos ? at + kLabel.size() : 0);
  Measurement measurement = guess_from_metric_name(key, metric);
  if (at == std::string::npos) measurement.metric = "value";
  // TorchBench's own metrics.
  if (measurement.unit.empty() && contains(metric, "latenc")) measurement.unit = "ms";
  if (metric.ends_with("peak_mem")) measurement.unit = "GB";
  return measurement;
}

void read_userbenchmark(const Json& record, const ReaderContext& context) {
  for (const auto& [key, value] : record.at("metrics").items()) {
    const bool is_status = value.is_string() && !parse_number(value.get_ref<const std::string&>());
    is_status ? context.readings.flag(key, value.get<std::string>())
              : context.readings.add(userbenchmark_measurement(key), value);
  }
}

}  // namespace

const JsonFormat kUserbenchmarkFormat{"userbenchmark", is_userbenchmark, read_userbenchmark};

}  // namespace sweepd
