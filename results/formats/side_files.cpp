#include "results/formats/side_files.hpp"

#include <re2/re2.h>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "results/formats/result_file.hpp"

namespace sweepd {
namespace {

/// Knows a harness's folders by the results that are in them.
class Folders {
 public:
  explicit Folders(const Strings& paths) : paths_(paths.begin(), paths.end()) {
    static const RE2 run_of_sweep(R"(run=\d+\.json)");
    static const RE2 result_of_asv(R"([0-9a-f]{8}-.*\.json)");
    for (const Path path : paths) {
      const std::string name = path.filename();
      if (RE2::FullMatch(name, run_of_sweep)) mark(above_vllm_, path, 2);
      if (RE2::FullMatch(name, result_of_asv)) mark(above_asv_, path, 2);
      if (name.ends_with("_aiperf.json") || name.ends_with("_genai_perf.json")) mark(above_aiperf_, path, 3);
    }
  }

  /// Without a reason for any other file.
  [[nodiscard]] SideFile describe(const Path& path) const {
    const std::string name = path.filename();
    const Path folder = path.parent_path();
    constexpr std::string_view kTwin = ".pytorch.json";
    if (contains_any(name, {"mlperf_log_accuracy", "mlperf_log_trace"}))
      return {"it is a log of MLPerf's LoadGen"};
    if (name.ends_with(kTwin) && has(folder / (name.substr(0, name.size() - kTwin.size()) + ".json")))
      return {"it is vLLM's copy of the results beside it", "v3"};
    if (is_one_of(name, {"summary.json", "summary.csv"}) && above_vllm_.contains(folder))
      return {"it is vLLM's summary of the runs beside it", "vllm-serve"};
    if (is_one_of(name, {"machine.json", "benchmarks.json"}) && above_asv_.contains(folder))
      return {"it is asv's description of its machine or its benchmarks"};
    if (name == "benchmarks.csv" && has(folder / "benchmarks.json"))
      return {"it is GuideLLM's copy of the report beside it"};
    if (is_of_aiperf(name, folder)) return {"it is AIPerf's input, record of requests or summary", "aiperf"};
    if (is_of_criterion(name, folder))
      return {"it is criterion's samples, earlier run or comparison", "criterion"};
    return {};
  }

 private:
  static void mark(std::set<Path>& folders, Path path, int levels) {
    for (; levels > 0 && path.has_relative_path(); --levels) folders.insert(path = path.parent_path());
  }

  [[nodiscard]] bool has(const Path& path) const { return paths_.contains(path); }

  [[nodiscard]] bool is_of_aiperf(const std::string& name, const Path& folder) const {
    static const RE2 form(
        R"(inputs\.json|profile_export(_raw)?\.jsonl?|(gpu_telemetry|server_metrics)_export\..*)"
        R"(|.*_(aiperf|genai_perf)(\.csv|_(timeslices|aggregate|collated)\..*))");
    return above_aiperf_.contains(folder.filename() == "aggregate" ? folder.parent_path() : folder) &&
           RE2::FullMatch(name, form);
  }

  [[nodiscard]] bool is_of_criterion(const std::string& name, const Path& folder) const {
    if (name != "estimates.json")
      return is_one_of(name, {"benchmark.json", "sample.json", "tukey.json", "raw.csv"}) &&
             has(folder / "estimates.json");
    return folder.filename() == "change" ||
           (folder.filename() != "new" && has(folder.parent_path() / "new" / name));
  }

  std::set<Path> paths_;
  std::set<Path> above_vllm_;
  std::set<Path> above_asv_;
  std::set<Path> above_aiperf_;
};

}  // namespace

bool SideFile::is_belied_by(const Path& name, std::string_view text) const try {
  if (text.size() > kLargestChecked) return false;
  const ResultFile file = read_result_text(name, text, {.sink = [](const Measurement& /*unused*/) {}});
  return !file.format.empty() && file.format != copied_format;
} catch (const Error&) {
  return false;
}

bool SideFile::is_belied_by(const Path& file) const try {
  return is_belied_by(file, decode_text(read_file(file, kLargestChecked)));
} catch (const Error&) {
  return false;
}

std::map<std::string, SideFile> side_files_among(const Strings& paths) {
  const Folders folders(paths);
  std::map<std::string, SideFile> found;
  for (const std::string& path : paths) {
    if (SideFile file = folders.describe(path); !file.reason.empty()) found[path] = std::move(file);
  }
  return found;
}

}  // namespace sweepd
