#include "daemon/analysis/comparison_text.hpp"

#include <array>
#include <cmath>
#include "base/format.hpp"
#include "base/names.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/analysis/answers_text.hpp"
#include "daemon/analysis/goal_text.hpp"
#include "results/series/scale.hpp"

namespace sweepd {
namespace {

std::string shown_verdict(const ComparisonRow& row) {
  const std::string verdict(row.verdict ? name_of(*row.verdict) : "");
  Strings remarks;
  if (row.rounds_needed)
    remarks.push_back(formatted("needs {} {} rounds", row.low || row.difference_low ? "about" : "at least",
                                *row.rounds_needed));
  if (row.note) remarks.push_back(*row.note);
  return remarks.empty() ? verdict : verdict + ": " + join(remarks, "; ");
}

bool is_in_points(const SeriesView& row) { return row.unit == "%" || is_error_rate(row.metric, row.unit); }

std::string shown_difference(double difference, const SeriesView& row) {
  if (is_in_points(row)) return in_points(difference, row.unit);
  return (difference < 0 ? "-" : "+") + format_quantity(std::abs(difference), row.unit);
}

std::string shown_interval(const ComparisonRow& row) {
  if (row.difference_low && row.difference_high)
    return shown_difference(*row.difference_low, row) + " to " + shown_difference(*row.difference_high, row);
  return row.low && row.high ? shown_ratio(row.low) + " to " + shown_ratio(row.high) : "";
}

std::string shown_omission(const LeftOutView& one, const ComparisonSummary& comparison) {
  const std::string what =
      one.benchmark.empty() ? one.file : with_variant(one.benchmark, one.variant) + " " + one.metric;
  return formatted("Left out of {}{} {}, in {}{}{}{} ({}).",
                   one.run == comparison.run ? "" : formatted("run {} ", one.run), one.config,
                   one.shown_job(), one.launches == 1 ? "1 launch" : formatted("{} launches", one.launches),
                   what.empty() ? "" : ": ", trim(what),
                   one.count > 1 ? formatted(" and {} more", one.count - 1) : "", one.reason);
}

/// Without `all`, only the first few faults.
Strings lines_of_omissions(const ComparisonSummary& comparison, bool all) {
  constexpr std::size_t kMostShown = 10;
  Strings lines;
  for (const LeftOutView& one : comparison.left_out) {
    if (!all && one.is_fault && lines.size() == kMostShown) {
      lines.emplace_back("More was left out; --all shows it.");
      break;
    }
    if (all || one.is_fault) lines.push_back(shown_omission(one, comparison));
  }
  return lines;
}

Table table_of_rows(const std::vector<ComparisonRow>& rows, bool with_job) {
  Table table({"CONFIG", "BENCHMARK", "METRIC", "BASELINE", "VALUE", "CHANGE", "INTERVAL", "VERDICT"});
  for (const ComparisonRow& row : rows) {
    const auto quantity = [&](const std::optional<double>& value) {
      return value ? format_quantity(*value, row.unit) : "";
    };
    table.add({row.config, shown_benchmark(row, with_job),
               row.metric + (row.better == Better::kHigher ? " (higher is better)" : ""),
               quantity(row.baseline_value), quantity(row.value), shown_change(row), shown_interval(row),
               shown_verdict(row)});
  }
  return table;
}

Table table_of(const ComparisonView& comparison, bool all, Strings& footnotes) {
  constexpr std::size_t kMostQuietRows = 30;
  std::vector<ComparisonRow> rows;
  std::size_t quiet = 0;
  for (const ComparisonRow& row : comparison.comparisons) {
    const bool is_quiet = row.verdict == Verdict::kUnchanged || row.verdict == Verdict::kInconclusive;
    if (all || !is_quiet || ++quiet <= kMostQuietRows) rows.push_back(row);
  }
  if (quiet > kMostQuietRows)
    footnotes.push_back(
        formatted("{} more are unchanged or inconclusive; --all shows them.", quiet - kMostQuietRows));
  return table_of_rows(rows, has_several_jobs(comparison.comparisons));
}

Strings lines_of_means(const ComparisonSummary& comparison) {
  Strings lines;
  for (const MeanView& mean : comparison.summaries)
    lines.push_back(one_line(
        formatted("Geometric mean of {} over {}{}: {}.", mean.config, count_of(mean.benchmarks, "benchmark"),
                  mean.better == Better::kHigher ? ", where higher is better" : "", shown_mean(mean)),
        1000));
  return lines;
}

Strings footnotes_of(const ComparisonView& comparison, bool all) {
  Strings lines = lines_of_omissions(comparison, all);
  const auto add = [&](const std::string& what, const std::vector<Difference>& changes) {
    if (!changes.empty()) lines.push_back(formatted("{}: {}.", what, describe(changes, 12)));
  };
  for (const ConfigDifferences& config : comparison.differences.configs) {
    add("Packages of " + config.config, config.packages);
    add("Commit of " + config.config, config.commits);
    add("Settings of " + config.config, config.settings);
  }
  if (comparison.differences.host) add("The host differs", *comparison.differences.host);
  for (const std::string& note : comparison.notes) lines.push_back("Note: " + note + ".");
  if (comparison.comparisons.empty()) return lines;
  if (comparison.level_runs > 0) {
    lines.push_back(
        formatted("The baseline is each benchmark's level, and the interval allows for its noise over {}. "
                  "The differences above are from run {}.",
                  count_of(comparison.level_runs, "earlier run"), comparison.baseline_run.value_or(0)));
    return lines;
  }
  lines.emplace_back(
      "The baseline and the value are medians. The change is the typical ratio between their launches, so it "
      "can differ from theirs.");
  lines.push_back(formatted(
      "Identical configs raise an alarm in at most {:g}% of sweeps, and a loss of {:g}% passes as seldom. A "
      "change under {:g}% counts as none.",
      100 * comparison.error_rate, 100 * comparison.max_loss, 100 * comparison.min_effect));
  return lines;
}

}  // namespace

std::string shown_benchmark(const SeriesView& row, bool with_job) {
  if (with_job && row.benchmark == row.job) return with_variant(row.shown_job(), row.variant);
  return (with_job ? row.shown_job() + " " : "") + with_variant(row.benchmark, row.variant);
}

std::string shown_ratio(const std::optional<double>& ratio) {
  if (!ratio) return "";
  return *ratio >= 2 ? format_quantity(*ratio, "") + "x" : formatted("{:+.1f}%", 100 * (*ratio - 1));
}

std::string in_points(double difference, const std::string& unit) {
  return formatted("{:+.1f}", unit == "%" ? difference : 100 * difference);
}

std::string shown_change(const ComparisonRow& row) {
  if (!row.difference) return shown_ratio(row.ratio);
  return shown_difference(*row.difference, row) + (is_in_points(row) ? " points" : "");
}

std::optional<double> min_effect_of(const Text& given) {
  if (!given) return std::nullopt;
  const auto fraction = parse_percentage(*given);
  if (!fraction) fail(Fault::kInput, "--min-effect must be a percentage with its sign, such as 1% or 0.5%");
  return fraction;
}

std::optional<double> max_loss_of(const Text& given) {
  if (!given) return std::nullopt;
  const auto fraction = parse_percentage(*given);
  if (fraction.value_or(0) == 0)
    fail(Fault::kInput, "--max-loss must be a percentage above zero with its sign, such as 10%");
  return fraction;
}

std::string gate_line(const GateView& gate) {
  constexpr std::array kLabels{"Passed", "Failed", "Undecided", "No baseline"};
  return formatted("{}: {}", kLabels.at(static_cast<std::size_t>(gate.state)), gate.summary);
}

std::string gate_markdown(const GateView& gate) { return "**" + markdown_text(gate_line(gate)) + "**\n\n"; }

std::string shown_baseline(const ComparisonSummary& comparison) {
  if (comparison.level_runs > 0) return "the level of earlier runs";
  return comparison.baseline_run ? formatted("run {}", *comparison.baseline_run) : comparison.baseline;
}

std::string summarise_comparison(const ComparisonSummary& comparison) {
  Strings parts;
  for (const Verdict verdict : {Verdict::kRegressed, Verdict::kMissing, Verdict::kImproved,
                                Verdict::kUnchanged, Verdict::kInconclusive}) {
    if (comparison.count(verdict) != 0)
      parts.push_back(formatted("{} {}", comparison.count(verdict), name_of(verdict)));
  }
  const std::string left_out =
      comparison.faults == 0 ? "" : formatted(" Left out for a fault: {}.", comparison.faults);
  if (parts.empty()) return "There is nothing to compare." + left_out;
  std::string text = one_line(formatted("Against {}: {}.", shown_baseline(comparison), join(parts, ", ")));
  if (comparison.has_regression() && !comparison.has_worse_benchmark())
    text += " The geometric mean regressed.";
  return text + left_out;
}

std::string shown_mean(const MeanView& mean) {
  const std::string interval =
      mean.low && mean.high ? formatted(" ({} to {})", shown_ratio(mean.low), shown_ratio(mean.high)) : "";
  return formatted("{}{}, {}", shown_ratio(mean.ratio), interval, name_of(mean.verdict));
}

std::string means_markdown(const ComparisonSummary& comparison) {
  std::string text;
  for (const std::string& line : lines_of_means(comparison)) text += markdown_text(line) + "\n\n";
  return text;
}

std::string comparison_table(const ComparisonView& comparison, bool all) {
  Strings footnotes;
  const Table table = table_of(comparison, all, footnotes);
  append(footnotes, footnotes_of(comparison, all));
  std::string text = describe_goals(comparison.goals(), all, false) + summarise_comparison(comparison) + "\n";
  for (const std::string& line : lines_of_means(comparison)) text += line + "\n";
  if (!table.empty()) text += "\n" + table.text() + "\n";
  text += answers_table(comparison, all);
  for (const std::string& line : footnotes) text += one_line(line, 2000) + "\n";
  return text;
}

std::string rows_markdown(const std::vector<ComparisonRow>& rows, bool with_job) {
  return rows.empty() ? "" : table_of_rows(rows, with_job).markdown() + "\n";
}

std::string footnotes_markdown(const ComparisonView& comparison, bool all) {
  std::string text;
  for (const std::string& line : footnotes_of(comparison, all)) text += "- " + markdown_text(line) + "\n";
  return text;
}

std::string comparison_markdown(const ComparisonView& comparison, bool all) {
  Strings footnotes;
  const Table table = table_of(comparison, all, footnotes);
  std::string text = describe_goals(comparison.goals(), all, true) +
                     markdown_text(summarise_comparison(comparison)) + "\n\n" + means_markdown(comparison) +
                     (table.empty() ? "" : table.markdown() + "\n") + answers_markdown(comparison, all);
  for (const std::string& line : footnotes) text += "- " + markdown_text(line) + "\n";
  return text + footnotes_markdown(comparison, all);
}

}  // namespace sweepd
