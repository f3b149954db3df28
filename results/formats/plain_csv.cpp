// sweepd's own records as a table: the columns benchmark and value, and optionally metric, unit and better.

#include "base/error.hpp"
#include "base/text.hpp"
#include "results/formats/formats.hpp"

namespace sweepd {
namespace {

bool is_plain_csv(const Strings& columns) {
  return is_listed(columns, "benchmark") && is_listed(columns, "value");
}

void read_plain_row(const CsvRow& row, const ReaderContext& context) {
  Measurement measurement{.benchmark = row.text("benchmark")};
  if (measurement.benchmark.empty()) fail(Fault::kInput, "the benchmark's name is empty");
  if (!row.text("metric").empty()) measurement.metric = row.text("metric");
  if (!row.text("unit").empty()) measurement.unit = row.text("unit");
  if (!row.text("better").empty()) measurement.better = parse_better(row.text("better"));
  if (row.text("better").empty() && context.readings.rules.empty())
    context.readings.doubt_direction(measurement);
  // As `results --csv` writes them: without these, different configs' rows would pass for one benchmark's.
  Strings parts{row.text("variant"), row.text("config"), row.text("job"), row.text("matrix")};
  std::erase_if(parts, [](const std::string& part) { return part.empty() || part == "{}"; });
  measurement.variant = join(parts, " ");
  if (row.has("round"))
    context.readings.doubts.insert("the column 'round' is not read: one file is one launch");
  if (row.has("units") && !row.has("unit"))
    context.readings.doubts.insert("the column 'units' is not read; did you mean 'unit'?");
  context.readings.add_number(std::move(measurement), row.number("value"));
}

}  // namespace

const CsvFormat kPlainCsvFormat{"csv", is_plain_csv, read_plain_row};

}  // namespace sweepd
