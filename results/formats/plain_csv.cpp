// sweepd's own records as a table: the columns benchmark and value, and optionally metric, unit and better.

#include <cmath>
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/formats.hpp"
#include "results/identity/settings.hpp"

namespace sweepd {
namespace {

bool is_plain_csv(const Strings& columns) {
  return is_listed(columns, "benchmark") && is_listed(columns, "value");
}

/// A benchmark may be called "total" too, so the row must hold the sum or the mean of those above it, or
/// nothing.
bool is_total_row(const CsvRow& row, const Readings& readings) {
  constexpr double kRounding = 1e-3;
  if (readings.count == 0 || !is_one_of(lowercase(row.text("benchmark")),
                                        {"total", "total:", "grand total", "sum", "average", "mean"}))
    return false;
  const double value = row.number("value");
  const auto is_about = [&](double other) { return std::abs(value - other) <= kRounding * std::abs(value); };
  return row.text("value").empty() ||
         (readings.count > 1 && (is_about(readings.sum_of_rows) ||
                                 is_about(readings.sum_of_rows / static_cast<double>(readings.count))));
}

void read_plain_row(const CsvRow& row, const ReaderContext& context) {
  if (is_total_row(row, context.readings))
    return context.readings.pass_over(row.text("benchmark"), kSummaryOfOthers);
  NamedMetric named{row.text("benchmark"), row.text("metric"), row.text("unit")};
  if (named.benchmark.empty()) fail(Fault::kInput, "the benchmark's name is empty");
  if (!is_one_of(row.text("better"), {"", "unknown"})) named.better = parse_better(row.text("better"));
  Measurement measurement = own_measurement(context.readings, std::move(named));
  // As `results --csv` writes them: without these, different configs' rows would pass for one benchmark's.
  Strings parts{row.text("variant"), row.text("config"), row.text("job"), row.text("matrix")};
  std::erase_if(parts, [](const std::string& part) { return part.empty() || part == "{}"; });
  measurement.variant = join(parts, " ");
  if (row.has("round"))
    context.readings.doubts.insert("the column 'round' is not read: one file is one launch");
  if (row.has("units") && !row.has("unit"))
    context.readings.doubts.insert("the column 'units' is not read; did you mean 'unit'?");
  Settings settings = context.readings.new_settings();
  std::string failure;
  for (const std::string& column : row.columns) {
    if (is_one_of(column,
                  {"benchmark", "value", "metric", "unit", "better", "variant", "config", "job", "matrix"}) ||
        (row.has("config") && row.has("round") && is_one_of(column, {"shard", "node", "gpu"})) ||
        row.text(column).empty())
      continue;
    if (marks_failure(column, row.text(column))) failure = formatted("{}: {}", column, row.text(column));
    if (!tells_outcome(column))
      add_own_key(column, row.has_decimal_commas ? replace_all(row.text(column), ",", ".") : row.text(column),
                  measurement, settings, context.readings);
  }
  measurement.settings = settings.text();
  if (!failure.empty()) return context.readings.fail_all_repeats(std::move(measurement), failure);
  const double value = row.number("value");
  if (std::isnan(value)) return context.readings.add(std::move(measurement), row.text("value"));
  context.readings.sum_of_rows += value;
  context.readings.add_number(std::move(measurement), value);
}

}  // namespace

const CsvFormat kPlainCsvFormat{"csv", is_plain_csv, read_plain_row};

}  // namespace sweepd
