// The file of `pytest --benchmark-json`. Timings inside one launch share its luck, so only summaries are
// kept.

#include "base/json.hpp"
#include "results/formats/formats.hpp"
#include "results/identity/settings.hpp"

namespace sweepd {
namespace {

bool is_pytest_benchmark(const Json& record) {
  return record.contains("machine_info") && record.contains("benchmarks") &&
         record.at("benchmarks").is_array();
}

void read_pytest_benchmark(const Json& record, const ReaderContext& context) {
  for (const Json& benchmark : record.at("benchmarks")) {
    const std::string name = text_member(benchmark, "fullname", text_member(benchmark, "name"));
    const auto stats = benchmark.find("stats");
    if (name.empty() || stats == benchmark.end()) {
      fail(Fault::kInput, R"(an entry of "benchmarks" lacks its "fullname" or its "stats")");
    }
    Settings settings = context.readings.new_settings();
    settings.add_unless_measured("", member(benchmark, "extra_info"));
    settings.add_chosen(member(benchmark, "params"));
    context.readings.pass_over(name, kTimingsOfOneLaunch, member(*stats, "data").size());
    ++context.readings.records;
    for (const std::string metric : {"median", "mean", "min", "max"}) {
      const bool is_main = metric == "median";
      const auto value = stats->find(metric);
      if (value == stats->end() && !is_main) continue;
      context.readings.add({.benchmark = name,
                            .metric = metric,
                            .main = is_main,
                            .settings = settings.text(),
                            .record = context.readings.records},
                           value == stats->end() ? Json() : *value);
    }
  }
}

}  // namespace

const JsonFormat kPytestBenchmarkFormat{"pytest-benchmark", is_pytest_benchmark, read_pytest_benchmark};

}  // namespace sweepd
