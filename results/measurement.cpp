#include "results/measurement.hpp"

#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

constexpr std::size_t kLongestBenchmarkName = 4096;

/// A fraction, because dividing by 1000 rounds correctly and multiplying by 0.001 does not.
struct SecondsPerUnit {
  double numerator;
  double denominator;
};

std::optional<SecondsPerUnit> time_scale(std::string_view spelt) {
  const std::string unit = lowercase(spelt);
  if (is_one_of(unit, {"s", "sec", "secs", "second", "seconds"})) return {{1, 1}};
  if (is_one_of(unit, {"ms", "msec", "millisecond", "milliseconds"})) return {{1, 1e3}};
  if (is_one_of(unit, {"us", "\u00b5s", "\u03bcs", "usec", "microsecond", "microseconds"})) return {{1, 1e6}};
  if (is_one_of(unit, {"ns", "nsec", "nanosecond", "nanoseconds"})) return {{1, 1e9}};
  if (is_one_of(unit, {"min", "minute", "minutes"})) return {{60, 1}};
  if (is_one_of(unit, {"h", "hour", "hours"})) return {{3600, 1}};
  return std::nullopt;
}

/// Once a rule names a main metric, the reader's choice no longer stands. Later rules win.
void apply_rules(const std::vector<MetricRule>& rules, Measurement& measurement) {
  if (std::any_of(rules.begin(), rules.end(), [](const MetricRule& rule) { return rule.main == true; }))
    measurement.main = false;
  for (const MetricRule& rule : rules) {
    if (!matches_name(rule.pattern, measurement.metric)) continue;
    measurement.unit = rule.unit.value_or(measurement.unit);
    measurement.better = rule.better.value_or(measurement.better);
    measurement.main = rule.main.value_or(measurement.main);
  }
}

}  // namespace

SWEEPD_DEFINE_JSON(Measurement, benchmark, metric, value, unit, better, main, variant);

Measurement guess_from_metric_name(const std::string& benchmark, const std::string& metric) {
  const std::string name = lowercase(metric);
  const std::size_t open = metric.rfind('(');
  std::string unit = metric.ends_with(')') && open != std::string::npos
                         ? metric.substr(open + 1, metric.size() - open - 2)
                         : "";
  if (unit.empty() && (name.ends_with("_ms") || name.ends_with("_us") || name.ends_with("_ns")))
    unit = name.substr(name.size() - 2);
  // In "ms/step" the time is the cost; in "tokens/s" it is not.
  const bool is_time = time_scale(unit.substr(0, unit.find('/'))).has_value();
  const bool is_rate =
      contains_any(name, {"speedup", "throughput", "bandwidth", "flops", "qps", "fps", "per_s", "per s"}) ||
      name.ends_with("/s") || contains_any(name, {"/s)", "/sec"});
  const bool is_cost =
      is_time || (!is_rate && contains_any(name, {"latenc", "error", "fail", "miss", "loss", "time"}));
  const bool is_gain =
      is_rate || contains_any(name, {"tps", "_rate", "accuracy", "compression_ratio", "score", "total_pass"});
  return {.benchmark = benchmark,
          .metric = metric,
          .unit = unit,
          .better = is_gain && !is_cost ? Better::kHigher : Better::kLower};
}

void Readings::doubt_direction(const Measurement& measurement) {
  if (measurement.unit == "s" || doubts.size() >= 5) return;
  if (guess_from_metric_name("", measurement.metric + "(" + measurement.unit + ")").better == Better::kHigher)
    doubts.insert(
        formatted(R"('{}' in {} counts as better when lower; if that is wrong, give it "better": "higher")",
                  one_line(measurement.metric, 60), one_line(measurement.unit, 20)));
}

void TestTally::add(const TestTally& other) {
  passed += other.passed;
  failed += other.failed;
  skipped += other.skipped;
  broken += other.broken;
}

std::optional<double> TestTally::rate() const {
  if (passed + failed == 0) return std::nullopt;
  return static_cast<double>(passed) / static_cast<double>(passed + failed) * 100;
}

bool is_pass_rate_metric(std::string_view metric) {
  return is_one_of(metric, {kPassRateMetric, "total_pass", "total_fail", "total_skip", "total_broken"});
}

void Readings::add(Measurement measurement, const Json& value) {
  if (!value.is_string())
    return add_number(std::move(measurement), value.is_number() ? value.get<double>() : NAN);
  // Shell scripts often quote their numbers.
  add_number(std::move(measurement), parse_number(trim(value.get_ref<const std::string&>())).value_or(NAN));
}

void Readings::add_number(Measurement measurement, double value) {
  if (measurement.benchmark.size() + measurement.metric.size() + measurement.unit.size() +
          measurement.variant.size() >
      kLongestBenchmarkName) {
    fail(Fault::kInput, "the name '{}' is longer than the limit of {} bytes",
         one_line(measurement.benchmark, 60), kLongestBenchmarkName);
  }
  apply_rules(rules, measurement);
  measurement.value = value;
  const auto scale = time_scale(measurement.unit);
  if (scale) {
    measurement.value = value * scale->numerator / scale->denominator;
    measurement.unit = "s";
  }
  const char* problem = !std::isfinite(measurement.value) ? "not a finite number"
                        : scale && measurement.value <= 0 ? "a time of zero or less"
                                                          : nullptr;
  if (problem != nullptr) return flag(measurement.benchmark + " " + measurement.metric, problem);
  ++count;
  sink ? sink(std::move(measurement)) : measurements.push_back(std::move(measurement));
}

void Readings::flag(const std::string& name, const std::string& cause) {
  if (flagged_count++ < kMostFlaggedNames)
    flagged.push_back(formatted("{} ({})", one_line(name, 300), one_line(cause, 100)));
}

void Readings::add_pass_rates() {
  for (const auto& [suite, tally] : std::exchange(tests, {})) {
    const auto rate = tally.rate();
    rate ? add_number({suite, kPassRateMetric, 0, "%", Better::kHigher}, *rate)
         : flag(suite + " " + kPassRateMetric, "no test passed or failed");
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
