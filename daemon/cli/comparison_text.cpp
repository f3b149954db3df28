#include "daemon/cli/comparison_text.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/cli/output.hpp"
#include "results/differences.hpp"

namespace sweepd {
namespace {

std::string shown_value(const Json& row, const char* key) {
  return row.at(key).is_null() ? "" : format_quantity(row.at(key), row.at("unit"));
}

std::string shown_verdict(const Json& row) {
  std::string verdict = shown(row.at("verdict"));
  Strings remarks;
  if (!row.at("rounds_needed").is_null())
    remarks.push_back(formatted("needs {} {} rounds", row.at("low").is_null() ? "at least" : "about",
                                shown(row.at("rounds_needed"))));
  if (!row.at("note").is_null()) remarks.push_back(row.at("note"));
  return remarks.empty() ? verdict : verdict + ": " + join(remarks, "; ");
}

Table table_of(const Json& comparison, bool all, Strings& footnotes) {
  constexpr std::size_t kMostQuietRows = 30;
  Table table({"CONFIG", "BENCHMARK", "METRIC", "BASELINE", "VALUE", "CHANGE", "INTERVAL", "VERDICT"});
  const bool with_job = has_several_jobs(comparison.at("comparisons"));
  std::size_t quiet = 0;
  for (const Json& row : comparison.at("comparisons")) {
    if (!all && is_one_of(shown(row.at("verdict")), {"unchanged", "inconclusive"}) &&
        ++quiet > kMostQuietRows)
      continue;
    table.add({shown(row.at("config")), shown_benchmark(row, with_job),
               shown(row.at("metric")) + (row.at("better") == "higher" ? " (higher is better)" : ""),
               shown_value(row, "baseline_value"), shown_value(row, "value"), shown_ratio(row.at("ratio")),
               row.at("low").is_null() || row.at("high").is_null()
                   ? ""
                   : shown_ratio(row.at("low")) + " to " + shown_ratio(row.at("high")),
               shown_verdict(row)});
  }
  if (quiet > kMostQuietRows)
    footnotes.push_back(
        formatted("{} more are unchanged or inconclusive; --all shows them.", quiet - kMostQuietRows));
  return table;
}

Strings footnotes_of(const Json& comparison) {
  Strings lines;
  const auto add = [&](const std::string& what, const Json& changes) {
    if (!changes.empty())
      lines.push_back(formatted("{}: {}.", what, describe(changes.get<std::vector<Difference>>(), 12)));
  };
  for (const Json& config : comparison.at("differences").at("configs")) {
    add("Packages of " + shown(config.at("config")), config.at("packages"));
    add("Commit of " + shown(config.at("config")), config.at("commits"));
  }
  add("The host differs", comparison.at("differences").at("host"));
  for (const Json& note : comparison.at("notes")) lines.push_back("Note: " + shown(note) + ".");
  if (!comparison.at("comparisons").empty())
    lines.emplace_back(
        "The baseline and the value are medians. The change is the typical ratio between their launches, so "
        "it can differ from theirs.");
  if (!comparison.at("comparisons").empty())
    lines.push_back(
        formatted("All intervals hold together with {:g}% confidence. A change under {:g}% counts as none.",
                  100 - 100 * comparison.at("error_rate").get<double>(),
                  100 * comparison.at("min_effect").get<double>()));
  return lines;
}

}  // namespace

std::string shown_benchmark(const Json& row, bool with_job) {
  const std::string variant = shown(row.at("variant"));
  return (with_job ? shown_job(row) + " " : "") + shown(row.at("benchmark")) +
         (variant.empty() ? "" : " [" + variant + "]");
}

std::string shown_ratio(const Json& ratio) {
  if (ratio.is_null()) return "";
  const auto value = ratio.get<double>();
  return value >= 2 ? format_quantity(value, "") + "x" : formatted("{:+.1f}%", 100 * (value - 1));
}

bool has_several_jobs(const Json& rows) {
  return std::any_of(rows.begin(), rows.end(), [&](const Json& row) {
    return row.at("job") != rows.front().at("job") || row.at("cell") != rows.front().at("cell");
  });
}

bool has_regression(const Json& comparison) {
  return comparison.at("counts").at("regressed") != 0 || comparison.at("counts").at("missing") != 0;
}

void tell_gate_warning(const Json& comparison) {
  if (const Json& warning = member(comparison, "gate_warning"); !warning.is_null())
    tell("warning: --fail-on-regression: " + shown(warning));
}

std::string shown_baseline(const Json& comparison) {
  return comparison.at("baseline_run").is_null() ? shown(comparison.at("baseline"))
                                                 : "run " + shown(comparison.at("baseline_run"));
}

std::string scores_markdown(const Json& by_method) {
  std::string text;
  for (const auto& [method, scores] : by_method.items()) {
    for (const Json& score : scores) {
      const std::string figure = score.at("score").is_null()
                                     ? shown(score.at("error"))
                                     : formatted("{:.5g}", score.at("score").get<double>());
      text +=
          "- " + markdown_text(formatted("{} of {}: {}", method, shown(score.at("config")), figure)) + "\n";
    }
  }
  return text;
}

std::string summarise_comparison(const Json& comparison) {
  Strings parts;
  for (const char* verdict : {"regressed", "missing", "improved", "unchanged", "inconclusive"}) {
    if (comparison.at("counts").at(verdict) != 0)
      parts.push_back(shown(comparison.at("counts").at(verdict)) + " " + verdict);
  }
  const std::string baseline = shown_baseline(comparison);
  return parts.empty() ? "There is nothing to compare."
                       : one_line(formatted("Against {}: {}.", baseline, join(parts, ", ")));
}

std::string comparison_table(const Json& comparison, bool all) {
  Strings footnotes;
  const Table table = table_of(comparison, all, footnotes);
  append(footnotes, footnotes_of(comparison));
  std::string text =
      summarise_comparison(comparison) + "\n" + (table.empty() ? "" : "\n" + table.text() + "\n");
  for (const std::string& line : footnotes) text += one_line(line, 2000) + "\n";
  return text;
}

std::string comparison_markdown(const Json& comparison, bool all) {
  Strings footnotes;
  const Table table = table_of(comparison, all, footnotes);
  append(footnotes, footnotes_of(comparison));
  std::string text = "**" + markdown_text(summarise_comparison(comparison)) + "**\n\n" +
                     (table.empty() ? "" : table.markdown() + "\n");
  for (const std::string& line : footnotes) text += "- " + markdown_text(line) + "\n";
  return text;
}

}  // namespace sweepd
