// llama.cpp's llama-bench, in each of its forms.

#include <re2/re2.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/figures.hpp"
#include "results/formats/formats.hpp"
#include "results/identity/settings.hpp"
#include "results/identity/variant.hpp"

namespace sweepd {
namespace {

bool is_llama_bench(const Json& record) {
  return record.contains("n_prompt") && record.contains("n_gen") && record.contains("avg_ts");
}

void read_llama_test(const Json& record, const ReaderContext& context) {
  const auto has = [&](const char* key) { return parse_number(text_member(record, key)).value_or(0) != 0; };
  Measurement common{.benchmark = text_member(record, "model_type", "llama-bench"),
                     .variant = !has("n_gen")     ? "pp"
                                : has("n_prompt") ? "pp+tg"
                                                  : "tg"};
  if (!has("n_prompt") && !has("n_gen")) common.variant = text_member(record, "test", common.variant);
  for (const char* key : {"n_prompt", "n_gen"}) {
    if (has(key)) add_to_variant(common.variant, key, record.at(key));
  }
  add_to_variant(common.variant, "n_depth", text_member(record, "n_depth", "0"));
  Settings settings = context.readings.new_settings();
  for (const auto& [key, value] : record.get_ref<const Json::object_t&>()) {
    if (key.starts_with("build_") || key.ends_with("_info") || key.ends_with("_ns") || key.ends_with("_ts") ||
        is_one_of(key,
                  {"model_type", "model_size", "model_n_params", "n_prompt", "n_gen", "n_depth", "test"}))
      continue;
    // As the CSV form writes it.
    const Json plain = value.is_boolean() ? Json(value == true ? 1 : 0) : value;
    if (key == "no_host") {
      settings.add_named(key, plain);
    } else {
      settings.add(key, plain);
    }
  }
  if (record.contains("model_filename"))
    settings.add("model_file", Path(text_member(record, "model_filename")).filename().string());
  common.settings = settings.text();
  Figures figures(context.readings, common);
  figures.add_gain("avg_ts", record.at("avg_ts"), "tokens/s", true);
  figures.add_cost("avg_ns", member(record, "avg_ns"), "ns");
}

/// The sizes in a test's name, such as "pp512", "pp512+tg64" or "tg64 @ d512". ik_llama.cpp writes the last
/// as "tg64@pp512". Any other name stands as it is.
Json sizes_of_test(const std::string& name) {
  static const RE2 form(R"((?:pp ?(\d+))?\+?(?:tg ?(\d+))?(?: ?@ ?(?:d|pp)(\d+))?)");
  std::array<std::string, 3> sizes;
  const bool is_known = RE2::FullMatch(name, form, sizes.data(), &sizes[1], &sizes[2]);
  for (std::string& size : sizes) size = is_known && !size.empty() ? size : "0";
  return {{"n_prompt", sizes[0]}, {"n_gen", sizes[1]}, {"n_depth", sizes[2]}, {"test", name}};
}

void read_llama_bench(const Json& record, const ReaderContext& context) {
  // ik_llama.cpp gives a depth as n_prompt, and only the name says that it is one.
  const std::string name = text_member(record, "test");
  Json amended = record;
  if (contains(name, "@pp")) amended.update(sizes_of_test(name));
  read_llama_test(amended, context);
}

bool is_llama_csv(const Strings& columns) {
  return is_listed(columns, "n_prompt") && is_listed(columns, "n_gen") && is_listed(columns, "avg_ts");
}

void read_llama_row(const CsvRow& row, const ReaderContext& context) {
  Json record;
  for (const std::string& column : row.columns) {
    if (!column.empty()) record[column] = row.text(column);
  }
  for (const char* column : {"avg_ts", "avg_ns"}) record[column] = row.number(column);
  read_llama_bench(record, context);
}

bool is_llama_table(std::string_view text) {
  static const RE2 header(R"(\| model +\|.* test +\| +t/s \|)", RE2::Latin1);
  return RE2::PartialMatch(text, header);
}

/// Its default output, which has only the settings that were given.
void read_llama_table(std::string_view text, const ReaderContext& context) {
  Strings columns;
  for (const std::string& printed : split(text, '\n')) {
    // What it says on stderr may stand in front of a row.
    const std::string line = printed.substr(std::min(printed.find('|'), printed.size()));
    Strings cells = split(trim(line), '|');
    for (std::string& cell : cells) cell = std::string(trim(cell));
    if (is_llama_table(line)) columns = cells;
    const bool has_figure = cells.size() > 2 && !cells.back().empty() && is_digit(cells.back().front());
    const bool fits = cells.size() == columns.size() && cells.size() >= 4;
    if (!fits && has_figure && contains(line, "\u00b1"))
      context.readings.flag(one_line(trim(line), 200), "the row does not fit the heading of its table");
    if (!fits || cells == columns || cells.back().find_first_not_of("-:") == std::string::npos) continue;
    Json record = sizes_of_test(cells[cells.size() - 2]);
    if (!has_figure && record.at("n_prompt") == "0" && record.at("n_gen") == "0") continue;
    record["model_type"] = cells[1];
    record["avg_ts"] = cells.back().substr(0, cells.back().find_first_of(" \u00b1"));
    for (std::size_t at = 2; at + 2 < cells.size(); ++at) {
      if (!is_one_of(columns[at], {"size", "params"})) record[columns[at]] = cells[at];
    }
    read_llama_test(record, context);
  }
}

}  // namespace

const JsonFormat kLlamaBenchFormat{"llama-bench", is_llama_bench, read_llama_bench};
const CsvFormat kLlamaBenchCsvFormat{"llama-bench", is_llama_csv, read_llama_row};
const TextFormat kLlamaBenchTableFormat{"llama-bench", is_llama_table, read_llama_table};

}  // namespace sweepd
