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
#include "daemon/analysis/verdict_table.hpp"
#include "daemon/api/tones.hpp"
#include "results/series/scale.hpp"

namespace sweepd {
namespace {

bool is_in_points(const SeriesView& row) { return row.unit == "%" || is_error_rate(row.metric, row.unit); }

std::string shown_difference(double difference, const SeriesView& row) {
  if (is_in_points(row)) return in_points(difference, row.unit);
  return (difference < 0 ? "-" : "+") + format_quantity(std::abs(difference), row.unit);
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

std::string sentence_of_direction(const std::vector<ComparisonRow>& rows) {
  const bool is_marked = std::ranges::count(rows, Better::kHigher, &ComparisonRow::better) > 0;
  return is_marked ? "(+) means that higher is better." : "";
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

/// What a reader must know of the rows that are shown, and of those that are not.
Strings lines_below_rows(const ComparisonSummary& comparison, const std::vector<ComparisonRow>& shown) {
  Strings lines{sentence_of_direction(shown)};
  if (const std::string others = count_other_rows(comparison, shown); !others.empty() && !shown.empty())
    lines.push_back(formatted("The rest: {}. 'compare --all' shows them.", others));
  std::erase(lines, "");
  return lines;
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
  if (const std::string needed = sentence_of_rounds_needed(comparison.comparisons);
      !needed.empty() && !comparison.too_few_rounds)
    lines.push_back(needed);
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
      "The baseline and the value are medians. The change is the typical ratio between their launches.");
  if (comparison.gate.passing_max_loss)
    lines.emplace_back(
        "The gate's bound on a loss can be tighter than an interval, which holds both ways and for all "
        "rows.");
  lines.push_back(
      formatted("A change under {:g}% counts as none. At most {:g}% of runs fail identical configs, or pass "
                "a loss of {:g}%.",
                100 * comparison.min_effect, 100 * comparison.error_rate, 100 * comparison.max_loss));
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

std::string shown_interval(const ComparisonRow& row) {
  if (row.difference_low && row.difference_high)
    return shown_difference(*row.difference_low, row) + " to " + shown_difference(*row.difference_high, row);
  return row.low && row.high ? shown_ratio(row.low) + " to " + shown_ratio(row.high) : "";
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

std::string gate_line(const GateView& gate, const Screen& screen) {
  // A race or a capacity has an answer of its own, for which no baseline is needed.
  if (gate.state == GateState::kNoBaseline && !gate.summary.starts_with(kNothingToCompareWith))
    return gate.summary;
  constexpr std::array kLabels{"Passed:", "Failed:", "Undecided:", "No baseline:"};
  const char* label = kLabels.at(static_cast<std::size_t>(gate.state));
  return painted(label, tone_of(name_of(gate.state)), screen) + " " + gate.summary;
}

Strings sentences_of_steps(const std::vector<NextStep>& steps) {
  Strings sentences;
  for (const NextStep& step : steps)
    sentences.push_back(one_line(formatted("'{}' {}.", step.command, step.does), 1000));
  return sentences;
}

std::string gate_markdown(const GateView& gate) { return "**" + markdown_text(gate_line(gate)) + "**\n\n"; }

std::string shown_baseline(const ComparisonSummary& comparison) {
  if (comparison.level_runs > 0) return "the level of earlier runs";
  return comparison.baseline_run ? formatted("run {}", *comparison.baseline_run) : comparison.baseline;
}

std::string summarise_comparison(const ComparisonSummary& comparison) {
  const std::string counts = count_other_rows(comparison, {});
  const std::string left_out =
      comparison.faults == 0 ? "" : formatted(" Left out for a fault: {}.", comparison.faults);
  if (counts.empty()) return "There is nothing to compare." + left_out;
  std::string text = one_line(formatted("Against {}: {}.", shown_baseline(comparison), counts));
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

std::string changes_table(const ComparisonSummary& comparison) {
  const std::vector<ComparisonRow> rows = rows_to_show(comparison.gate.changes, comparison.gate, false);
  std::string text = answers_table(comparison, false) + summarise_comparison(comparison) + "\n";
  if (rows.empty()) return text + "\n";
  text += "\n" + verdict_table(rows).text();
  if (const std::string legend = sentence_of_direction(rows); !legend.empty()) text += legend + "\n";
  return text + "\n";
}

std::string comparison_table(const ComparisonView& comparison, bool all) {
  // A race or a capacity needs nothing to compare with, so its lack is not worth a word.
  if (comparison.comparisons.empty() && comparison.faults == 0 && comparison.answers.empty() && !all &&
      !(comparison.best.empty() && comparison.capacities.empty()))
    return describe_goals(comparison.goals(), all, false);
  const std::vector<ComparisonRow> rows = rows_to_show(comparison.comparisons, comparison.gate, all);
  std::string text = describe_goals(comparison.goals(), all, false) + answers_table(comparison, all) +
                     summarise_comparison(comparison) + "\n";
  for (const std::string& line : lines_of_means(comparison)) text += line + "\n";
  if (!rows.empty()) text += "\n" + verdict_table(rows).text();
  for (const std::string& line : lines_below_rows(comparison, rows)) text += line + "\n";
  if (!rows.empty()) text += "\n";
  for (const std::string& line : footnotes_of(comparison, all)) text += one_line(line, 2000) + "\n";
  return text;
}

std::string rows_markdown(const std::vector<ComparisonRow>& rows) {
  if (rows.empty()) return "";
  const std::string legend = sentence_of_direction(rows);
  return verdict_table(rows).markdown() + "\n" + (legend.empty() ? "" : markdown_text(legend) + "\n\n");
}

std::string footnotes_markdown(const ComparisonView& comparison, bool all) {
  std::string text;
  for (const std::string& line : footnotes_of(comparison, all)) text += "- " + markdown_text(line) + "\n";
  return text;
}

std::string comparison_markdown(const ComparisonView& comparison, bool all) {
  const std::vector<ComparisonRow> rows = rows_to_show(comparison.comparisons, comparison.gate, all);
  std::string text = describe_goals(comparison.goals(), all, true) + answers_markdown(comparison, all) +
                     markdown_text(summarise_comparison(comparison)) + "\n\n" + means_markdown(comparison);
  if (!rows.empty()) text += verdict_table(rows).markdown() + "\n";
  for (const std::string& line : lines_below_rows(comparison, rows))
    text += "- " + markdown_text(line) + "\n";
  return text + footnotes_markdown(comparison, all);
}

}  // namespace sweepd
