// The JSON of AIPerf, and of GenAI-Perf before it.

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/figures.hpp"
#include "results/formats/formats.hpp"
#include "results/formats/requests.hpp"
#include "results/identity/metric_names.hpp"
#include "results/identity/settings.hpp"
#include "results/identity/variant.hpp"
#include "results/series/units.hpp"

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

Settings aiperf_settings(const Json& config, const Readings& readings) {
  Settings settings = readings.new_settings();
  settings.add_chosen(config);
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
  return common;
}

Requests aiperf_requests(const Json& record) {
  const auto mean_of = [&](const char* name, const char* older_name = "") {
    const Json& metrics = aiperf_metrics(record);
    return amount_in(member(member(metrics, metrics.contains(name) ? name : older_name), "avg"));
  };
  Requests requests{mean_of("request_count"), mean_of("error_request_count"),
                    mean_of("input_sequence_length", "num_input_token"),
                    mean_of("output_sequence_length", "num_output_token")};
  // GenAI-Perf has no such list, and counts no failures.
  if (const Json& errors = member(record, "error_summary"); !requests.failed && errors.is_array()) {
    double count = 0;
    for (const Json& error : errors) count += amount_in(member(error, "count")).value_or(1);
    requests.failed = count;
  }
  if (!requests.succeeded && requests.failed > 0.0 && !mean_of("request_latency")) requests.succeeded = 0;
  return requests;
}

std::string aiperf_failure(const Json& record, const Requests& requests) {
  if (member(record, "was_cancelled") == true) return "the benchmark was cancelled";
  if (requests.failed > 0.0 && !requests.error_rate())
    return "some requests failed, and it does not say of how many";
  return requests.failure();
}

void add_aiperf_times(const std::string& name, const Json& metric, const std::string& unit,
                      Figures& figures) {
  const bool is_main = is_one_of(name, {"request_latency", "time_to_first_token", "inter_token_latency"});
  for (const std::string statistic : {"p50", "avg", "p90", "p99"}) {
    if (const Json& value = member(metric, statistic.c_str()); !value.is_null())
      figures.add_cost(formatted("{}_{}", statistic, name), value, unit, is_main && statistic == "p50");
  }
}

void read_aiperf(const Json& record, const ReaderContext& context) {
  const Requests requests = aiperf_requests(record);
  const std::string failure = aiperf_failure(record, requests);
  Measurement common = aiperf_identity(record.at("input_config"));
  Settings settings = aiperf_settings(record.at("input_config"), context.readings);
  requests.note_work(settings);
  common.settings = settings.text();
  const std::size_t dropped = context.readings.left_out.dropped();
  Figures figures(context.readings, common, failure);
  if (const auto share = requests.error_rate(); share && member(record, "was_cancelled") != true)
    figures.add_error_rate(*share);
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
    if (!in_seconds(1, unit)) {
      // Its own error_rate, if it has one, is in percent.
      if (!contains(unit, "/s") && name != kErrorRateMetric && !member(metric, "avg").is_null())
        figures.add(name, metric.at("avg"), unit, context.readings.interpret({"", name}).better, false);
      continue;
    }
    add_aiperf_times(name, metric, unit, figures);
  }
  if (!failure.empty() && context.readings.left_out.dropped() == dropped)
    context.readings.flag(common.benchmark, failure);
}

}  // namespace

const JsonFormat kAiperfFormat{"aiperf", is_aiperf, read_aiperf};

}  // namespace sweepd
