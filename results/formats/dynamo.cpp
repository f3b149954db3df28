// The CSV files of PyTorch's dynamo benchmarks: performance, accuracy and compilation metrics.

#include <cmath>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/formats.hpp"
#include "results/identity/settings.hpp"

namespace sweepd {
namespace {

bool is_dynamo(const Strings& columns) {
  return is_listed(columns, "name") &&
         (is_listed(columns, "speedup") || (is_listed(columns, "dev") && is_listed(columns, "batch_size")));
}

/// A nightly has a file for each way of compiling, all with the same models.
std::string dynamo_variant(const CsvRow& row, const std::string& stem) {
  const bool names_the_setup = contains_any(stem, {"_torchbench_", "_huggingface_", "_timm_models_"});
  Strings parts{names_the_setup ? stem : "",
                lowercase(row.text("dev")) == "cuda" ? "" : lowercase(row.text("dev")), row.text("tag"),
                row.text("batch_size").empty() ? "" : formatted("batch {:g}", row.number("batch_size"))};
  std::erase(parts, "");
  return join(parts, " ");
}

void read_dynamo_row(const CsvRow& row, const ReaderContext& context) {
  Readings& readings = context.readings;
  const std::string model = row.text("name");
  if (model.empty()) fail(Fault::kInput, "the model's name is empty");
  if (row.has("speedup") && !(row.number("speedup") > 0))
    return readings.flag(model, formatted("a speedup of '{}': the model failed", row.text("speedup")));
  if (row.number("batch_size") == 0)
    return readings.flag(
        model, "a row of zeros: " + (row.has("accuracy") ? row.text("accuracy") : "the model failed"));
  const std::string variant = dynamo_variant(row, context.stem);
  if (row.has("accuracy")) add_dynamo_accuracy(readings, model, variant, row.text("accuracy"));
  Settings settings = context.readings.new_settings();
  const auto is_setting = [&](const std::string& column) {
    return readings.rules.settings.varies(column) ||
           is_one_of(column, {"dtype", "precision", "backend", "compiler", "mode", "suite", "quantization"});
  };
  for (const std::string& column : row.columns) {
    if (is_setting(column) || (column == "tag" && !row.text(column).empty()))
      settings.add(column, row.text(column));
  }
  const bool is_of_phases = !row.has("speedup") && !row.has("accuracy");
  for (std::size_t at = 0; at < row.columns.size(); ++at) {
    const std::string& column = row.columns[at];
    if (is_one_of(column, {"", "dev", "name", "batch_size", "tag", "accuracy"}) || is_setting(column) ||
        row.text(column).empty())
      continue;
    Measurement measurement = is_of_phases
                                  ? Measurement{.benchmark = model, .metric = row.header[at], .main = false}
                                  : dynamo_measurement(readings, model, column);
    measurement.variant = variant;
    measurement.settings = settings.text();
    readings.add_number(std::move(measurement), row.number(column));
  }
}

}  // namespace

Measurement dynamo_measurement(const Readings& readings, const std::string& model,
                               const std::string& column) {
  const char* unit = column == "abs_latency"           ? "ms"
                     : column == "compilation_latency" ? "s"
                     : column.ends_with("_peak_mem")   ? "GB"
                                                       : "";
  const bool counts_graphs = column.starts_with("unique_graph") || column.starts_with("autograd_");
  Measurement measurement =
      readings.interpret({model, column, unit, counts_graphs ? std::optional(Better::kLower) : std::nullopt});
  measurement.main = column == "speedup";
  return measurement;
}

void add_dynamo_accuracy(Readings& readings, const std::string& model, const std::string& variant,
                         const std::string& outcome) {
  if (!is_one_of(lowercase(outcome), {"pass", "pass_due_to_skip", "eager_variation"}))
    return readings.flag(model + " accuracy", outcome);
  readings.add_number({model, "accuracy", 0, "", Better::kHigher, true, variant}, 1);
}

const CsvFormat kDynamoFormat{"dynamo", is_dynamo, read_dynamo_row};

}  // namespace sweepd
