// The JSON of AIPerf, and of GenAI-Perf before it.

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/figures.hpp"
#include "results/formats/formats.hpp"
#include "results/identity/metric_names.hpp"
#include "results/identity/settings.hpp"
#include "results/identity/variant.hpp"

namespace sweepd {
namespace {

const Json& aiperf_metrics(const Json& record) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): no caller passes a temporary.
  return member(record, "records").is_object() ? record.at("records") : record;
}

bool is_aiperf(const Json& record) {
  const Json& metrics = aiperf_metrics(record);
  return member(record, "input_config").is_object() &&
         (record.contains("was_cancelled") || record.contains("error_summary") ||
          std::any_of(metrics.begin(), metrics.end(),
                      [](const Json& metric) { return metric.contains("unit"); }));
}

/// The first value under this key at any depth, since each release has moved it.
const Json* find_deep(const Json& within, const char* key) {
  if (!member(within, key).is_null()) return &within.at(key);
  if (!within.is_structured()) return nullptr;
  for (const Json& child : within) {
    if (const Json* found = find_deep(child, key)) return found;
  }
  return nullptr;
}

std::string aiperf_model(const Json& config) {
  const Json* listed =
      member(config, "model").is_null() ? find_deep(config, "model_names") : &config.at("model");
  Strings names;
  for (const Json& model : listed != nullptr ? *listed : member(member(config, "models"), "items"))
    names.push_back(model.is_string() ? model.get<std::string>() : text_member(model, "name"));
  return names.empty() ? "aiperf" : join(names, ",");
}

/// Lists are taken apart too, so that each key in them is checked for being a secret.
void add_aiperf_settings(Settings& settings, const std::string& key, const Json& value) {
  if (!value.is_structured()) return value.is_null() ? void() : settings.add(key, value);
  for (const auto& item : value.items()) {
    if (!contains_any(item.key(), {"extra", "header", "auth"}))
      add_aiperf_settings(settings, key + "." + (value.is_array() ? "n" : "") + item.key(), item.value());
  }
}

Settings aiperf_settings(const Json& config) {
  Settings settings;
  for (const char* key : {"loadgen", "phases", "datasets", "input"})
    add_aiperf_settings(settings, key, member(config, key));
  for (const char* key : {"type", "streaming"})
    add_aiperf_settings(settings, formatted("endpoint.{}", key), member(member(config, "endpoint"), key));
  // GenAI-Perf had them all at the top.
  for (const auto& item : config.items()) {
    if (is_one_of(item.key(), {"endpoint_type", "streaming", "backend"}) ||
        item.key().starts_with("batch_size"))
      add_aiperf_settings(settings, item.key(), item.value());
  }
  return settings;
}

Measurement aiperf_identity(const Json& config) {
  Measurement common{.benchmark = aiperf_model(config)};
  // The last phase is the one that is measured.
  const Json& phases = member(config, "phases");
  const Json& stimulus = member(member(config, "perf_analyzer"), "stimulus");
  const Json& load = phases.is_array() && !phases.empty() ? phases.back()
                     : stimulus.is_object()               ? stimulus
                     : config.contains("loadgen")         ? config.at("loadgen")
                                                          : config;
  for (const char* key : {"concurrency", "request_rate", "rate"}) {
    if (member(load, key).is_number()) add_to_variant(common.variant, key, load.at(key));
  }
  for (const auto& [name, keys] :
       {std::pair{"input_len",
                  std::array{"input_tokens", "isl", "synthetic_tokens", "synthetic_input_tokens_mean"}},
        std::pair{"output_len", std::array{"output_tokens", "osl", "output_tokens", "output_tokens_mean"}}}) {
    const Json* length = nullptr;
    for (const char* key : keys) length = length != nullptr ? length : find_deep(config, key);
    if (length != nullptr)
      add_to_variant(common.variant, name, length->is_object() ? member(*length, "mean") : *length);
  }
  common.settings = aiperf_settings(config).text();
  return common;
}

std::string aiperf_failure(const Json& record) {
  const Json& failed = member(member(aiperf_metrics(record), "error_request_count"), "avg");
  if (failed.is_number() && failed > 0)
    return formatted("{:g} of the requests failed, so it covers only the others", failed.get<double>());
  if (member(record, "was_cancelled") == true) return "the benchmark was cancelled";
  return member(record, "error_summary").empty() ? "" : "some requests failed, so it covers only the others";
}

void read_aiperf(const Json& record, const ReaderContext& context) {
  const std::string failure = aiperf_failure(record);
  const Measurement common = aiperf_identity(record.at("input_config"));
  const std::size_t flagged = context.readings.flagged_count;
  Figures figures(context.readings, common, failure);
  for (const auto& [key, metric] : aiperf_metrics(record).get_ref<const Json::object_t&>()) {
    if (!member(metric, "unit").is_string() || key.ends_with("timestamp")) continue;
    const std::string unit =
        replace_all(replace_all(text_member(metric, "unit"), " per sec", "/s"), "/sec", "/s");
    const std::string name = key == "ttft"   ? "time_to_first_token"
                             : key == "ttst" ? "time_to_second_token"
                                             : key;
    if (contains(unit, "/s") && !member(metric, "avg").is_null())
      figures.add_gain(name, metric.at("avg"), unit,
                       is_one_of(name, {"output_token_throughput", "request_throughput"}));
    if (!in_seconds(1, unit)) continue;
    const bool is_main = is_one_of(name, {"request_latency", "time_to_first_token", "inter_token_latency"});
    for (const std::string statistic : {"p50", "avg", "p90", "p99"}) {
      if (const Json& value = member(metric, statistic.c_str()); !value.is_null())
        figures.add_cost(formatted("{}_{}", statistic, name), value, unit, is_main && statistic == "p50");
    }
  }
  if (!failure.empty() && context.readings.flagged_count == flagged)
    context.readings.flag(common.benchmark, failure);
}

}  // namespace

const JsonFormat kAiperfFormat{"aiperf", is_aiperf, read_aiperf};

}  // namespace sweepd
