// The file of NVBench's `--json`. Each state is a benchmark, and each summary a metric named by its tag.

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/formats.hpp"
#include "results/identity/metric_names.hpp"

namespace sweepd {
namespace {

bool is_nvbench(const Json& record) {
  return record.contains("devices") && member(record, "benchmarks").is_array();
}

bool has_main_tag(const Json& summary) {
  return is_one_of(text_member(summary, "tag"), {"nv/cold/time/gpu/mean", "nv/cpu_only/time/cpu/mean"});
}

void read_nvbench_summary(const std::string& name, const Json& summary, Readings& readings) {
  static const StringMap units{
      {"duration", "s"}, {"percentage", ""}, {"byte_rate", "B/s"}, {"item_rate", "items/s"}};
  const std::string tag = text_member(summary, "tag");
  const auto unit = units.find(text_member(summary, "hint"));
  // The time spent measuring and the spread within the launch are no results.
  if (unit == units.end() || contains_any(tag, {"walltime", "/iqr/", "/ir/", "stdev/absolute"}))
    return readings.pass_over(name + " " + tag,
                              "it says how NVBench measured, and is no time or rate of the benchmark");
  for (const Json& entry : member(summary, "data")) {
    if (text_member(entry, "name") != "value") continue;
    // CUPTI's are all shares of what the card could do: throughput, hit rates, efficiency.
    const bool is_gain = contains(tag, "/bw/") || tag.starts_with("nv/cupti/");
    const Better better =
        is_gain ? Better::kHigher : meaning_of(replace_all(tag, "/", " "), unit->second).better;
    readings.add({name, tag, 0, unit->second, better, has_main_tag(summary), "", "", readings.records},
                 member(entry, "value"));
  }
}

void read_nvbench(const Json& record, const ReaderContext& context) {
  for (const Json& benchmark : record.at("benchmarks")) {
    if (member(benchmark, "states").is_object())
      fail(Fault::kInput,
           "this is NVBench's format from before 2022, which is not read; use a newer NVBench");
    for (const Json& state : member(benchmark, "states")) {
      const std::string name = text_member(benchmark, "name") + "/" + text_member(state, "name");
      if (member(state, "is_skipped") == true) {
        context.readings.flag(name, "skipped: " + text_member(state, "skip_reason"));
        continue;
      }
      ++context.readings.records;
      const Json& summaries = member(state, "summaries");
      for (const Json& summary : summaries) read_nvbench_summary(name, summary, context.readings);
      if (std::none_of(summaries.begin(), summaries.end(), has_main_tag))
        context.readings.flag(name, "it has no mean time");
    }
  }
}

}  // namespace

const JsonFormat kNvbenchFormat{"nvbench", is_nvbench, read_nvbench};

}  // namespace sweepd
