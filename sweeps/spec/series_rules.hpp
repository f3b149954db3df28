// What a job says of its series, which overrules what sweepd makes of its files.
#pragma once

#include <array>
#include <optional>

#include "base/types.hpp"

namespace sweepd {

enum class Better { kLower, kHigher, kUnknown };
constexpr auto names_of(Better /*tag*/) { return std::array{"lower", "higher", "unknown"}; }

/// `*` stands for any text. Nothing else is special, since names hold brackets.
bool matches_name(std::string_view pattern, std::string_view name);

/// A format that names only the benchmark calls its metric "value".
inline bool is_nameless(const std::string& metric) { return metric == "value"; }

/// Whether the pattern matches the metric, or the benchmark of a nameless one.
bool matches_metric(std::string_view pattern, const std::string& benchmark, const std::string& metric);

/// An entry of a job's `metrics:`, which overrides what a reader takes a metric for.
struct MetricRule {
  std::string pattern;
  std::optional<std::string> unit;  ///< Of the values in the file.
  std::optional<Better> better;
  std::optional<bool> main;
  Strings inputs;  ///< The columns of a Triton perf_report that are no providers.
  std::optional<double> max_loss;
};
SWEEPD_DECLARE_JSON(MetricRule);

/// What all the rules that match a metric say together. Later ones win.
MetricRule rule_for(const std::vector<MetricRule>& rules, const std::string& benchmark,
                    const std::string& metric);

/// That of the last rule that gives one, and whose pattern matches the metric or the benchmark.
std::optional<double> max_loss_by_rules(const std::vector<MetricRule>& rules, const std::string& benchmark,
                                        const std::string& metric);

/// Whether the pattern matches the key of a setting, or what follows the key's last dot.
bool matches_setting(std::string_view pattern, std::string_view key);

/// A job's `settings:`.
struct SettingChoices {
  Strings vary;    ///< These always tell series apart.
  Strings ignore;  ///< Records that differ only in these are repeats.

  [[nodiscard]] bool varies(std::string_view key) const;
  [[nodiscard]] bool ignores(std::string_view key) const;
};
SWEEPD_DECLARE_JSON(SettingChoices);

/// A job's `rename:`. Each is a pattern for benchmarks, and the name to compare them under.
using Renames = std::vector<std::pair<std::string, std::string>>;

/// By the first pattern that matches.
std::string renamed(const Renames& renames, const std::string& benchmark);

struct SeriesRules {
  std::vector<MetricRule> metrics;
  SettingChoices settings;
  Renames rename;

  /// Whether it has a name that its job's results should have too.
  [[nodiscard]] bool names_anything() const {
    return !metrics.empty() || !settings.vary.empty() || !rename.empty();
  }
};
SWEEPD_DECLARE_JSON(SeriesRules);

}  // namespace sweepd
