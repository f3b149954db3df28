#include "results/measurement.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "sweeps/spec/service.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(Measurement, benchmark, metric, value, unit, better, main, variant);

std::string how_to_state_direction(const std::string& benchmark, const std::string& metric) {
  return formatted("give the job 'metrics: {{{}: {{better: higher}}}}', or lower",
                   dump_json(is_nameless(metric) ? benchmark : metric));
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

// What sweepd itself measures of a task is matched only by its own name, so that "*" does not take it in.
std::optional<bool> is_main_by_rules(const std::vector<MetricRule>& rules, const SeriesKey& key) {
  const bool is_measured_by_sweepd =
      is_cost_of_job(key.job, key.benchmark, key.metric) ||
      (key.benchmark == key.job && is_one_of(key.metric, {"gpu_energy", "gpu_peak_memory", kStartUpMetric}));
  if (!is_measured_by_sweepd) return rule_for(rules, key.benchmark, key.metric).main;
  const auto found = std::ranges::find(rules, key.metric, &MetricRule::pattern);
  return found == rules.end() ? std::nullopt : found->main;
}

bool is_pass_rate_metric(std::string_view metric) {
  return is_one_of(metric, {kPassRateMetric, "total_pass", "total_fail", "total_skip", "total_broken"});
}

}  // namespace sweepd
