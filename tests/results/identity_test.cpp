#include "base/json.hpp"
#include "base/text.hpp"
#include "results/identity/metric_names.hpp"
#include "results/identity/settings.hpp"
#include "results/identity/stable_names.hpp"
#include "results/identity/varied_settings.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

void expect_directions(Better better, const std::string& names) {
  for (const std::string& name : split(names, '|'))
    EXPECT_EQ(name_of(meaning_of(trim(name)).better), name_of(better)) << name;
}

}  // namespace

// The names are from vLLM, SGLang, AIPerf, TritonBench, Helion, TorchBench, dynamo, ExecuTorch, torchao,
// nccl-tests, MLPerf, Transformers, Google Benchmark and perf. Their directions are model-labelled.
TEST(MetricNames, GainsAreKnown) {
  expect_directions(
      Better::kHigher,
      "request_throughput|request_goodput|output_throughput|total_token_throughput|requests_per_second|"
      "tokens_per_second|max_output_tokens_per_s|input_throughput|accept_length|cache_hit_rate|"
      "spec_decode_acceptance_rate|output_token_throughput_per_user|tput_per_gpu|gbps|tflops|speedup|"
      "accuracy|"
      "best_tflops|helion_speedup|triton_accuracy|torch_compile_speedup|mem_footprint_compression_ratio|"
      "tritonbench_softmax_fwd[x_1024-triton_softmax]_gbps|tritonbench_layer_norm_bwd[x_(4, "
      "8)-latency_opt]_tflops|"
      "compression_ratio|calls_captured|pass_rate(%)|total_pass|token_per_sec|memory_bandwidth(GB/s)|"
      "flops_utilization|tok/s|mem/s|algbw|busbw|bus_bw|Samples per second|Completed tokens per second|"
      "train_samples_per_second|eval_steps_per_second|eval_f1|top1|rougeL|mfu(%)|tps|wps|fps|qps|images/sec|"
      "bytes_per_second|items_per_second|GiB/s|instructions_per_cycle|achieved_occupancy|gld_efficiency|"
      "realtime_throughput|compile_time_speedup|tokensPerSecond|throughput_at_latency_100ms|free memory (GB)|"
      "tokens_per_joule|gb_s|req/min");
}

TEST(MetricNames, CostsAreKnown) {
  expect_directions(
      Better::kLower,
      "median_ttft_ms|mean_tpot_ms|p99_itl_ms|median_e2el_ms|mean_e2e_latency_ms|avg_latency|elapsed_time|"
      "duration|"
      "time_to_first_token|time_to_second_token|inter_token_latency|request_latency|time_per_output_token|"
      "error_request_count|time_per_step|latency|walltime|compile_time|gpu_peak_mem|cpu_peak_mem|helion_"
      "latency_ms|"
      "whisper_small-eval_latency|hf_Whisper-train-cuda_gmem_peak_mem|speech_transformer-eval_latency|abs_"
      "latency|"
      "compilation_latency|dynamo_peak_mem|graph_breaks|cudagraph_skips|fallbacks_to_eager|"
      "compile_time_instruction_count|avg_inference_latency(ms)|model_load_time(ms)|peak_inference_mem_usage("
      "mb)|"
      "trimmean_inference_latency(ms)|model_size|ms_per_step|sec/step|s/it|decode(ms/"
      "step)|train_runtime|eval_loss|"
      "perplexity|wer|error_rate|cache_miss_rate|cache-misses|page-faults|cycles|allocs_per_iter|max_bytes_"
      "used|"
      "max_rss|99.00 percentile latency (ns)|Mean First Token latency (ns)|median_ns|throughput_test_latency|"
      "errors_per_second|text_to_speech_latency|time_to_accuracy|accuracy_drop|energy_per_token|timePerStep|"
      "qps_16_median_ttft_ms|bytes_per_token");
}

TEST(MetricNames, NothingIsGuessedFromPartsOfWordsOrFromARatio) {
  expect_directions(Better::kUnknown,
                    "whisper_small|https|timeline|mission|scoreboard|learning_rate|request_rate|"
                    "batch_size|latency_ratio|memory_utilization|yolo_s|hw_roofline|avg_ts|concurrency|");
}

TEST(MetricNames, AUnitIsReadFromTheNameAndAStatedOneDecides) {
  const StringMap units{{"ttft_ms", "ms"},       {"latency_us_p99", "us"},   {"elapsed_s", "s"},
                        {"ms_per_step", "ms"},   {"time_per_step_ms", "ms"}, {"time_min", ""},
                        {"peak_mem_mib", "MiB"}, {"gbps", "GB/s"},           {"tokens_per_sec", "tokens/s"},
                        {"time [ms]", "ms"},     {"throughput", ""}};
  for (const auto& [name, unit] : units) EXPECT_EQ(meaning_of(name).unit, unit) << name;
  EXPECT_EQ(meaning_of("throughput_test", "ms").better, Better::kLower);
  EXPECT_EQ(meaning_of("latency_bound", "tokens/s").better, Better::kHigher);
  EXPECT_TRUE(meaning_of("std_ttft_ms").is_spread);
  EXPECT_FALSE(meaning_of("median_ttft_ms").is_spread);
}

TEST(MetricNames, WhatAnEarlierReleaseStoredHasAUnitInCommonWithTodays) {
  EXPECT_EQ(meant_unit("b", "throughput", "s"), "");
  EXPECT_EQ(meant_unit("b", "gbps", ""), "GB/s");
  EXPECT_EQ(meant_unit("b", "ms_per_step", ""), "ms");
  EXPECT_EQ(meant_unit("b", "ms_per_step", "s"), "s");
  EXPECT_EQ(meant_unit("b", "latency", "s"), "s");
  EXPECT_EQ(meant_unit("b", "latency", ""), "");
}

TEST(Settings, SecretsAndWhatBelongsToTheLaunchAreLeftOut) {
  const SettingChoices none;
  Settings settings(none);
  settings.add("",
               parse_json(R"({"args": {"request_rate": 4.0, "max_tokens": 8, "hf_token": "x", "api_key": "x",
      "header": ["x"], "port": 1, "result_dir": "x", "seed": 1, "model_id": "m"}, "git_sha": "x"})"));
  EXPECT_EQ(settings.text(), R"({"max_tokens":"8","model_id":"m","request_rate":"4"})");
}

TEST(Settings, AKeyThatOnlyMovesWithTheWorkloadTellsNothing) {
  const auto keys = telling_keys(
      {R"({"shape": "1", "kernels": "7", "same": "1"})", R"({"shape": "2", "kernels": "9", "same": "1"})"});
  EXPECT_THAT(keys, ElementsAre(testing::Key("shape")));
}

TEST(StableNames, OnlyWhatPassesIsBlurred) {
  EXPECT_EQ(blurred_name("run --port 4001 -o out-20260101-120000.json"),
            blurred_name("run --port 5123 -o out-20260102-093012.json"));
  EXPECT_NE(blurred_name("gemm/4096"), blurred_name("gemm/2048"));
  EXPECT_NE(blurred_name("BM_Fill/n:64"), blurred_name("BM_Fill/n:32"));
}

}  // namespace sweepd
