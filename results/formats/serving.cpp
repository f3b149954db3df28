// The files of `vllm bench`, and of SGLang's serving benchmark, which descends from it.

#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/figures.hpp"
#include "results/formats/formats.hpp"
#include "results/identity/settings.hpp"
#include "results/identity/variant.hpp"

namespace sweepd {
namespace {

double number_in(const Json& record, const char* key) {
  return member(record, key).is_number() ? record.at(key).get<double>() : 0;
}

bool is_served(const Json& record) {
  return record.contains("request_throughput") && record.contains("completed");
}

bool is_sglang(const Json& record) {
  return is_served(record) && record.contains("dataset_name") &&
         record.contains("total_output_tokens_retokenized");
}

bool is_vllm_serve(const Json& record) {
  return record.contains("request_throughput") && record.contains("model_id") &&
         record.contains("num_prompts");
}

std::string lost_requests(const Json& record) {
  const Json& errors = member(record, "errors");
  const auto with_error = std::count_if(errors.begin(), errors.end(), [](const Json& error) {
    return error.is_string() && !error.get_ref<const std::string&>().empty();
  });
  const double completed = number_in(record, "completed");
  if (record.contains("completed") && completed <= 0) return "no request succeeded";
  const double lost =
      std::max({number_in(record, "failed"), static_cast<double>(with_error),
                record.contains("completed") ? number_in(record, "num_prompts") - completed : 0});
  return lost > 0 ? formatted("{:g} of the requests failed, so it covers only the others", lost) : "";
}

void add_load(std::string& variant, const Json& record) {
  // A bare Infinity was read as null.
  const bool is_unlimited = record.contains("request_rate") && record.at("request_rate").is_null();
  add_to_variant(variant, "request_rate", is_unlimited ? Json("inf") : member(record, "request_rate"));
  add_to_variant(variant, "max_concurrency", member(record, "max_concurrency"));
}

void add_served_figures(const Json& record, Figures figures) {
  for (const auto& [key, value] : record.get_ref<const Json::object_t&>()) {
    const Strings words = words_of_name(key);
    if (words.size() < 2 || value.is_structured()) continue;
    if (is_one_of(words.back(), {"throughput", "goodput"})) {
      figures.add_gain(key, value, words.front() == "request" ? "requests/s" : "tokens/s",
                       key == "output_throughput");
    } else if (contains_any(key, {"_ttft", "_tpot", "_itl", "_e2el", "_e2e_latency"})) {
      // With one token of output there is no time between tokens.
      const bool is_main = key.starts_with("median_ttft") || (key.starts_with("median_tpot") && value != 0);
      figures.add_cost(key, value, words.back() == "ms" ? "ms" : "s", is_main);
    }
  }
  // An embedding model puts out no tokens.
  if (!record.contains("output_throughput") && member(record, "request_throughput").is_number())
    figures.add_gain("requests_per_second", record.at("request_throughput"), "requests/s", true);
}

bool is_served_figure(const std::string& key) {
  return is_one_of(key, {"duration", "completed", "failed", "max_concurrent_requests", "rtfx"}) ||
         key.starts_with("total_") || key.starts_with("spec_decode_") || key.ends_with("_per_s") ||
         contains_any(key, {"throughput", "goodput", "_ttft", "_tpot", "_itl", "_e2el"});
}

/// `server_info` has secrets, state and hundreds of defaults, so only options that people tune are taken.
void add_server_options(const Json& server, Settings& settings) {
  for (const auto& item : server.items()) {
    const std::string& key = item.key();
    const Strings words = words_of_name(key);
    if (words.empty() || item.value().is_null() || item.value().is_structured() || item.value() == false)
      continue;
    if (is_one_of(words.back(), {"size", "backend", "dtype", "quantization", "policy"}) ||
        is_one_of(words.front(), {"enable", "disable", "speculative"}) ||
        is_one_of(key, {"mem_fraction_static", "max_running_requests", "max_prefill_tokens", "context_length",
                        "cuda_graph_max_bs"}))
      settings.add(key, item.value());
  }
}

void read_vllm_serve(const Json& record, const ReaderContext& context) {
  Measurement common{.benchmark = text_member(record, "model_id", "vllm")};
  add_to_variant(common.variant, "", member(record, "label"));
  add_load(common.variant, record);
  Settings settings;
  if (const double completed = number_in(record, "completed"); completed > 0) {
    add_to_variant(common.variant, "input_len",
                   nominal_length(number_in(record, "total_input_tokens") / completed));
    const double output = number_in(record, "total_output_tokens") / completed;
    // Where the model chose it, it varies a little.
    settings.add("output_len",
                 output == std::floor(output) ? output : std::exp2(std::round(std::log2(output))));
  }
  for (const auto& [key, value] : record.get_ref<const Json::object_t&>()) {
    if (is_one_of(key, {"label", "model_id", "request_rate", "max_concurrency"})) continue;
    const std::string name = key == "input_len" ? "stated_input_len" : key;
    if (value.is_string() || is_one_of(key, {"burstiness", "num_prompts"})) {
      settings.add(name, value);
    } else if (!value.is_null() && !value.is_array() && !is_served_figure(key)) {
      // `vllm bench sweep` adds the options that it varies.
      if (value.is_number_float() || value.is_object()) {
        settings.add_unless_measured(name, value);
      } else {
        settings.add(name, value);
      }
    }
  }
  common.settings = settings.text();
  add_served_figures(record, {context.readings, common, lost_requests(record)});
}

void read_sglang(const Json& record, const ReaderContext& context) {
  Measurement common{.benchmark = text_member(member(record, "server_info"), "model_path",
                                              text_member(record, "backend", "sglang"))};
  add_to_variant(common.variant, "", member(record, "dataset_name"));
  add_to_variant(common.variant, "", member(record, "tag"));
  add_load(common.variant, record);
  const bool is_random = text_member(record, "dataset_name").starts_with("random");
  if (is_random) add_to_variant(common.variant, "input_len", member(record, "random_input_len"));
  add_to_variant(common.variant, "output_len",
                 member(record, is_random ? "random_output_len" : "sharegpt_output_len"));
  // SGLang counts no failures, so a launch that lost requests must not pass for one that did not.
  add_to_variant(common.variant, "completed", member(record, "completed"));
  Settings settings;
  for (const char* key : {"backend", "random_range_ratio"}) settings.add(key, member(record, key));
  add_server_options(member(record, "server_info"), settings);
  common.settings = settings.text();
  add_served_figures(record, {context.readings, common, lost_requests(record)});
}

bool is_vllm_throughput(const Json& record) {
  return record.contains("elapsed_time") && record.contains("requests_per_second") &&
         record.contains("tokens_per_second");
}

void read_vllm_throughput(const Json& record, const ReaderContext& context) {
  Settings settings;
  settings.add("num_prompts", member(record, "num_requests"));
  Figures figures(context.readings, {.benchmark = context.stem, .settings = settings.text()});
  figures.add_gain("tokens_per_second", record.at("tokens_per_second"), "tokens/s", true);
  figures.add_gain("requests_per_second", record.at("requests_per_second"), "requests/s");
  figures.add_cost("elapsed_time", record.at("elapsed_time"), "s");
}

bool is_vllm_latency(const Json& record) {
  return record.contains("avg_latency") && member(record, "latencies").is_array();
}

void read_vllm_latency(const Json& record, const ReaderContext& context) {
  Figures figures(context.readings, {.benchmark = context.stem});
  figures.add_cost("avg_latency", record.at("avg_latency"), "s", true);
  for (const auto& item : member(record, "percentiles").items())
    figures.add_cost(formatted("p{}_latency", one_line(item.key(), 20)), item.value(), "s");
}

}  // namespace

const JsonFormat kSglangFormat{"sglang", is_sglang, read_sglang};
const JsonFormat kVllmServeFormat{"vllm-serve", is_vllm_serve, read_vllm_serve};
const JsonFormat kVllmThroughputFormat{"vllm-throughput", is_vllm_throughput, read_vllm_throughput};
const JsonFormat kVllmLatencyFormat{"vllm-latency", is_vllm_latency, read_vllm_latency};

}  // namespace sweepd
