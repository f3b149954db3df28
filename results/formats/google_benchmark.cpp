// The file of Google Benchmark's `--benchmark_out`.

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/formats.hpp"

namespace sweepd {
namespace {

bool is_google_benchmark(const Json& record) {
  return member(record, "context").is_object() && member(record, "benchmarks").is_array();
}

struct GoogleRow {
  const Json& fields;
  std::string run_name;
  std::string aggregate;  ///< Empty for a repetition.
};

/// Up to 1.4.1, only a suffix marks an aggregate. A benchmark may be named so too, but then has no siblings.
void find_old_aggregate(GoogleRow& row, const std::set<std::string>& names) {
  const std::size_t cut = row.run_name.rfind('_');
  const std::string suffix = row.run_name.substr(cut + 1);
  const std::string stem = row.run_name.substr(0, cut);
  const bool is_statistic = is_one_of(suffix, {"mean", "median", "stddev", "cv", "min", "max"}) &&
                            names.contains(stem + "_mean") && names.contains(stem + "_stddev");
  if (cut != std::string::npos &&
      (is_statistic || (is_one_of(suffix, {"BigO", "RMS"}) && names.contains(stem + "_RMS")))) {
    row.run_name = stem;
    row.aggregate = suffix;
  }
}

std::vector<GoogleRow> google_rows(const Json& record) {
  std::vector<GoogleRow> rows;
  std::set<std::string> names;
  for (const Json& row : record.at("benchmarks")) {
    rows.push_back(
        {row, text_member(row, "run_name", text_member(row, "name")),
         text_member(row, "run_type") == "aggregate" ? text_member(row, "aggregate_name", "unnamed") : ""});
    if (rows.back().run_name.empty()) fail(Fault::kInput, R"(an entry of "benchmarks" has no "name")");
    names.insert(rows.back().run_name);
  }
  for (GoogleRow& row : rows) {
    if (!row.fields.contains("run_type")) find_old_aggregate(row, names);
  }
  return rows;
}

void read_google_row(const Json& row, const std::string& name, std::uint32_t record, Readings& readings) {
  if (member(row, "error_occurred") == true)
    return readings.flag(name, "error: " + text_member(row, "error_message"));
  if (member(row, "skipped") == true)
    return readings.flag(name, "skipped: " + text_member(row, "skip_message"));
  const std::string unit = text_member(row, "time_unit", "ns");
  readings.add({.benchmark = name, .metric = "real_time", .unit = unit, .record = record},
               member(row, "real_time"));
  for (const auto& [key, value] : row.items()) {
    const bool is_bookkeeping = is_one_of(key, {"real_time", "family_index", "per_family_instance_index",
                                                "repetitions", "repetition_index", "threads", "iterations"});
    if (is_bookkeeping || !(value.is_number() || value.is_null())) continue;
    Measurement counter = readings.interpret({name, key, key == "cpu_time" ? unit : ""});
    counter.main = false;
    counter.record = record;
    readings.add(std::move(counter), value);
  }
}

// Aggregates are never mixed with repetitions. One stands in for them only where the file has none.
void read_google_benchmark(const Json& record, const ReaderContext& context) {
  const std::vector<GoogleRow> rows = google_rows(record);
  std::map<std::string, std::uint32_t> instances;  // Two may be registered under one name.
  std::set<std::string> done;
  std::set<const GoogleRow*> taken;
  for (const char* kind : {"", "median", "mean"}) {
    std::set<std::string> found;
    for (const GoogleRow& row : rows) {
      if (row.aggregate != kind || done.contains(row.run_name)) continue;
      found.insert(row.run_name);
      taken.insert(&row);
      std::uint32_t& instance = instances[text_member(row.fields, "family_index") + " " +
                                          text_member(row.fields, "per_family_instance_index")];
      if (instance == 0) instance = ++context.readings.records;
      read_google_row(row.fields, row.run_name, instance, context.readings);
    }
    done.merge(found);
  }
  for (const GoogleRow& row : rows) {
    if (!taken.contains(&row))
      context.readings.pass_over(row.run_name + " " + row.aggregate, kSummaryOfOthers);
  }
}

}  // namespace

const JsonFormat kGoogleBenchmarkFormat{"google-benchmark", is_google_benchmark, read_google_benchmark};

}  // namespace sweepd
