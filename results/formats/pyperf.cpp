// The JSON of pyperf and pyperformance. Its values are those of one loop already.
#include <algorithm>
#include <numeric>

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/figures.hpp"
#include "results/formats/formats.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

bool is_pyperf(const Json& record) {
  const Json& benchmarks = member(record, "benchmarks");
  return record.contains("version") && benchmarks.is_array() && !benchmarks.empty() &&
         member(benchmarks.front(), "runs").is_array();
}

void read_pyperf_benchmark(const Json& benchmark, Json metadata, Readings& readings) {
  const Json& runs = member(benchmark, "runs");
  // What all share stands at the top of the file, and what a benchmark's runs share beside them.
  if (member(benchmark, "metadata").is_object()) metadata.update(benchmark.at("metadata"));
  const std::string name = text_member(metadata, "name");
  if (name.empty()) fail(Fault::kInput, R"(an entry of "benchmarks" has no "name" in its metadata)");
  std::vector<double> values;
  for (const Json& run : runs) {
    readings.pass_over(name, "it is a warm-up", member(run, "warmups").size());
    for (const Json& value : member(run, run.contains("samples") ? "samples" : "values")) {
      if (!value.is_number() || value <= 0)
        return readings.flag(name, "one of its values is no positive number");
      values.push_back(value.get<double>());
    }
  }
  if (values.empty()) return readings.flag(name, "it has no values, only a calibration");
  readings.pass_over(name, kTimingsOfOneLaunch, values.size());

  static const StringMap units{{"second", "s"}, {"byte", "B"}};
  const std::string unit = value_or(units, text_member(metadata, "unit", "second"));
  Settings settings = readings.new_settings();
  settings.add_chosen(metadata);
  Figures figures(readings, {.benchmark = name, .settings = settings.text()});
  figures.add_cost("median", median_of(values), unit, true);
  figures.add_cost(
      "mean", std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size()), unit);
  figures.add_cost("min", std::ranges::min(values), unit);
  figures.add_cost("max", std::ranges::max(values), unit);
}

void read_pyperf(const Json& record, const ReaderContext& context) {
  const Json shared = member(record, "metadata").is_object() ? record.at("metadata") : Json::object();
  for (const Json& benchmark : record.at("benchmarks"))
    read_pyperf_benchmark(benchmark, shared, context.readings);
}

}  // namespace

const JsonFormat kPyperfFormat{"pyperf", is_pyperf, read_pyperf};

}  // namespace sweepd
