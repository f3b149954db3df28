#include "results/measurement.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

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

bool is_pass_rate_metric(std::string_view metric) {
  return is_one_of(metric, {kPassRateMetric, "total_pass", "total_fail", "total_skip", "total_broken"});
}

}  // namespace sweepd
