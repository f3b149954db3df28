#include "results/series/unmatched_rules.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"

namespace sweepd {

Strings unmatched_rules(const std::string& job, const SeriesRules& rules, const NamesOfJob& names) {
  std::set<std::string> metrics;
  std::set<std::string> benchmarks;
  for (const auto& [benchmark, metric] : names.metrics) {
    benchmarks.insert(benchmark);
    metrics.insert(metric);
    if (is_nameless(metric)) metrics.insert(benchmark);
  }
  Strings sentences;
  const auto check = [&](const std::string& pattern, const char* key, const char* noun,
                         const std::set<std::string>& known,
                         bool (*matches)(std::string_view, std::string_view)) {
    if (std::ranges::any_of(known, [&](const std::string& name) { return matches(pattern, name); })) return;
    sentences.push_back(formatted(
        "'{}', under '{}' of the job {}, matches no {} of its results{}", one_line(pattern, 100), key, job,
        noun, known.empty() ? "" : "; " + one_line(suggest(pattern, {known.begin(), known.end()}))));
  };
  for (const MetricRule& rule : rules.metrics) {
    const auto is_named = [&](const std::string& benchmark) { return matches_name(rule.pattern, benchmark); };
    if (!rule.max_loss || std::ranges::none_of(benchmarks, is_named))
      check(rule.pattern, "metrics", "metric", metrics, matches_name);
  }
  for (const auto& entry : rules.rename) check(entry.first, "rename", "benchmark", benchmarks, matches_name);
  for (const std::string& key : rules.settings.vary)
    check(key, "vary", "setting", names.settings, matches_setting);
  return sentences;
}

}  // namespace sweepd
