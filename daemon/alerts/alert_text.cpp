#include "daemon/alerts/alert_text.hpp"

#include "base/shell.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "results/series/scale.hpp"

namespace sweepd {
namespace {

std::string alerted_change(const AlertedBenchmark& one) {
  if (!one.recovered && one.difference) return formatted("differs ({})", one_line(*one.difference, 200));
  if (!one.recovered && one.failures)
    return formatted("fails in {:.0f}% of launches", 100 * one.failures->after);
  if (!one.recovered && one.value && is_error_rate(one.metric, one.unit))
    return in_points(*one.value - one.level, one.unit) + " points";
  if (one.recovered && one.ratio) return formatted("recovered from {}", shown_ratio(one.ratio));
  return one.recovered ? "recovered"
         : !one.value  ? "missing"
         : one.ratio   ? shown_ratio(one.ratio)
                       : "no longer zero";
}

}  // namespace

std::string alerted_benchmarks(const AlertView& alert) {
  Strings parts;
  for (const AlertedBenchmark& one : alert.benchmarks)
    parts.push_back(formatted("{} {} {}", one_line(shown_benchmark(one.series(), !one.cell.empty()), 100),
                              one.metric, alerted_change(one)));
  return join_some(parts, 3);
}

std::string alert_sentence(const AlertView& alert) {
  return one_line(
      formatted("Alert {} is {}, since run {}{}: {}.", alert.id, name_of(alert.state), alert.first_run,
                alert.config == "default" ? "" : " of " + alert.config, alerted_benchmarks(alert)),
      1000);
}

std::string ack_command(const AlertView& alert) {
  return formatted("sweepctl ack {}{}", alert.id,
                   alert.history ? " --history " + shell_word(*alert.history) : "");
}

std::string shown_culprit(const AlertView& alert) {
  if (alert.culprit.is_string()) return alert.culprit.get<std::string>().substr(0, 12);
  return alert.culprit.is_array() ? describe(alert.culprit.get<std::vector<Difference>>(), 2) : "";
}

std::string alert_markdown(const AlertView& alert) {
  constexpr std::size_t kMostRows = 50;
  Table table({"Benchmark", "Metric", "Level", "Now", "Change"});
  for (std::size_t at = 0; at < std::min(alert.benchmarks.size(), kMostRows); ++at) {
    const AlertedBenchmark& one = alert.benchmarks[at];
    table.add({shown_benchmark(one.series(), true), one.metric,
               one.difference ? "" : format_quantity(one.level, one.unit),
               one.value ? format_quantity(*one.value, one.unit) : "", alerted_change(one)});
  }
  std::string text =
      markdown_text(formatted("{} of the config {} got worse in run {}, of {}. The last good run was {}.",
                              count_of(alert.benchmarks.size(), "benchmark"), alert.config, alert.first_run,
                              alert.since, alert.last_good_run)) +
      "\n\n" + table.markdown() + "\n";
  if (!alert.host_changes.empty())
    text += markdown_text("The host changed too: " + describe(alert.host_changes) + ".") + "\n\n";
  return text + formatted("`{}` accepts the new level.\n", replace_all(ack_command(alert), "`", "'"));
}

}  // namespace sweepd
