#pragma once

#include "base/text.hpp"
#include "tests/support/launches.hpp"

namespace sweepd {

/// One benchmark of a launch.
struct Measured {
  int id = 0;
  double figure = 0;
  bool has_failed = false;
  int count = 100'000;  ///< Of tokens or iterations, which the harness measures too.
};

/// How a harness writes its results. In a row, `<id>`, `<figure>`, `<count>` and `<unit>` stand for those.
struct Harness {
  std::string name;
  std::string file;    ///< With `<id>`, each row has one of its own.
  std::string metric;  ///< The main one that the figure becomes.
  double stored = 1;   ///< What a figure of 1 is stored as.
  std::string head;
  std::string row;
  std::string failed_row;
  std::string between;
  std::string tail;
  /// Where it states one: its usual unit, and one that is a thousandth of that.
  std::array<std::string, 2> units;

  [[nodiscard]] Files write(const std::vector<Measured>& launch, bool in_other_unit = false) const {
    Files files;
    const bool is_restated = in_other_unit && !units[0].empty();
    for (const Measured& one : launch) {
      const auto fill = [&](std::string text) {
        const StringMap values{{"<id>", std::to_string(one.id)},
                               {"<figure>", formatted("{:.6f}", one.figure * (is_restated ? 1000 : 1))},
                               {"<count>", std::to_string(one.count)},
                               {"<unit>", units.at(is_restated ? 1 : 0)}};
        for (const auto& [mark, value] : values) text = replace_all(text, mark, value);
        return text;
      };
      std::string& text = files[fill(file)];
      text += fill(text.empty() ? head : between);
      text += fill(one.has_failed && !failed_row.empty()
                       ? failed_row
                       : replace_all(row, "<figure>", one.has_failed ? "0" : "<figure>"));
    }
    for (auto& [path, text] : files) text += tail;
    return files;
  }
};

/// Every format but the two of pass rates.
inline std::vector<Harness> all_harnesses() {
  const std::string nccl_head =
      "# Collective test starting: all_reduce_perf\n#  size count type redop root time algbw busbw #wrong\n";
  const std::string guidellm_row =
      R"({"config": {"backend": {"model": "m"}, "strategy": {"type_": "constant", "rate": <id>}}, "metrics": {
      "request_totals": {"successful": 9, "errored": 0}, "requests_per_second": {"successful": {"mean": 2}},
      "prompt_token_count": {"successful": {"mean": <count>}}, "request_latency": {"successful": {"median": <figure>}}}})";
  return {
      {"own",
       "r.jsonl",
       "time",
       1e-3,
       "",
       R"({"benchmark": "b<id>", "value": <figure>, "unit": "<unit>"})",
       "",
       "\n",
       "",
       {"ms", "us"}},
      {"own_names",
       "r.jsonl",
       "peak_mb",
       1,
       "",
       R"({"benchmark": "b<id>", "metric": "peak_<unit>", "value": <figure>})",
       "",
       "\n",
       "",
       {"mb", "kb"}},
      {"own_csv",
       "r.csv",
       "bandwidth",
       1,
       "benchmark,metric,value,unit\n",
       "b<id>,bandwidth,<figure>,<unit>\n",
       "",
       "",
       "",
       {"GB/s", "MB/s"}},
      {"pytest_benchmark", "r.json", "median", 1, R"({"machine_info": {}, "benchmarks": [)",
       R"({"fullname": "t[<id>]", "stats": {"median": <figure>, "rounds": <count>}})", "", ",", "]}"},
      {"google",
       "r.json",
       "real_time",
       1e-6,
       R"({"context": {}, "benchmarks": [)",
       R"({"name": "BM/<id>", "iterations": <count>, "real_time": <figure>, "time_unit": "<unit>"})",
       R"({"name": "BM/<id>", "error_occurred": true})",
       ",",
       "]}",
       {"us", "ns"}},
      {"nvbench", "r.json", "nv/cold/time/gpu/mean", 1,
       R"({"devices": [], "benchmarks": [{"name": "copy", "states": [)",
       R"({"name": "N=<id>", "summaries": [{"tag": "nv/cold/time/gpu/mean", "hint": "duration", "data": [{"name": "value", "value": "<figure>"}]}]})",
       R"({"name": "N=<id>", "summaries": null})", ",", "]}]}"},
      {"hyperfine", "r.json", "median", 1, R"({"results": [)",
       R"({"command": "app <id>", "mean": 1, "median": <figure>})",
       R"({"command": "app <id>", "mean": 1, "median": 1, "exit_codes": [0, 1]})", ",", "]}"},
      {"v3",
       "r.json",
       "latency(ms)",
       1e-3,
       "[",
       R"-({"model": {"name": "m<id>"}, "metric": {"name": "latency(<unit>)", "benchmark_values": [<figure>]}})-",
       "",
       ",",
       "]",
       {"ms", "us"}},
      {"helion", "r.json", "helion_speedup", 1, "[",
       R"({"benchmark": {"name": "Helion Benchmark"}, "model": {"name": "k<id>"}, "shape": ["8"], "metric": {"name": "helion_speedup", "benchmark_values": [<figure>]}})",
       "", ",", "]"},
      {"userbenchmark", "r.json", "value", 1e-3, R"({"name": "n", "environ": {}, "metrics": {)",
       R"("m<id>-latency": <figure>)", R"("m<id>-latency": "OOM")", ",", "}}"},
      {"dynamo", "r.csv", "speedup", 1, "dev,name,batch_size,speedup\n", "cuda,m<id>,8,<figure>\n"},
      {"vllm_serve", "r.json", "median_ttft_ms", 1e-3, "",
       R"({"model_id": "m", "num_prompts": 200, "request_rate": <id>, "completed": 200, "total_input_tokens": <count>,
           "total_output_tokens": <count>, "request_throughput": 2, "output_throughput": 9, "median_ttft_ms": <figure>})",
       R"({"model_id": "m", "num_prompts": 200, "request_rate": <id>, "completed": 0, "request_throughput": 0,
           "output_throughput": 0, "median_ttft_ms": 0})",
       "\n"},
      {"vllm_namesakes", "len<id>.json", "median_ttft_ms", 1e-3, "",
       R"({"model_id": "m", "num_prompts": 200, "request_rate": 4, "completed": 200, "total_input_tokens": <count>,
           "request_throughput": 2, "output_throughput": 9, "median_ttft_ms": <figure>})"},
      {"sglang", "r.jsonl", "median_ttft_ms", 1e-3, "",
       R"({"dataset_name": "random", "random_input_len": <id>, "request_rate": 4, "completed": <count>, "request_throughput": 2,
           "total_output_tokens_retokenized": 1, "output_throughput": 9, "median_ttft_ms": <figure>})",
       "", "\n"},
      {"vllm_throughput", "t<id>.json", "tokens_per_second", 1, "",
       R"({"elapsed_time": 1, "total_num_tokens": <count>, "requests_per_second": 1, "tokens_per_second": <figure>})"},
      {"vllm_latency", "l<id>.json", "avg_latency", 1, "",
       R"({"avg_latency": <figure>, "latencies": [1, 2]})"},
      {"aiperf",
       "c<id>/profile_export_aiperf.json",
       "p50_request_latency",
       1e-3,
       "",
       R"({"input_config": {"model": ["m"], "concurrency": <id>}, "output_sequence_length": {"unit": "tokens", "avg": <count>},
           "request_latency": {"unit": "<unit>", "p50": <figure>}})",
       "",
       "",
       "",
       {"ms", "us"}},
      {"guidellm", "benchmarks.json", "median_request_latency", 1, R"({"benchmarks": [)", guidellm_row,
       replace_all(replace_all(guidellm_row, R"("successful": 9)", R"("successful": 0)"), "<figure>", "0"),
       ",", "]}"},
      {"nccl_log", "r.log", "time", 1e-6, nccl_head, "<id> 1 float sum -1 <figure> 1 1 0\n",
       "<id> 1 float sum -1 5 1 1 7\n", "", "# Out of bounds values : 0 OK\n"},
      {"nccl_json", "r.json", "time", 1e-6, R"({"nccl_version": 2, "results": [)",
       R"({"size": <id>, "in_place": {"time": <figure>}})", "", ",", "]}"},
      {"tritonbench_csv", "gemm.csv", "latency", 1e-3, "M;triton-latency\n", "<id>;<figure>\n",
       "<id>;CUDA OOM\n"},
      {"tritonbench_json", "r.json", "tflops", 1, "{",
       R"("tritonbench_gemm[x_<id>-triton]_tflops": <figure>)", "", ",", "}"},
      {"perf_report",
       "softmax.csv",
       "value",
       1,
       "N,Triton (<unit>)\n",
       "<id>.000000,<figure>\n",
       "",
       "",
       "",
       {"GB/s", "MB/s"}},
      {"llama_table", "r.md", "avg_ts", 1, "| model | test |  t/s |\n| --- | ---: | ---: |\n",
       "| m | tg8@pp<id> | <figure> \u00b1 1 |\n"},
      {"llama_json", "r.json", "avg_ts", 1, "[",
       R"({"model_type": "m", "n_prompt": <id>, "n_gen": 0, "avg_ts": <figure>})", "", ",", "]"},
      {"llama_csv", "r.csv", "avg_ts", 1, "model_type,n_prompt,n_gen,avg_ns,avg_ts\n",
       "m,<id>,0,5,<figure>\n"},
      {"mlperf", "s/m<id>/Offline/mlperf_log_summary.txt", "samples_per_second", 1,
       "MLPerf Results Summary\nScenario : Offline\n", "Samples per second: <figure>\nResult is : VALID\n",
       "Samples per second: 5\nResult is : INVALID\n"},
      {"asv", "r.json", "time", 1, R"({"result_columns": ["result", "params"], "results": {)",
       R"("b.time_<id>": [[<figure>], []])", R"("b.time_<id>": [null, []])", ",", "}}"},
      {"asv_1", "r.json", "time", 1, R"({"version": 1, "commit_hash": "0", "results": {)",
       R"("b.time_<id>": <figure>)", R"("b.time_<id>": null)", ",", "}}"},
      {"codspeed", "r.json", "median", 1e-9,
       R"({"creator": {"name": "pytest-codspeed"}, "instrument": {"type": "walltime"}, "benchmarks": [)",
       R"({"uri": "t<id>", "stats": {"median_ns": <figure>}})", "", ",", "]}"},
      {"pyperf", "r.json", "median", 1, R"({"version": "1.0", "benchmarks": [)",
       R"({"metadata": {"name": "b<id>", "loops": <count>}, "runs": [{"warmups": [[1, 9]]}, {"values": [<figure>]}]})",
       R"({"metadata": {"name": "b<id>"}, "runs": [{"warmups": [[1, 9]]}]})", ",", "]}"},
      {"criterion_log",
       "r.log",
       "time",
       1e-9,
       "",
       "a name too long for its line/<id>\n                        time:   [1 ps <figure> <unit> 9 s]\n",
       "Benchmarking b<id>: Warming up for 3 s\n",
       "",
       "",
       {"ns", "ps"}},
      {"criterion_saved", "criterion/g/<id>/new/estimates.json", "time", 1e-9, "",
       R"({"mean": {"point_estimate": <figure>}, "median_abs_dev": {}, "slope": null})"},
      {"cargo_criterion",
       "r.jsonl",
       "time",
       1e-9,
       "",
       R"({"reason": "benchmark-complete", "id": "g/<id>", "slope": {"estimate": <figure>, "unit": "<unit>"}})",
       "",
       "\n",
       "",
       {"ns", "ps"}},
      {"nvbandwidth_log", "r.log", "bandwidth", 1, "nvbandwidth Version: v0.8\n",
       "Running t<id>.\nmemcpy CE GPU(row) -> GPU(column) bandwidth (GB/s)\n 0 1\n 0 N/A <figure>\n\nSUM "
       "t<id> 5\n",
       "Running t<id>.\nmemcpy CE GPU(row) -> GPU(column) bandwidth (GB/s)\n"},
      {"nvbandwidth_json", "r.json", "bandwidth", 1, R"({"nvbandwidth": {"testcases": [)",
       R"({"name": "t<id>", "status": "Passed", "bandwidth_matrix": [["N/A", "<figure>"]], "sum": 5})",
       R"({"name": "t<id>", "status": "Error"})", ",", "]}}"},
  };
}

}  // namespace sweepd
