// The JSON report of GuideLLM. Each of its benchmarks is one load, and its figures are of the requests that
// succeeded.

#include "base/format.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/formats.hpp"
#include "results/formats/requests.hpp"
#include "results/identity/variant.hpp"

namespace sweepd {
namespace {

bool is_guidellm(const Json& record) {
  const Json& benchmarks = member(record, "benchmarks");
  return benchmarks.is_array() && !benchmarks.empty() &&
         member(member(benchmarks.front(), "metrics"), "requests_per_second").contains("successful");
}

/// Up to 0.3 it is called "args".
const Json& config_of(const Json& benchmark) {
  return member(benchmark, benchmark.contains("config") ? "config" : "args");
}

const Json& of_successful(const Json& benchmark, const char* metric) {
  return member(member(member(benchmark, "metrics"), metric), "successful");
}

/// A sweep derives its rates from what it has measured, so its loads go by their step.
void add_guidellm_load(const Json& benchmark, std::size_t position, std::string& variant,
                       Settings& settings) {
  const Json& strategy = member(config_of(benchmark), "strategy");
  const Json& profile = member(config_of(benchmark), "profile");
  add_to_variant(variant, "strategy",
                 text_member(strategy, "type_", text_member(strategy, "kind", "unknown")));
  add_to_variant(variant, "streams", member(strategy, "streams"));
  if (text_member(profile, "type_", text_member(profile, "kind")) != "sweep") {
    add_to_variant(variant, "request_rate", member(strategy, "rate"));
  } else if (member(strategy, "rate").is_number()) {
    add_to_variant(variant, "step", position + 1);
    settings.add_work("request_rate", strategy.at("rate"));
  }
}

/// Requests that were under way when the time was up are no failures.
Requests guidellm_requests(const Json& benchmark) {
  const Json& totals = member(benchmark.contains("request_totals") ? benchmark : member(benchmark, "metrics"),
                              "request_totals");
  return {amount_in(member(totals, "successful")), amount_in(member(totals, "errored")),
          amount_in(member(of_successful(benchmark, "prompt_token_count"), "mean")),
          amount_in(member(of_successful(benchmark, "output_token_count"), "mean"))};
}

void add_guidellm_metric(const std::string& name, const Json& distribution, Figures& figures) {
  const Json& mean = member(distribution, "mean");
  if (name.ends_with("_per_second"))
    return figures.add_gain(
        name, mean, name.starts_with("requests") ? "requests/s" : "tokens/s",
        name == "requests_per_second" || (name == "output_tokens_per_second" && mean != 0));
  if (!name.ends_with("_ms") && name != "request_latency") return figures.add_other("mean_" + name, mean);
  const char* unit = name.ends_with("_ms") ? "ms" : "s";
  // Without streaming, or with one token of output, there is no time to a token or between two.
  const bool is_main = name == "request_latency" ||
                       (is_one_of(name, {"time_to_first_token_ms", "inter_token_latency_ms"}) && mean != 0);
  figures.add_cost("median_" + name, member(distribution, "median"), unit, is_main);
  figures.add_cost("mean_" + name, mean, unit);
  for (const char* percentile : {"p90", "p95", "p99"})
    figures.add_cost(formatted("{}_{}", percentile, name),
                     member(member(distribution, "percentiles"), percentile), unit);
}

void read_guidellm(const Json& record, const ReaderContext& context) {
  std::size_t position = 0;
  for (const Json& benchmark : record.at("benchmarks")) {
    Measurement common{.benchmark = text_member(member(config_of(benchmark), "backend"), "model",
                                                text_member(member(benchmark, "worker"), "backend_model"))};
    if (common.benchmark.empty()) common.benchmark = "guidellm";
    Settings settings = context.readings.new_settings();
    add_guidellm_load(benchmark, position++, common.variant, settings);
    const Requests requests = guidellm_requests(benchmark);
    requests.note_work(settings);
    settings.add_chosen(config_of(benchmark));
    common.settings = settings.text();
    Figures figures(context.readings, common, requests.failure());
    if (const auto share = requests.error_rate()) figures.add_error_rate(*share);
    for (const auto& item : member(benchmark, "metrics").items()) {
      if (const Json& distribution = member(item.value(), "successful"); distribution.is_object())
        add_guidellm_metric(item.key(), distribution, figures);
    }
  }
}

}  // namespace

const JsonFormat kGuidellmFormat{"guidellm", is_guidellm, read_guidellm};

}  // namespace sweepd
