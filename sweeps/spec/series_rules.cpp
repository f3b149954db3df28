#include "sweeps/spec/series_rules.hpp"

#include <algorithm>
#include "base/json.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(MetricRule, pattern, unit, better, main, inputs, max_loss);
SWEEPD_DEFINE_JSON(SettingChoices, vary, ignore);
SWEEPD_DEFINE_JSON(SeriesRules, metrics, settings, rename);

bool matches_name(std::string_view pattern, std::string_view name) {
  std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == name;
  if (!name.starts_with(pattern.substr(0, star))) return false;
  name.remove_prefix(star);
  for (pattern.remove_prefix(star + 1); (star = pattern.find('*')) != std::string_view::npos;
       pattern.remove_prefix(star + 1)) {
    const std::size_t found = name.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + star);
  }
  return name.ends_with(pattern);
}

bool matches_metric(std::string_view pattern, const std::string& benchmark, const std::string& metric) {
  return matches_name(pattern, metric) || (is_nameless(metric) && matches_name(pattern, benchmark));
}

MetricRule rule_for(const std::vector<MetricRule>& rules, const std::string& benchmark,
                    const std::string& metric) {
  MetricRule all;
  for (const MetricRule& rule : rules) {
    if (!matches_metric(rule.pattern, benchmark, metric)) continue;
    if (rule.unit) all.unit = rule.unit;
    if (rule.better) all.better = rule.better;
    if (rule.main) all.main = rule.main;
    if (!rule.inputs.empty()) all.inputs = rule.inputs;
  }
  return all;
}

std::optional<double> max_loss_by_rules(const std::vector<MetricRule>& rules, const std::string& benchmark,
                                        const std::string& metric) {
  std::optional<double> found;
  for (const MetricRule& rule : rules) {
    if (rule.max_loss && (matches_name(rule.pattern, metric) || matches_name(rule.pattern, benchmark)))
      found = rule.max_loss;
  }
  return found;
}

bool matches_setting(std::string_view pattern, std::string_view key) {
  return matches_name(pattern, key) || matches_name(pattern, key.substr(key.rfind('.') + 1));
}

bool SettingChoices::varies(std::string_view key) const {
  return std::ranges::any_of(vary, [&](const std::string& pattern) { return matches_setting(pattern, key); });
}

// So `{vary: [seed], ignore: ["*"]}` leaves the seed.
bool SettingChoices::ignores(std::string_view key) const {
  return !varies(key) && std::ranges::any_of(ignore, [&](const std::string& pattern) {
    return matches_setting(pattern, key);
  });
}

std::string renamed(const Renames& renames, const std::string& benchmark) {
  for (const auto& [pattern, name] : renames) {
    if (matches_name(pattern, benchmark)) return name;
  }
  return benchmark;
}

}  // namespace sweepd
