// Records of the PyTorch benchmark database, schema v3.

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/formats.hpp"

namespace sweepd {
namespace {

bool is_v3_record(const Json& record) {
  return member(record, "metric").is_object() && member(record, "metric").contains("name");
}

std::string v3_variant(const Json& record) {
  const Json& benchmark = member(record, "benchmark");
  Strings parts{text_member(benchmark, "name"), text_member(benchmark, "mode"),
                text_member(benchmark, "dtype"), text_member(member(record, "model"), "backend")};
  // Not all of extra_info, which often holds the commit.
  for (const char* key : {"device", "quantization", "batch_size"}) {
    const Json& value = member(member(benchmark, "extra_info"), key);
    if (value.is_string() || value.is_number())
      parts.push_back(text_member(member(benchmark, "extra_info"), key));
  }
  std::erase(parts, "");
  return join(parts, " ");
}

void read_v3_record(const Json& record, const ReaderContext& context) {
  const Json& metric = record.at("metric");
  const std::string suite = text_member(member(record, "benchmark"), "name");
  const std::string model = text_member(member(record, "model"), "name", suite);
  const std::string name = text_member(metric, "name");
  if (model.empty() || name.empty())
    fail(Fault::kInput, R"(a v3 record needs a "name" under "model" and under "metric")");
  const Json& batch_size = member(member(member(record, "benchmark"), "extra_info"), "batch_size");
  if (batch_size == 0 || batch_size == "0")
    return context.readings.flag(model + " " + name, "a batch size of zero: the model failed");
  const Json& texts = member(member(metric, "extra_info"), "benchmark_values");
  const Json& values = member(metric, "benchmark_values");
  if (values.empty() && texts.is_array() && !texts.empty() && texts.front().is_string()) {
    if (name == "accuracy")
      add_dynamo_accuracy(context.readings, model, v3_variant(record), texts.front().get<std::string>());
    return;
  }
  Measurement measurement =
      suite == "TorchInductor" ? dynamo_measurement(model, name) : guess_from_metric_name(model, name);
  measurement.main = true;
  measurement.variant = v3_variant(record);
  if (values.empty()) context.readings.flag(model + " " + name, "no value");
  for (const Json& value : values)
    name == "speedup" && value == 0 ? context.readings.flag(model, "a speedup of zero: the model failed")
                                    : context.readings.add(measurement, value);
}

}  // namespace

const JsonFormat kV3Format{"v3", is_v3_record, read_v3_record};

}  // namespace sweepd
