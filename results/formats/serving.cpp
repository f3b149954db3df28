// The files of `vllm bench`, and of SGLang's serving benchmark, which descends from it.

#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/figures.hpp"
#include "results/formats/formats.hpp"
#include "results/formats/requests.hpp"
#include "results/identity/settings.hpp"
#include "results/identity/variant.hpp"

namespace sweepd {
namespace {

/// The lines of older releases have no `request_throughput`.
bool is_sglang(const Json& record) {
  return record.contains("completed") && record.contains("dataset_name") &&
         record.contains("total_output_tokens_retokenized");
}

bool is_vllm_serve(const Json& record) {
  return record.contains("request_throughput") && record.contains("model_id") &&
         record.contains("num_prompts");
}

void add_load(std::string& variant, const Json& record) {
  // A bare Infinity was read as null.
  const bool is_unlimited = record.contains("request_rate") && record.at("request_rate").is_null();
  add_to_variant(variant, "request_rate", is_unlimited ? Json("inf") : member(record, "request_rate"));
  add_to_variant(variant, "max_concurrency", member(record, "max_concurrency"));
}

bool is_served_figure(const std::string& key) {
  return is_one_of(key,
                   {"duration", "completed", "failed", "max_concurrent_requests", "rtfx", "accept_length"}) ||
         key.starts_with("total_") || key.starts_with("spec_decode_") || key.ends_with("_per_s") ||
         contains_any(key, {"throughput", "goodput", "_ttft", "_tpot", "_itl", "_e2el", "_e2e_latency"});
}

void add_served_figures(const Json& record, const Requests& requests, Figures figures) {
  const std::optional<double> error_rate = requests.error_rate();
  if (error_rate) figures.add_error_rate(*error_rate);
  for (const auto& [key, value] : record.get_ref<const Json::object_t&>()) {
    const Strings words = words_of_name(key);
    if (!is_served_figure(key) || value.is_structured()) continue;
    if (key == "completed") {
      // SGLang counts no failures, so only this shows that requests were lost.
      figures.add_gain(key, value, "", !error_rate);
    } else if (key == "duration") {
      figures.add_cost(key, value, "s");
    } else if (words.size() > 1 && is_one_of(words.back(), {"throughput", "goodput"})) {
      figures.add_gain(key, value, words.front() == "request" ? "requests/s" : "tokens/s",
                       key == "output_throughput");
    } else if (contains_any(key, {"_ttft", "_tpot", "_itl", "_e2el", "_e2e_latency"})) {
      // With one token of output there is no time between tokens.
      const bool is_main = key.starts_with("median_ttft") || (key.starts_with("median_tpot") && value != 0);
      figures.add_cost(key, value, words.back() == "ms" ? "ms" : "s", is_main);
    } else {
      figures.add_other(key, value);
    }
  }
  // An embedding model puts out no tokens.
  if (!record.contains("output_throughput") && member(record, "request_throughput").is_number())
    figures.add_gain("requests_per_second", record.at("request_throughput"), "requests/s", true);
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

void add_served(const Json& record, Measurement common, Settings settings, Readings& readings) {
  const Requests requests = requests_of_vllm(record);
  requests.note_work(settings);
  settings.add_chosen(record);
  common.settings = settings.text();
  // `vllm bench sweep` numbers its repeats.
  if (record.contains("run_number")) common.record = kStatedRepeat;
  add_served_figures(record, requests, {readings, common, requests.failure()});
}

void read_vllm_serve(const Json& record, const ReaderContext& context) {
  Measurement common{.benchmark = text_member(record, "model_id", "vllm")};
  add_to_variant(common.variant, "", member(record, "label"));
  add_load(common.variant, record);
  Settings settings = context.readings.new_settings();
  for (const auto& [key, value] : record.get_ref<const Json::object_t&>()) {
    if (is_one_of(key, {"model_id", "request_rate", "max_concurrency"})) continue;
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
  add_served(record, common, settings, context.readings);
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
  Settings settings = context.readings.new_settings();
  for (const char* key : {"backend", "random_range_ratio"}) settings.add(key, member(record, key));
  for (const char* key : {"dataset_name", "tag"}) {
    if (member(record, key).is_string()) settings.add_named(key, record.at(key));
  }
  add_server_options(member(record, "server_info"), settings);
  add_served(record, common, settings, context.readings);
}

bool is_vllm_throughput(const Json& record) {
  return record.contains("elapsed_time") && record.contains("requests_per_second") &&
         record.contains("tokens_per_second");
}

void read_vllm_throughput(const Json& record, const ReaderContext& context) {
  Settings settings = context.readings.new_settings();
  settings.add("num_prompts", member(record, "num_requests"));
  for (const char* key : {"num_requests", "total_num_tokens"}) settings.add_work(key, member(record, key));
  Figures figures(context.readings, {.benchmark = context.stem, .settings = settings.text()});
  figures.add_gain("tokens_per_second", record.at("tokens_per_second"), "tokens/s", true);
  figures.add_gain("requests_per_second", record.at("requests_per_second"), "requests/s");
  figures.add_cost("elapsed_time", record.at("elapsed_time"), "s");
  figures.add_other("total_num_tokens", member(record, "total_num_tokens"));
}

bool is_vllm_latency(const Json& record) {
  return record.contains("avg_latency") && member(record, "latencies").is_array();
}

void read_vllm_latency(const Json& record, const ReaderContext& context) {
  Figures figures(context.readings, {.benchmark = context.stem});
  figures.add_cost("avg_latency", record.at("avg_latency"), "s", true);
  for (const auto& item : member(record, "percentiles").items())
    figures.add_cost(formatted("p{}_latency", one_line(item.key(), 20)), item.value(), "s");
  context.readings.pass_over(context.stem, kTimingsOfOneLaunch, record.at("latencies").size());
}

}  // namespace

const JsonFormat kSglangFormat{"sglang", is_sglang, read_sglang};
const JsonFormat kVllmServeFormat{"vllm-serve", is_vllm_serve, read_vllm_serve};
const JsonFormat kVllmThroughputFormat{"vllm-throughput", is_vllm_throughput, read_vllm_throughput};
const JsonFormat kVllmLatencyFormat{"vllm-latency", is_vllm_latency, read_vllm_latency};

}  // namespace sweepd
