// TritonBench's own CSV and JSON. Its v3 records are read as v3.

#include <re2/re2.h>

#include "base/format.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/figures.hpp"
#include "results/formats/formats.hpp"
#include "results/identity/variant.hpp"

namespace sweepd {
namespace {

/// By metric, for one provider and shape.
using KernelFigures = std::map<std::string, Json>;

/// A latency may be followed by its spread: "0.031 (±1.2%)".
Json kernel_figure(const Json& cell) {
  if (cell.is_boolean()) return cell == true ? 1 : 0;
  if (!cell.is_string()) return cell;
  const auto& text = cell.get_ref<const std::string&>();
  if (is_one_of(text, {"True", "False"})) return text == "True" ? 1 : 0;
  const auto number = parse_number(trim(text.substr(0, text.find('('))));
  return number ? Json(*number) : text.empty() ? Json() : cell;
}

void add_kernel(Readings& readings, const std::string& name, const std::string& provider,
                const std::string& shape, const KernelFigures& found) {
  Measurement common{.benchmark = name, .variant = provider};
  add_to_variant(common.variant, "shape", shape);
  std::string main;
  for (const char* metric : {"speedup", "gbps", "tflops", "latency"})
    main = found.contains(metric) ? metric : main;
  if (main.empty()) main = found.begin()->first;
  std::string failure;
  for (const auto& [metric, value] : found) {
    if (value.is_string() && (metric == main || found.at(main).is_null())) failure = value;
    if (metric == "accuracy" && (value == 0 || (value.is_string() && failure.empty())))
      failure = "its answer was wrong";
  }
  Figures figures(readings, common, failure);
  for (const auto& [metric, value] : found) {
    const Measurement meant = readings.interpret(
        {name, metric, is_one_of(metric, {"latency", "compile_time", "walltime"}) ? "ms" : ""});
    if (metric == main || value.is_number()) {
      figures.add(metric, value, meant.unit, meant.better, metric == main);
    } else if (!value.is_null() && failure.empty()) {
      readings.pass_over(formatted("{} {}", name, metric), "it is a text, and no figure");
    }
  }
}

bool is_tritonbench_csv(const Strings& columns) {
  const auto is_known = [](const std::string& column) {
    return contains(column, "-") && is_one_of(column.substr(column.rfind('-') + 1),
                                              {"latency", "tflops", "speedup", "gbps", "accuracy"});
  };
  // The shape's heading holds commas, which must not pass for the separator.
  return columns.size() > 1 && std::any_of(columns.begin() + 1, columns.end(), is_known) &&
         std::all_of(columns.begin() + 1, columns.end(), [](const std::string& column) {
           return column.empty() || column == "hw_roofline" ||
                  (contains(column, "-") && !contains_any(column, {";", "\t", "|", "/", "-min", "-max"}));
         });
}

void read_tritonbench_row(const CsvRow& row, const ReaderContext& context) {
  if (lowercase(row.cells.front()) == "average")
    return context.readings.pass_over(context.stem + " average", kSummaryOfOthers);
  std::map<std::string, KernelFigures> providers;
  for (std::size_t at = 1; at < row.columns.size(); ++at) {
    const std::string& column = row.columns[at];
    const std::size_t dash = column.rfind('-');
    if (dash == std::string::npos) continue;
    const std::string text = row.text(column);
    const bool has_decimal_comma = contains(text, ",") && is_digit(text.front());
    providers[column.substr(0, dash)][column.substr(dash + 1)] =
        has_decimal_comma ? Json(row.number(column)) : kernel_figure(text);
  }
  for (const auto& [provider, found] : providers)
    add_kernel(context.readings, context.stem, provider, row.cells.front(), found);
}

bool is_tritonbench_json(const Json& record) {
  const auto items = record.items();
  return std::any_of(items.begin(), items.end(), [](const auto& item) {
    return item.key().starts_with("tritonbench_") && contains(item.key(), "[x_");
  });
}

void read_tritonbench_json(const Json& record, const ReaderContext& context) {
  static const RE2 form(R"(tritonbench_([^\[]+)\[x_(.*)-([^-]+)\]_(.+))");
  std::map<std::array<std::string, 3>, KernelFigures> kernels;
  for (const auto& [key, value] : record.get_ref<const Json::object_t&>()) {
    std::string name;
    std::string shape;
    std::string provider;
    std::string metric;
    const bool has_shape = RE2::FullMatch(key, form, &name, &shape, &provider, &metric);
    if (has_shape && shape != "average" && !metric.ends_with("-avg")) {
      kernels[{name, provider, shape}][metric] = kernel_figure(value);
    } else {
      context.readings.pass_over(key, kSummaryOfOthers);
    }
  }
  for (const auto& [names, found] : kernels)
    add_kernel(context.readings, names[0], names[1], names[2], found);
}

}  // namespace

const CsvFormat kTritonbenchCsvFormat{"tritonbench", is_tritonbench_csv, read_tritonbench_row};
const JsonFormat kTritonbenchJsonFormat{"tritonbench", is_tritonbench_json, read_tritonbench_json};

}  // namespace sweepd
