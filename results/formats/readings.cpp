#include "results/formats/readings.hpp"

#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/identity/metric_names.hpp"
#include "results/identity/stable_names.hpp"
#include "results/series/units.hpp"

namespace sweepd {
namespace {

constexpr std::size_t kLongestBenchmarkName = 4096;

void apply_rules(const std::vector<MetricRule>& rules, Measurement& measurement) {
  if (rules.empty()) return;
  const MetricRule rule = rule_for(rules, measurement.benchmark, measurement.metric);
  measurement.unit = rule.unit.value_or(measurement.unit);
  measurement.better = rule.better.value_or(measurement.better);
  measurement.main = rule.main.value_or(measurement.main);
}

/// Another file may have the same figures without a unit. They can only be converted if this one's is known.
void keep_stated_unit(Measurement& measurement) {
  const bool is_shown_by_name =
      measurement.metric == "time" || meant_unit(measurement.benchmark, measurement.metric, "s") == "s";
  if (is_shown_by_name) return;
  StoredSettings stored(measurement.settings);
  stored.facts[kStatedUnit] = measurement.unit;
  measurement.settings = stored.text();
}

bool names_a_score(const std::string& benchmark, const MetricMeaning& meaning) {
  return meaning.better == Better::kHigher &&
         is_one_of(words_of_name(benchmark).back(),
                   {"accuracy", "score", "rate", "ratio", "recall", "f1", "auc", "bleu", "top1", "top5",
                    "efficiency", "utilization", "occupancy"});
}

/// Null for a sound value, which is in seconds if it is a time.
const char* problem_of(const Measurement& m) {
  if (!std::isfinite(m.value)) return "not a finite number";
  if (m.value > 0) return nullptr;
  const MetricMeaning meaning = meaning_of(is_nameless(m.metric) ? m.benchmark : m.metric, m.unit);
  if (meaning.is_spread) return m.value < 0 ? "a spread below zero" : nullptr;
  // No request may meet its target, and a short command uses no countable CPU time.
  if (m.value == 0 && (contains(m.metric, "goodput") || (!m.main && is_one_of(m.metric, {"user", "system"}))))
    return nullptr;
  if (m.unit == "s" || (meaning.quantity == Quantity::kTime && m.better == Better::kLower))
    return "a time of zero or less";
  if (meaning.quantity == Quantity::kRate && m.main && m.better == Better::kHigher)
    return "a rate of zero or less";
  const Strings words = words_of_name(is_nameless(m.metric) ? m.benchmark : m.metric);
  const bool is_never_zero = std::any_of(words.begin(), words.end(), [](const std::string& word) {
    return is_one_of(word, {"peak", "energy", "joules", "watts"});
  });
  if (is_never_zero && m.value == 0 && m.main && m.better == Better::kLower)
    return "zero: it failed, or did not run";
  return meaning.quantity == Quantity::kMemory && m.value < 0 ? "a size below zero" : nullptr;
}

}  // namespace

Measurement Readings::interpret(NamedMetric named) const {
  Measurement made{std::move(named.benchmark), named.metric.empty() ? "time" : named.metric, 0, named.unit};
  if (!rules.metrics.empty())
    made.unit = rule_for(rules.metrics, made.benchmark, made.metric).unit.value_or(made.unit);
  const bool is_unit_open = made.unit.empty();
  const bool is_by_benchmark = named.metric.empty() || is_statistic_name(made.metric);
  const MetricMeaning meaning = meaning_of(is_by_benchmark ? made.benchmark : made.metric, made.unit);
  made.better = named.better.value_or(meaning.better);
  made.main = !meaning.is_spread || (is_by_benchmark && !is_nameless(made.metric));
  if (!named.metric.empty() && (!is_by_benchmark || is_nameless(made.metric))) {
    made.unit = meaning.unit;
  } else if (is_unit_open) {
    // "test_throughput" may be the time that such a test took.
    made.unit = "s";
    made.better = named.better.value_or(
        meaning.quantity == Quantity::kRate || names_a_score(made.benchmark, meaning) ? Better::kUnknown
                                                                                      : Better::kLower);
  }
  return made;
}

void Readings::add(Measurement measurement, const Json& value) {
  if (!value.is_string())
    return add_number(std::move(measurement), value.is_number() ? value.get<double>() : NAN);
  // Shell scripts often quote their numbers.
  const std::string_view text = trim(value.get_ref<const std::string&>());
  const auto number = parse_number(text);
  if (number || text.empty()) {
    add_number(std::move(measurement), number.value_or(NAN));
  } else {
    drop(std::move(measurement), std::string(text));
  }
}

void Readings::add_number(Measurement measurement, double value) {
  if (measurement.benchmark.size() + measurement.metric.size() + measurement.unit.size() +
          measurement.variant.size() >
      kLongestBenchmarkName) {
    fail(Fault::kInput, "the name '{}' is longer than the limit of {} bytes",
         one_line(measurement.benchmark, 60), kLongestBenchmarkName);
  }
  apply_rules(rules.metrics, measurement);
  const auto seconds = in_seconds(value, measurement.unit);
  measurement.value = seconds.value_or(value);
  if (seconds && measurement.unit != "s") keep_stated_unit(measurement);
  if (seconds) measurement.unit = "s";
  if (const char* problem = problem_of(measurement))
    return value == 0 && !measurement.main ? pass_over(std::move(measurement), "zero: nothing was measured")
                                           : drop(std::move(measurement), problem);
  if (on_number) on_number(value);
  measurement.benchmark = without_sweepd_folders(std::move(measurement.benchmark));
  if (measurement.better == Better::kUnknown && measurement.main)
    doubt(formatted("the direction of '{} {}' is unknown, so any change counts as a regression; {}",
                    one_line(measurement.benchmark, 60), one_line(measurement.metric, 60),
                    one_line(how_to_state_direction(measurement.benchmark, measurement.metric))));
  ++count;
  if (sink) {
    sink(std::move(measurement));
  } else {
    measurements.push_back(std::move(measurement));
  }
}

void Readings::drop(Measurement measurement, const std::string& cause) {
  apply_rules(rules.metrics, measurement);
  measurement.benchmark = without_sweepd_folders(std::move(measurement.benchmark));
  if (on_dropped) on_dropped(measurement);
  left_out.add({measurement.benchmark, measurement.variant, measurement.metric, cause});
}

void Readings::pass_over(Measurement measurement, const std::string& reason) {
  if (rule_for(rules.metrics, measurement.benchmark, measurement.metric).main == true)
    return drop(std::move(measurement), reason);
  left_out.add({without_sweepd_folders(measurement.benchmark), measurement.variant, measurement.metric,
                reason, false});
}

void Readings::pass_over(const std::string& name, const std::string& reason, std::size_t figures) {
  if (figures > 0)
    left_out.add(
        {.benchmark = without_sweepd_folders(name), .reason = reason, .is_fault = false, .count = figures});
}

void Readings::fail_all_repeats(Measurement measurement, const std::string& cause) {
  measurement.record = kFailedRepeat;
  drop(std::move(measurement), cause);
}

void Readings::doubt(const std::string& text) {
  constexpr std::size_t kMostDoubts = 5;
  if (doubts.size() < kMostDoubts) doubts.insert(text);
}

void Readings::flag(const std::string& name, const std::string& cause) {
  left_out.add({.benchmark = one_line(without_sweepd_folders(name), kLongestBenchmarkName), .reason = cause});
}

void Readings::add_pass_rates() {
  for (const auto& [suite, tally] : std::exchange(tests, {})) {
    const auto rate = tally.rate();
    if (rate) {
      add_number({suite, kPassRateMetric, 0, "%", Better::kHigher}, *rate);
    } else {
      drop({suite, kPassRateMetric}, "no test passed or failed");
    }
    add_number({suite, "total_pass", 0, "", Better::kHigher, false}, static_cast<double>(tally.passed));
    add_number({suite, "total_fail", 0, "", Better::kLower, false}, static_cast<double>(tally.failed));
    add_number({suite, "total_skip", 0, "", Better::kLower, false}, static_cast<double>(tally.skipped));
    if (tally.broken == 0) continue;
    add_number({suite, "total_broken", 0, "", Better::kLower, false}, static_cast<double>(tally.broken));
    doubts.insert(formatted("the pass rate of {} leaves out {} that broke before a first subtest",
                            one_line(suite), count_of(static_cast<std::size_t>(tally.broken), "test")));
  }
}

}  // namespace sweepd
