#include <cmath>

#include "base/text.hpp"
#include "results/formats/result_file.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {
namespace {

std::string fixture(const std::string& name) { return read_file(Path(SWEEPD_FIXTURES) / "results" / name); }

/// A line for each measurement, with a star for a main one and a plus where higher is better; then the
/// flagged.
Strings lines_read(const std::string& name, const std::string& text, const Readings& settings = {}) {
  Readings readings = parse_result_file(name, text, settings).readings;
  readings.add_pass_rates();
  Strings lines;
  for (const Measurement& m : readings.measurements)
    lines.push_back(formatted("{}{} {} {:g} {}{}{}", m.benchmark, m.variant.empty() ? "" : "/" + m.variant,
                              m.metric, m.value, m.unit, m.better == Better::kHigher ? "+" : "",
                              m.main ? "*" : ""));
  for (const LeftOut& one : readings.left_out.entries()) {
    if (one.is_fault) lines.push_back(formatted("{} ({})", one.name(), one.reason));
  }
  return lines;
}

}  // namespace

TEST(Formats, ANcclLogReadsTheSameBehindAnyLaunchersPrefix) {
  const std::string log = fixture("../gpu-results/nccl.log");
  for (const char* prefix : {"[0] ", "node-1: ", "[host@1,0]<stdout>: ", "2026-01-01T10:00:SECONDZ "}) {
    std::string prefixed;
    int second = 0;
    for (const std::string& line : split(log, '\n'))
      prefixed += replace_all(prefix, "SECOND", std::to_string(++second)) + line + "\n";
    EXPECT_EQ(lines_read("a.log", prefixed), lines_read("a.log", log)) << prefix;
  }
}

TEST(Formats, AWrongAnswerCondemnsAllThatItsProviderMeasuredAndNoMore) {
  std::string text;
  for (const auto& [metric, value] : StringMap{{"torch_accuracy", "0"},
                                               {"torch_tflops", "9"},
                                               {"torch_compile_accuracy", "1"},
                                               {"torch_compile_speedup", "2"}}) {
    text += R"({"benchmark": {"name": "Helion Benchmark"}, "model": {"name": "m"}, "shape": ["8"], )";
    text += formatted(R"("metric": {{"name": "{}", "benchmark_values": [{}]}}}})", metric, value) + "\n";
  }
  EXPECT_THAT(lines_read("a.jsonl", text),
              testing::IsSupersetOf({"m torch_tflops (its answer was wrong)",
                                     "m/Helion Benchmark torch_compile_speedup 2 +*"}));
}

TEST(Formats, TritonBenchMayHaveAColumnOfNoProvider) {
  EXPECT_THAT(lines_read("gemm.csv", "(M, N);hw_roofline;torch-latency\n(8, 8);989;0.5\n"),
              ElementsAre("gemm/torch shape=(8, 8) latency 0.0005 s*"));
}

TEST(Formats, ThoseOfGpuTeamsKeepSettingsApartAndDropWhatFailed) {
  const std::string sglang = "m/random request_rate=inf max_concurrency=4 input_len=64 output_len=8 ";
  const std::string reduced = "all_reduce/out-of-place ranks=2 size=1024 type=float redop=sum ";
  const std::map<std::string, Strings> expected{

      {"vllm-serve.json",
       {"m/request_rate=4 error_rate 0 *", "m/request_rate=4 completed 10 +", "m/request_rate=4 failed 0 ",
        "m/request_rate=4 output_throughput 448 tokens/s+*",
        "m/request_rate=4 request_throughput 3.5 requests/s+", "m/request_rate=4 median_ttft_ms 0.04 s*",
        "m/request_rate=4 p99_ttft_ms 0.09 s", "m/request_rate=4 median_tpot_ms 0.008 s*",
        "m/request_rate=4 total_input_tokens 10230 ", "m/request_rate=4 total_output_tokens 1280 ",
        "m/request_rate=inf error_rate 0.3 *", "m/request_rate=inf completed 7 +",
        "m/request_rate=inf median_ttft_ms 0.001 s*", "m/request_rate=inf output_throughput 999 tokens/s+*",
        "m/request_rate=inf request_throughput 9 requests/s+", "m/request_rate=inf total_input_tokens 7168 ",
        "m/request_rate=inf total_output_tokens 896 "}},
      {"vllm-throughput.json",
       {"vllm-throughput tokens_per_second 400 tokens/s+*",
        "vllm-throughput requests_per_second 5 requests/s+", "vllm-throughput elapsed_time 20 s",
        "vllm-throughput total_num_tokens 8000 "}},
      {"vllm-latency.json", {"vllm-latency avg_latency 0.5 s*", "vllm-latency p99_latency 0.6 s"}},
      {"sglang.jsonl",
       {sglang + "completed 16 +*", sglang + "total_output_tokens_retokenized 120 ",
        sglang + "output_throughput 16 tokens/s+*", sglang + "request_throughput 2 requests/s+",
        sglang + "median_ttft_ms 0.03 s*", sglang + "median_tpot_ms 0.005 s*"}},
      {"aiperf.json",
       {"m/concurrency=2 request_throughput 2 requests/s+*", "m/concurrency=2 p50_request_latency 0.5 s*",
        "m/concurrency=2 avg_request_latency 0.6 s", "m/concurrency=2 error_rate 0 *",
        "m/concurrency=2 request_count 10 requests"}},
      {"nccl.log",
       {reduced + "time 2e-05 s*", reduced + "algbw 0.05 GB/s+", reduced + "busbw 0.1 GB/s+",
        "all_reduce time (its sums were wrong)"}},
      {"nccl.json",
       {"all_gather/in-place size=64 type=float time 8e-06 s*",
        "all_gather/in-place size=64 type=float busbw 2 GB/s+", "all_gather algbw (not a finite number)"}},
      {"tritonbench.csv",
       {"tritonbench/torch shape=(8, 8) latency 0.0005 s*",
        "tritonbench/fast shape=(8, 8) latency 0.00025 s*", "tritonbench/fast shape=(8, 8) accuracy 1 +",
        "tritonbench/torch shape=(9, 9) latency 0.00075 s*",
        "tritonbench/fast shape=(99, 99) latency 0.002 s*", "tritonbench/fast shape=(99, 99) accuracy 1 +",
        "tritonbench latency (its answer was wrong)", "tritonbench latency (CUDA OOM)"}},
      {"tritonbench.json",
       {"gemm_fwd/triton shape=(8, 8) tflops 90 TFLOP/s+*", "gemm_fwd tflops (CUDA OOM)"}},
      {"helion.json",
       {"add/Helion Benchmark shape=8 helion_latency_ms 0.002 s*",
        "add/Helion Benchmark shape=8 helion_accuracy 1 +*", "add helion_latency_ms (its answer was wrong)",
        "add helion_accuracy (zero: it failed, or did not run)"}},
      {"softmax.csv",
       {"softmax/Triton N=256 value 500.5 GB/s+*", "softmax value (zero: it failed, or was rounded away)"}},
      {"llama-bench.jsonl",
       {"llama 1B/tg n_gen=16 n_depth=0 avg_ts 80 tokens/s+*",
        "llama 1B/tg n_gen=16 n_depth=0 avg_ns 0.2 s"}},
      {"llama-bench.md", {"llama 1B/pp n_prompt=512 n_depth=0 avg_ts 4000 tokens/s+*"}},
      {"mlperf.txt",
       {"mlperf/Server target_qps=99 completed_samples_per_second 80 samples/s+*",
        "mlperf/Server target_qps=99 99.00_percentile_latency 0.005 s"}},
      {"asv.json",
       {"b.time_sum/param1=1 time 0.5 s*", "b.peakmem_sum peak_memory 4096 B*",
        "b.time_sum time (it failed, or was skipped)"}},
      {"codspeed.json", {"t.py::test_a median 5e-07 s*", "t.py::test_a min 4e-07 s"}},

  };
  for (const auto& [name, lines] : expected) {
    const std::string text = read_file(Path(SWEEPD_FIXTURES) / "gpu-results" / name);
    EXPECT_THAT(lines_read(name, text), testing::UnorderedElementsAreArray(lines)) << name;
    for (const Measurement& kept : parse_result_file(name, text).readings.measurements)
      EXPECT_FALSE(contains(kept.settings + kept.variant, "hunter2")) << name;
  }
}

TEST(Formats, OlderLayoutsAndLookalikesAreReadAsWhatTheyAre) {
  EXPECT_THAT(lines_read("a.json", R"({"output_token_throughput": {"unit": "tokens per sec", "avg": 9},
      "input_config": {"model": ["m"], "concurrency": 64, "synthetic_input_tokens_mean": 200}})"),
              ElementsAre("m/concurrency=64 input_len=200 output_token_throughput 9 tokens/s+*"));
  EXPECT_THAT(lines_read("a.md", "| model | test   |  t/s |\nloading| llama | pp 512 | 7.0 ± 1 |\n"),
              ElementsAre("llama/pp n_prompt=512 n_depth=0 avg_ts 7 tokens/s+*"));
  EXPECT_THAT(lines_read("a.csv", "N,X-GB/s-max,X-TFlops\n256.000000,7.5,2.5\n"),
              ElementsAre("a/X-GB/s-max N=256 value 7.5 ", "a/X-TFlops N=256 value 2.5 *"));
  EXPECT_THAT(lines_read("a.csv", "N,X (FP16),X (FP8)\n256.000000,7.5,2.5\n"),
              ElementsAre("a/X (FP16) N=256 value 7.5 *", "a/X (FP8) N=256 value 2.5 *"));
  EXPECT_THAT(lines_read("a.csv", "N,X (FP16)\n256.000000,7.5\n"),
              ElementsAre("a/X (FP16) N=256 value 7.5 *"));
  EXPECT_THAT(lines_read("a.csv", "N,p,X (Time (ms))\n256.000000,0.1,7.5\n"),
              ElementsAre("a/X N=256 p=0.1 value 0.0075 s*"));
  EXPECT_THAT(lines_read("a.csv", "M;x-latency;x-accuracy\n8;1;Error\n"),
              ElementsAre("a latency (its answer was wrong)"));
}

TEST(Formats, OlderReleasesOfSglangMlperfAndAsvAreRead) {
  EXPECT_THAT(lines_read("a.jsonl", R"({"backend": "sglang", "dataset_name": "sharegpt", "completed": 3,
      "total_output_tokens_retokenized": 9, "output_throughput": 7})"),
              testing::Contains("sglang/sharegpt output_throughput 7 tokens/s+*"));
  EXPECT_THAT(
      lines_read(
          "a.txt",
          "MLPerf Results Summary\nScenario : Multi Stream\nSamples per query : 12\nResult is : VALID\n"
          "Intervals between each IssueQuery: 1\n99.00 percentile latency (ns) : 5\nPer-sample "
          "latency:\n99.00 percentile latency (ns) : 4\n"),
      ElementsAre("mlperf/MultiStream 99.00_percentile_latency 5e-09 s",
                  "mlperf/MultiStream per_sample_99.00_percentile_latency 4e-09 s",
                  "mlperf/MultiStream samples_per_query 12 +*"));
  const std::string asv = R"({"version": 1, "commit_hash": "0", "results": {"time_units.track_answer": 42}})";
  EXPECT_EQ(parse_result_file("a.json", asv).readings.measurements.at(0).better, Better::kUnknown);
}

TEST(Formats, ACutOffTableAndAnInvalidRunGiveNoValue) {
  const std::string nccl = read_file(Path(SWEEPD_FIXTURES) / "gpu-results/nccl.log");
  EXPECT_THAT(error_of([&] { lines_read("a.log", nccl.substr(0, nccl.find("# Out of"))); }),
              HasSubstr("cut short"));
  const std::string mlperf = read_file(Path(SWEEPD_FIXTURES) / "gpu-results/mlperf.txt");
  EXPECT_THAT(lines_read("a.txt", replace_all(mlperf, "VALID", "INVALID")),
              ElementsAre(HasSubstr("calls the run INVALID")));
}

TEST(Formats, EachKnowsItsUnitsDirectionsMainMetricAndBadValues) {
  const std::map<std::string, Strings> expected{
      {"google.json",
       {"BM_Sum/8 real_time 2e-06 s*", "BM_Sum/8 bytes_per_second 4e+09 B/s+", "BM_Sum/8 cpu_time 1.5e-06 s",
        "BM_Sum/8 real_time 4e-06 s*", "BM_Sum/8 bytes_per_second 2e+09 B/s+", "BM_Sum/8 cpu_time 3.5e-06 s",
        "BM_old_mean real_time 5e-09 s*", "BM_Only real_time 0.007 s*", "BM_Broken (error: no device)"}},
      {"nvbench.json",
       {"copy/T=F32 nv/cold/time/gpu/mean 0.002 s*", "copy/T=F32 nv/cold/bw/item_rate 5e+09 items/s+",
        "copy/T=F32 nv/cold/time/gpu/stdev/relative (not a finite number)",
        "copy/T=F64 (skipped: out of memory)"}},
      {"hyperfine.json",
       {"sort median 0.5 s*", "sort mean 0.4 s", "sort user 0.3 s", "sort system 0 s",
        "sort/#2 median 0.8 s*", "sort/#2 mean 0.7 s", "crash (the command failed in some of its runs)"}},
      {"v3.json",
       {"gemm/Kernels cublas latency(ms) 0.0015 s*", "gemm/Kernels triton throughput(GB/s) 80 GB/s+*",
        "gemm latency(ms) (a time of zero or less)", "bert accuracy (fail_accuracy)"}},
      {"userbenchmark.json",
       {"c-throughput value 3 +*", "model=a, metric=latencies latencies 0.02 s*",
        "model=b, metric=latencies (err)"}},
      {"test-report-cuda-ops.json",
       {"cuda-ops pass_rate(%) 75 %+*", "cuda-ops total_pass 3 +", "cuda-ops total_fail 1 ",
        "cuda-ops total_skip 1 ", "cuda-ops total_broken 1 "}},
      {"junit.xml",
       {"tests pass_rate(%) 50 %+*", "tests total_pass 2 +", "tests total_fail 2 ", "tests total_skip 1 "}},
      {"dynamo.csv",
       {"bert/batch 8 speedup 1.5 +*", "bert/batch 8 abs_latency 0.02 s",
        "gpt (a speedup of '0': the model failed)", "t5 (a speedup of 'infra_error': the model failed)"}},
      {"plain.csv",
       {"sort, stable time 0.0015 s*", "copy time 80.25 GB/s+*", "lost time (not a finite number)"}}};
  for (const auto& [name, lines] : expected) EXPECT_EQ(lines_read(name, fixture(name)), lines) << name;
}

TEST(Formats, SweepdsOwnFormatInfersDirectionAndUnit) {
  EXPECT_THAT(lines_read("r.csv", "benchmark,value,unit\na,1,GB/s\n"), ElementsAre("a time 1 GB/s+*"));
  EXPECT_THAT(lines_read("r.csv",
                         "benchmark,metric,value\na,ttft_ms,20\na,goodput,3\na,latency,2\na,latency_std,0\n"),
              ElementsAre("a ttft_ms 0.02 s*", "a goodput 3 +*", "a latency 2 s*", "a latency_std 0 "));
  EXPECT_THAT(parse_result_file("r.csv", "benchmark,metric,value\na,wobble,1\n").readings.doubts,
              ElementsAre(HasSubstr(R"(metrics: {"wobble": {better: higher}})")));
  EXPECT_THAT(error_of([] { lines_read("r.csv", "benchmark;value\na;1,5\nb;12.345\n"); }),
              HasSubstr("reads two ways"));
}

TEST(Formats, SpreadsAggregatesAndFailuresAreNoSamples) {
  const std::map<std::string, Strings> expected{
      {R"({"context": {}, "benchmarks": [{"name": "a_mean", "real_time": 5}, {"name": "a_median", "real_time": 4},
          {"name": "a_stddev", "real_time": 1}, {"name": "a_BigO"}, {"name": "a_RMS"}]})",
       {"a real_time 4e-09 s*"}},
      {R"({"model": {"name": "m"}, "metric": {"name": "std_ttft_ms", "benchmark_values": [2]}})",
       {"m std_ttft_ms 0.002 s"}},
      {R"({"model": {"name": "m"}, "metric": {"name": "gpu_peak_mem", "benchmark_values": [0, -1, "OOM"]}})",
       {"m gpu_peak_mem (zero: it failed, or did not run)", "m gpu_peak_mem (a size below zero)",
        "m gpu_peak_mem (OOM)"}},
      {R"({"benchmark": {"extra_info": {"args": {}}}, "model": {"name": "m"}, "metric": {"name": "ttft",
          "benchmark_values": [2], "extra_info": {"completed": 3, "num_prompts": 9}}})",
       {"m error_rate 0.666667 *", "m ttft 2 *"}},
      {R"({"benchmark": "a", "value": 0.1, "status": "OOM"})", {"a time (status: OOM)"}},
      {R"({"name": "n", "environ": {}, "metrics": {"tritonbench_add_fwd[x_average-triton]_latency": 2}})",
       {"tritonbench_add_fwd[x_average-triton]_latency value 0.002 s"}},
      {R"({"devices": [], "benchmarks": [{"name": "a", "states": [{"name": "b", "summaries": [{"hint": "percentage",
          "tag": "nv/cupti/l1tex__t_sector_hit_rate.pct", "data": [{"name": "value", "value": "0.5"}]}]}]}]})",
       {"a/b nv/cupti/l1tex__t_sector_hit_rate.pct 0.5 +", "a/b (it has no mean time)"}}};
  for (const auto& [text, lines] : expected) EXPECT_EQ(lines_read("r.json", text), lines) << text;
}

TEST(Formats, NamesakesInJUnitAreTriesOnlyWhereTheSuiteCountsThemOnce) {
  const auto rate = [](const std::string& attributes) {
    return lines_read("r.xml", "<testsuite " + attributes +
                                   R"(><testcase name="a"/><testcase name="a"><failure/></testcase>
        <testcase name="b"/></testsuite>)")
        .front();
  };
  EXPECT_THAT(rate(R"(name="pytest" tests="2")"), HasSubstr(" 50 "));
  EXPECT_THAT(rate(R"(name="renamed" tests="2")"), HasSubstr(" 50 "));
  EXPECT_THAT(rate(R"(name="jest" tests="3")"), HasSubstr(" 66.6667 "));
}

TEST(Formats, ARuleOverridesTheReader) {
  const Readings settings{.rules = {.metrics = {{"abs_*", "us", Better::kHigher, true}}}};
  EXPECT_THAT(lines_read("r.csv", fixture("dynamo.csv"), settings),
              testing::IsSupersetOf({"bert/batch 8 speedup 1.5 +*", "bert/batch 8 abs_latency 2e-05 s+*"}));
}

TEST(Formats, NoTestRunIsNotARateOfZero) {
  EXPECT_THAT(lines_read("r.json", R"({"exitcode": 5, "summary": {"skipped": 2}})"),
              ElementsAre("tests total_pass 0 +", "tests total_fail 0 ", "tests total_skip 2 ",
                          HasSubstr("no test passed or failed")));
}

TEST(Formats, ADocumentCutAnywhereIsBroken) {
  for (const std::string& name : list_folder(Path(SWEEPD_FIXTURES) / "results")) {
    const std::string text(trim(fixture(name)));
    for (std::size_t length = 0; length < text.size() && !name.ends_with(".csv"); ++length)
      ASSERT_NE(error_of([&] { lines_read(name, text.substr(0, length)); }), "") << name << length;
  }
}

TEST(Formats, ADamagedFileGivesSoundValuesOrAnError) {
  std::mt19937 random(7);
  const Strings scraps{"null", "NaN", "-1", "0", "[]", "{}", "\"\"", "1e999", ",", "\n", "true"};
  for (const std::string& name : list_folder(Path(SWEEPD_FIXTURES) / "results")) {
    for (int trial = 0; trial < 300; ++trial) {
      std::string text = fixture(name);
      const std::size_t start = text.find_first_of(":,", random() % text.size()) + 1;
      text.replace(start, text.find_first_of(",}\n", start) - start, scraps[random() % scraps.size()]);
      std::vector<Measurement> kept;
      error_of([&] { kept = parse_result_file(name, text).readings.measurements; });
      for (const Measurement& m : kept)
        ASSERT_TRUE(std::isfinite(m.value) && (m.unit != "s" || m.value > 0 || (m.value == 0 && !m.main)))
            << text;
    }
  }
}

TEST(Csv, ATableAsPeopleSaveItReadsLikeACleanOne) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 300; ++trial) {
    const std::string separator(1, ",;\t"[random() % 3]);
    const std::string end = random() % 2 == 0 ? "\r\n" : "\n";
    const std::string name = "x" + random_text(random, "ab,;\" ", 6) + "y";
    const auto maybe = [&](const std::string& text) { return random() % 2 == 0 ? text : ""; };
    std::string text = maybe("\xEF\xBB\xBF") + maybe(formatted("sep={}{}", separator, end)) +
                       maybe(formatted("Nightly results{0}{0}", end));
    text += join({random() % 2 == 0 ? "Benchmark" : " BENCHMARK ", "Value", "unit"}, separator) + end +
            maybe(separator + end);
    text += join({'"' + replace_all(name, "\"", "\"\"") + '"',
                  separator == ";"   ? "1.234,5"
                  : separator == "," ? "\"1,234.5\""
                                     : "1234,5",
                  "B"},
                 separator) +
            maybe(end + end);
    ASSERT_THAT(lines_read("r.csv", text), ElementsAre(name + " time 1234.5 B*")) << text;
  }
}

TEST(Csv, WhatCannotBeReadSafelyNamesItsLineAndCause) {
  const StringMap causes{{"a,1,5,ms\n", "line 2: it has 4 cells"},
                         {"a,1,ms\nb,2", "line 3: the file is cut off"},
                         {"\"a,1,ms\n", "quote is never closed"},
                         {"a,\"1,234\",ms\n", "reads two ways"},
                         {"", "no row"}};
  for (const auto& entry : causes)
    EXPECT_THAT(error_of([&] { lines_read("r.csv", "benchmark,value,unit\n" + entry.first); }),
                HasSubstr(entry.second));
}

}  // namespace sweepd
