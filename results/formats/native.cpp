// sweepd's own records: {"benchmark": "gemm", "value": 0.0013}, with optional metric, unit and better.

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/formats.hpp"

namespace sweepd {
namespace {

bool is_native_record(const Json& record) {
  const auto benchmark = record.find("benchmark");
  return benchmark != record.end() && benchmark->is_primitive() && record.contains("value");
}

/// Other keys are the job's own business, but "units" would leave milliseconds to be read as seconds.
void note_near_misses(const Json& record, Readings& readings) {
  constexpr std::size_t kMostDoubts = 5;
  for (const auto& item : record.items()) {
    if (is_one_of(item.key(), {"benchmark", "value", "unit", "better", "metric"})) continue;
    for (const std::string wanted : {"unit", "better", "metric"}) {
      if (record.contains(wanted) || !contains(lowercase(item.key()), wanted) ||
          readings.doubts.size() >= kMostDoubts)
        continue;
      readings.doubts.insert(
          formatted(R"("{}" is not read; did you mean "{}"?)", one_line(item.key(), 40), wanted));
    }
  }
}

void read_native_record(const Json& record, const ReaderContext& context) {
  Readings& readings = context.readings;
  note_near_misses(record, readings);
  Measurement measurement{.benchmark = text_member(record, "benchmark")};
  if (measurement.benchmark.empty()) fail(Fault::kInput, "\"benchmark\" is empty; give each record a name");
  measurement.metric = text_member(record, "metric", measurement.metric);
  measurement.unit = trim(text_member(record, "unit", measurement.unit));
  measurement.better = parse_better(text_member(record, "better", "lower"));
  if (!record.contains("better") && readings.rules.empty()) readings.doubt_direction(measurement);
  readings.add(std::move(measurement), record.at("value"));
}

}  // namespace

const JsonFormat kNativeFormat{"sweepd", is_native_record, read_native_record};

}  // namespace sweepd
