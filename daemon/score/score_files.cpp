// TorchBench's compute_score.py and ExecuTorch's pass-rate script: their flags, and their output.

#include "daemon/score/score_files.hpp"

#include <unistd.h>
#include <cmath>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "daemon/score/score_reference.hpp"
#include "results/formats/formats.hpp"
#include "results/formats/lenient_json.hpp"
#include "results/formats/result_file.hpp"
#include "results/measurement.hpp"

namespace sweepd {
namespace {

using OrderedJson = nlohmann::ordered_json;

void print_out(const std::string& text) { write_all(STDOUT_FILENO, text, "to stdout"); }
void print_warning(const std::string& text) {
  try_write_all(STDERR_FILENO, "warning: " + one_line(text, 2000) + "\n");
}

std::string as_python_writes(const OrderedJson& value, int indent) {
  return value.dump(indent, ' ', true, OrderedJson::error_handler_t::replace);
}

struct BenchmarkFile {
  std::string name;
  std::string pytorch_version;
  TestTimes times;
};

/// Nothing for a sound file that is no result, such as a score file.
std::optional<BenchmarkFile> read_benchmark_file(const Path& path, const std::string& name, int version) {
  const std::string text = read_text_file(path, kMaxResultFileSize);
  std::optional<BenchmarkFile> file;
  try {
    for_each_json_record(text, [&](const Json& record) {
      if (recognise_format(record) != &kPytestBenchmarkFormat) return;
      file = {name, text_member(record.at("machine_info"), "pytorch_version"), test_times(record, version)};
    });
  } catch (const Error& error) {
    reject({path}, "{}", error.what());
  }
  return file;
}

std::vector<BenchmarkFile> read_benchmark_files(const ScoreFilesRequest& request, int version) {
  if (!request.file.empty()) {
    const auto file = read_benchmark_file(request.file, request.file, version);
    if (!file) reject({request.file}, "is empty, or not pytest-benchmark's JSON");
    return {*file};
  }
  std::vector<BenchmarkFile> files;
  for (const std::string& name : list_folder(request.folder)) {
    const Path path = Path(request.folder) / name;
    if (!name.ends_with(".json") || !std::filesystem::is_regular_file(path)) continue;
    auto file = read_benchmark_file(path, name, version);
    if (file) {
      files.push_back(std::move(*file));
    } else {
      print_warning(path.string() + " is passed over: it is empty, or not pytest-benchmark's JSON");
    }
  }
  if (files.empty()) reject({request.folder}, "is not a folder with a result in it");
  return files;
}

TestTimes norms_of(const BenchmarkFile& file, int version) {
  TestTimes times = model_tests(file.times, version);
  for (const auto& [name, time] : times) {
    if (!(time > 0))
      fail(Fault::kFailure, "{}: {} has a bad value, so the file cannot be a reference", file.name,
           one_line(name));
  }
  return times;
}

std::string reference_yaml(const TestTimes& times, int version) {
  std::string text = version == 1 ? "" : "stable_threshold: 0.07\ntarget: 1000.0\ntests:\n";
  for (const auto& [name, time] : times) {
    const std::string key = name.find_first_of(":#'\"\n") == std::string::npos ? name : dump_json(name);
    // YAML 1.1 reads an exponent without a point as text.
    const std::string norm =
        contains(dump_json(time), ".") ? dump_json(time) : replace_all(dump_json(time), "e", ".0e");
    text += version == 1 ? formatted("{}:\n  norm: {}\n", key, norm)
                         : formatted("  {}:\n    norm: {}\n    stable: true\n", key, norm);
  }
  return text + "\n";
}

OrderedJson scored(const BenchmarkFile& file, const TorchBenchReference& reference) try {
  OrderedJson score;
  for (const auto& [key, value] : torchbench_score(reference, file.times)) {
    if (is_domain_score(key)) {
      score["domain"][key] = value ? OrderedJson(*value) : OrderedJson();
    } else {
      score[key] = value ? OrderedJson(*value) : OrderedJson();
    }
  }
  return {
      {"file", file.name},
      {"pytorch_version", file.pytorch_version.empty() ? OrderedJson() : OrderedJson(file.pytorch_version)},
      {"score", score}};
} catch (const Error& error) {
  fail(Fault::kFailure, "{}: {}", file.name, error.what());
}

int print_torchbench_scores(const ScoreFilesRequest& request) {
  if (!is_one_of(request.version, {"v1", "v2"}))
    fail(Fault::kInput, "--score_version must be v1 or v2, but is '{}'", one_line(request.version, 20));
  const int version = request.version == "v1" ? 1 : 2;
  const std::vector<BenchmarkFile> files = read_benchmark_files(request, version);
  if (request.norm_only) {
    const TestTimes norms = norms_of(files.front(), version);
    print_out(request.json ? dump_json(norms, 2) + "\n" : reference_yaml(norms, version));
    return 0;
  }
  const Path here = std::filesystem::current_path();
  const TorchBenchReference reference =
      request.relative
          ? TorchBenchReference{.version = version,
                                .times = norms_of(files.front(), version),
                                .models = read_model_kinds(request.models, here)}
          : read_score_reference({version == 1 ? ScoreMethod::kTorchBenchV1 : ScoreMethod::kTorchBenchV2,
                                  request.reference, request.models},
                                 here);
  OrderedJson scores = OrderedJson::array();
  for (const BenchmarkFile& file : files) scores.push_back(scored(file, reference));
  if (!request.output.empty()) write_file(request.output, as_python_writes(scores, 4));
  print_out(as_python_writes(scores, 4) + "\n");
  return 0;
}

OrderedJson pass_rate_record(const StringMap& labels, const char* metric, const OrderedJson& value) {
  const std::string backend = value_or(labels, "flow");
  OrderedJson extra{{"backend", backend}};
  for (const char* key : {"suite", "flow", "git_sha", "workflow_run_id", "workflow_run_url"})
    extra[key] = value_or(labels, key);
  return {{"benchmark", {{"name", "ExecuTorch"}, {"mode", "test"}, {"extra_info", extra}}},
          {"model",
           {{"name", backend + "_backend_tests_" + value_or(labels, "suite")},
            {"type", "OSS backend test"},
            {"backend", backend}}},
          {"metric",
           {{"name", metric},
            {"benchmark_values", OrderedJson::array({value})},
            {"target_value", 0},
            {"extra_info", OrderedJson::object()}}},
          {"runners", OrderedJson::array({{{"name", value_or(labels, "runner_name")}, {"type", "linux"}}})}};
}

TestTally read_tally(const Path& report) {
  std::string bytes = read_file(report, kMaxResultFileSize);
  try {
    const ResultFile file = parse_result_file(report, std::move(bytes));
    if (file.readings.tests.empty()) fail(Fault::kInput, "it is neither a pytest-json-report nor JUnit XML");
    for (const std::string& doubt : file.readings.doubts) print_warning(doubt);
    return file.readings.tests.begin()->second;
  } catch (const Error& error) {
    reject({report}, "{}", error.what());
  }
}

int print_pass_rate(const ScoreFilesRequest& request) {
  const TestTally tally = read_tally(request.report);
  if (tally.broken > 0)
    print_warning(formatted("the rate leaves out {} that broke before a first subtest",
                            count_of(static_cast<std::size_t>(tally.broken), "test")));
  const auto rate = tally.rate();
  if (!rate)
    fail(Fault::kFailure, "{}: no test passed or failed ({} skipped), so there is no rate", request.report,
         tally.skipped);
  const OrderedJson records =
      OrderedJson::array({pass_rate_record(request.labels, kPassRateMetric, *rate),
                          pass_rate_record(request.labels, "total_pass", tally.passed),
                          pass_rate_record(request.labels, "total_fail", tally.failed),
                          pass_rate_record(request.labels, "total_skip", tally.skipped)});
  if (!request.output.empty()) write_file(request.output, as_python_writes(records, 2));
  print_out(request.json
                ? as_python_writes(records, 2) + "\n"
                : formatted("Suite: {}\n  Pass: {}, Fail: {}, Skip: {}\n  Pass rate: {:.2f}%\n{}",
                            value_or(request.labels, "suite"), tally.passed, tally.failed, tally.skipped,
                            *rate,
                            request.output.empty() ? "" : "Wrote 4 v3 records to " + request.output + "\n"));
  return 0;
}

}  // namespace

int score_files(const ScoreFilesRequest& request) try {
  return request.report.empty() ? print_torchbench_scores(request) : print_pass_rate(request);
} catch (const std::exception& error) {
  try_write_all(STDERR_FILENO, "sweepctl: " + one_line(error.what(), 4000) + "\n");
  if (request.json) print_out(dump_json({{"error", error.what()}, {"fault", fault_of(error)}}, 2) + "\n");
  return exit_status_for(fault_of(error));
}

}  // namespace sweepd
