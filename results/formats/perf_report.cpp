// The CSV of Triton's perf_report: columns of inputs, and then one for each provider. It has no signature.

#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/formats.hpp"
#include "results/identity/metric_names.hpp"
#include "results/identity/variant.hpp"

namespace sweepd {
namespace {

/// "Triton (GB/s)" and "Triton (Bandwidth (GB/s))" give "Triton" and "GB/s". "Triton (FP16)" has no unit.
std::pair<std::string, std::string> provider_and_unit(const std::string& heading) {
  const std::size_t inner = heading.rfind(" (");
  if (inner == std::string::npos || inner == 0 || !heading.ends_with(')')) return {heading, ""};
  const std::string unit = heading.substr(inner + 2, heading.find(')', inner) - inner - 2);
  if (meaning_of("value", unit).better == Better::kUnknown) return {heading, ""};
  return {heading.substr(0, heading.ends_with("))") ? heading.rfind(" (", inner - 1) : inner), unit};
}

/// Triton writes its inputs as it does its figures: 256.000000.
bool is_input_as_float(const std::string& cell) {
  const std::size_t point = cell.find_first_of(".,");
  return point != std::string::npos && point + 1 < cell.size() && parse_integer(cell.substr(0, point)) &&
         cell.find_first_not_of('0', point + 1) == std::string::npos;
}

/// The leading columns that hold nothing but whole numbers or words, or that lack the unit of the last.
Strings guessed_inputs(const std::vector<CsvRow>& rows) {
  Strings inputs;
  const Strings& columns = rows.front().columns;
  for (std::size_t at = 0; at + 1 < columns.size(); ++at) {
    const bool is_input = std::all_of(rows.begin(), rows.end(), [&](const CsvRow& row) {
      const double number = row.number(columns[at]);
      return std::isnan(number) ? !is_one_of(lowercase(row.text(columns[at])), {"", "nan"})
                                : number == std::floor(number);
    });
    const Strings& header = rows.front().header;
    const bool lacks_unit = !provider_and_unit(header.back()).second.empty() && !header[at].ends_with(')');
    if (!is_input && !lacks_unit && at > 0) break;
    inputs.push_back(rows.front().header[at]);
  }
  return inputs;
}

void read_report_row(const CsvRow& row, const Strings& inputs, const ReaderContext& context) {
  std::string place;
  ++context.readings.records;
  for (const std::string& input : inputs) {
    const std::string column = replace_all(lowercase(input), " ", "_");
    if (!row.has(column))
      fail(Fault::kInput, "it has no column '{}', which 'inputs' names", one_line(input, 40));
    const std::string text = row.text(column);
    add_to_variant(place, replace_all(input, " ", "_"),
                   is_input_as_float(text) ? text.substr(0, text.find_first_of(".,")) : text);
  }
  for (std::size_t at = 0; at < row.columns.size(); ++at) {
    const std::string& heading = row.header[at];
    if (heading.empty() || std::any_of(inputs.begin(), inputs.end(), [&](const std::string& input) {
          return lowercase(input) == lowercase(heading);
        }))
      continue;
    auto [provider, unit] = provider_and_unit(heading);
    // The label of the axis is the same in every column, as "Triton (FP8)" is not.
    if (!std::all_of(row.header.begin() + static_cast<std::ptrdiff_t>(std::min(inputs.size(), at)),
                     row.header.end(), [&unit = unit](const std::string& other) {
                       return other.empty() || provider_and_unit(other).second == unit;
                     })) {
      provider = heading;
      unit = "";
    }
    Measurement measurement = context.readings.interpret({context.stem, "value", unit});
    // A file named "softmax-performance" or "matmul-time" may hold either times or rates.
    if (unit.empty() && !rule_for(context.readings.rules.metrics, context.stem, "value").unit) {
      measurement.unit = "";
      measurement.better = Better::kUnknown;
    }
    measurement.variant = formatted("{} {}", provider, place);
    measurement.record = context.readings.records;
    measurement.main =
        !provider.ends_with("-min") && !provider.ends_with("-max") && !lowercase(provider).ends_with("-cv");
    const double value = row.number(row.columns[at]);
    if (value == 0) {
      context.readings.drop(measurement, "zero: it failed, or was rounded away");
    } else {
      context.readings.add_number(measurement, value);
    }
  }
}

bool is_report_header(const Strings& columns) {
  return columns.size() > 1 && std::none_of(columns.begin(), columns.end(), [](const std::string& column) {
           return parse_number(column).has_value();
         });
}

}  // namespace

bool read_perf_report(std::string_view text, const ReaderContext& context) {
  constexpr Bytes kLargest = kMiB;
  const MetricRule rule = rule_for(context.readings.rules.metrics, context.stem, "value");
  Strings inputs = rule.inputs;
  const bool is_declared = rule.unit || rule.better;
  std::vector<CsvRow> rows;
  try {
    if (text.size() <= kLargest)
      for_each_csv_row(text, is_report_header, [&](const CsvRow& row) { rows.push_back(row); });
  } catch (const Error&) {
    if (!inputs.empty()) throw;
    return false;  // It may be any other table.
  }
  if (rows.empty()) return false;
  if (inputs.empty()) {
    const bool looks_so = std::all_of(rows.begin(), rows.end(), [&](const CsvRow& row) {
      return (is_input_as_float(row.cells.front()) || (is_declared && parse_number(row.cells.front()))) &&
             (row.cells.back().empty() || lowercase(row.cells.back()) == "nan" ||
              NumberReader(NumberReader::LoneComma::kDecimal).plain(row.cells.back()));
    });
    if (!looks_so) return false;
    inputs = guessed_inputs(rows);
    context.readings.doubt(
        formatted("'{0}' is taken for a Triton perf_report along {1}; to state that, add 'metrics: {{{0}: "
                  "{{inputs: [{1}]}}}}'",
                  one_line(context.stem, 60), one_line(join(inputs, ", "), 100)));
  }
  for (const CsvRow& row : rows) read_report_row(row, inputs, context);
  return true;
}

}  // namespace sweepd
