// The file of Google Benchmark's `--benchmark_out`.

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/formats.hpp"

namespace sweepd {
namespace {

bool is_google_benchmark(const Json& record) {
  return member(record, "context").is_object() && member(record, "benchmarks").is_array();
}

std::string run_name_of(const Json& row) {
  std::string name = text_member(row, "run_name", text_member(row, "name"));
  if (name.empty()) fail(Fault::kInput, R"(an entry of "benchmarks" has no "name")");
  return name;
}

/// Empty for a repetition.
std::string aggregate_of(const Json& row) {
  return text_member(row, "run_type") == "aggregate" ? text_member(row, "aggregate_name", "unnamed") : "";
}

void read_google_row(const Json& row, Readings& readings) {
  const std::string name = run_name_of(row);
  if (member(row, "error_occurred") == true)
    return readings.flag(name, "error: " + text_member(row, "error_message"));
  if (member(row, "skipped") == true)
    return readings.flag(name, "skipped: " + text_member(row, "skip_message"));
  const std::string unit = text_member(row, "time_unit", "ns");
  readings.add({.benchmark = name, .metric = "real_time", .unit = unit}, member(row, "real_time"));
  for (const auto& [key, value] : row.items()) {
    const bool is_bookkeeping = is_one_of(key, {"real_time", "family_index", "per_family_instance_index",
                                                "repetitions", "repetition_index", "threads", "iterations"});
    if (is_bookkeeping || !(value.is_number() || value.is_null())) continue;
    Measurement counter = guess_from_metric_name(name, key);
    counter.unit = key == "cpu_time"           ? unit
                   : key == "bytes_per_second" ? "B/s"
                   : key == "items_per_second" ? "items/s"
                                               : counter.unit;
    counter.main = false;
    readings.add(std::move(counter), value);
  }
}

// Aggregates are never mixed with repetitions. One stands in for them only where the file has none.
void read_google_benchmark(const Json& record, const ReaderContext& context) {
  std::set<std::string> done;
  for (const char* kind : {"", "median", "mean"}) {
    std::set<std::string> found;
    for (const Json& row : record.at("benchmarks")) {
      if (aggregate_of(row) != kind || done.contains(run_name_of(row))) continue;
      found.insert(run_name_of(row));
      read_google_row(row, context.readings);
    }
    done.merge(found);
  }
}

}  // namespace

const JsonFormat kGoogleBenchmarkFormat{"google-benchmark", is_google_benchmark, read_google_benchmark};

}  // namespace sweepd
