#include "results/goals/goal_reader.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/format.hpp"
#include "base/text.hpp"
#include "results/identity/metric_names.hpp"
#include "results/series/scale.hpp"
#include "results/series/units.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

std::string lack_of_unit(const std::string& job, const Target& target, bool is_time) {
  return formatted("the target '{}' of job '{}' is a {}, so its limit needs a unit, as in '{}: {:.12g}{}'",
                   one_line(target.metric, 60), job, is_time ? "time" : "size", target.is_max ? "max" : "min",
                   target.limit, is_time ? "ms" : "GiB");
}

/// Nothing if the units have different dimensions.
std::optional<double> converted(double value, const std::string& from, const std::string& to) {
  if (from.empty() && to == "%") return 100 * value;
  const Unit given = parse_unit(from);
  const Unit wanted = parse_unit(to);
  // A limit of 20 ms also suits milliseconds for each token.
  if (given.is_inverse && wanted.dimension == "s") return value / given.size / wanted.size;
  if (given.dimension != wanted.dimension) return std::nullopt;
  // Twelve digits keep 0.5 s from becoming just over 500 ms.
  return parse_number(formatted("{:.12g}", Conversion(given, wanted)(value)));
}

std::string problem_of_limit(const std::string& job, const Target& target) {
  if (!target.unit.empty() || target.limit == 0) return "";
  if (is_error_rate(target.metric, "") && target.limit >= 1)
    return formatted(
        "the target '{}' of job '{}' is a share from 0 to 1; write a percentage with its sign, as {:.12g}%",
        target.metric, job, target.limit);
  const Quantity quantity = meaning_of(target.metric).quantity;
  if (quantity != Quantity::kTime && quantity != Quantity::kMemory) return "";
  return lack_of_unit(job, target, quantity == Quantity::kTime);
}

}  // namespace

void GoalReader::add(const Measurement& measurement) {
  constexpr std::size_t kMostNames = 1000;
  const std::string& benchmark = measurement.benchmark;
  const std::string& metric = measurement.metric;
  const auto take = [&](const std::string& pattern, Matches& matches) {
    if (!matches_metric(pattern, benchmark, metric)) return false;
    Repeats& repeats = matches[{measurement.key(), measurement.settings}];
    repeats.unit = measurement.unit.empty() ? meant_unit(benchmark, metric, "") : measurement.unit;
    repeats.better = measurement.better;
    repeats.values.push_back(measurement.value);
    return true;
  };
  bool is_named = job_.best && !job_.capacity && take(job_.best->metric, of_race_);
  for (std::size_t at = 0; at < of_targets_.size(); ++at)
    is_named |= take(job_.targets[at].metric, of_targets_[at]);
  if (is_error_rate(metric, measurement.unit)) {
    lost_requests_ = std::max(lost_requests_, measurement.value);
    is_loss_judged_ |= is_named;
  }
  if (names_.size() < kMostNames) names_.insert(is_nameless(metric) ? benchmark : metric);
}

void GoalReader::add(const LeftOut& left_out) {
  if (!left_out.is_fault || left_out.benchmark.empty()) return;
  has_dropped_figures_ = true;
  const auto may_name_it = [&](const Target& target) {
    return left_out.metric.empty() || matches_metric(target.metric, left_out.benchmark, left_out.metric);
  };
  if (gap_.empty() && std::ranges::any_of(job_.targets, may_name_it))
    gap_ = one_line(formatted("{} was left out ({})", left_out.name(), left_out.reason));
}

// Requests that failed in one repeat of three have still failed.
double GoalReader::value_of(const Matches::value_type& match) {
  const std::vector<double>& values = match.second.values;
  if (!is_error_rate(match.first.first.metric, match.second.unit)) return median_of(values);
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

std::string GoalReader::absence_of(const std::string& metric, const char* key) const {
  const bool lacks_capacity = metric == kCapacityMetric;
  return formatted("job '{}' gives no metric '{}', which its '{}' names; {}", job_.name, one_line(metric, 60),
                   key,
                   lacks_capacity ? "give it 'targets' and 'capacity'"
                                  : one_line(suggest(metric, {names_.begin(), names_.end()}), 600));
}

void GoalReader::read_target(const Target& target, const Matches& matches, GoalReading& reading) const {
  std::optional<double>& worst = reading.values.emplace_back();
  if (matches.empty() && reading.absence.empty()) reading.absence = absence_of(target.metric, "targets");
  for (const auto& match : matches) {
    const std::string& unit = match.second.unit;
    const Unit given = parse_unit(unit);
    const bool is_time = given.dimension == "s" || given.is_inverse;
    const std::optional<double> value =
        target.unit.empty() ? value_of(match) : converted(value_of(match), unit, target.unit);
    if (target.unit.empty() && target.limit != 0 && (is_time || given.dimension == "B")) {
      reading.misfit = lack_of_unit(job_.name, target, is_time);
    } else if (!value) {
      reading.misfit = formatted(
          "the target '{}' of job '{}' is in '{}', but the job gives it {}; correct the limit, or state the "
          "metric's 'unit' under the job's 'metrics'",
          one_line(target.metric, 60), job_.name, one_line(target.unit, 40),
          unit.empty() ? "with no unit" : formatted("in '{}'", one_line(unit, 40)));
    } else if (!worst || (*value > *worst) == target.is_max) {
      worst = value;
    }
  }
}

void GoalReader::read_figure(const RaceSpec& race, GoalReading& reading) const {
  if (of_race_.empty()) {
    if (reading.absence.empty()) reading.absence = absence_of(race.metric, "best");
    return;
  }
  const auto& [first_key, first] = *of_race_.begin();
  if (first.better == Better::kUnknown)
    reading.misfit = formatted("job '{}' cannot be raced, as the direction of '{}' is unknown; {}", job_.name,
                               one_line(race.metric, 60),
                               how_to_state_direction(first_key.first.benchmark, first_key.first.metric));
  std::vector<double> values;
  for (const auto& match : of_race_) {
    const std::optional<double> value = converted(value_of(match), match.second.unit, first.unit);
    if (!value || match.second.better != first.better)
      reading.misfit =
          formatted("'{}' under the 'best' of job '{}' matches figures of different kinds; name one",
                    one_line(race.metric, 60), job_.name);
    values.push_back(value.value_or(0));
  }
  // A throughput of zero takes the whole mean with it, while an error rate of zero is usual.
  const double least = std::ranges::min(values);
  const bool is_geometric =
      values.size() > 1 && (least > 0 || (least == 0 && first.better == Better::kHigher));
  double mean = 0;
  for (const double value : values)
    mean += (is_geometric ? std::log(value) : value) / static_cast<double>(values.size());
  reading.figure = {is_geometric ? std::exp(mean) : mean, first.unit, first.better, values.size()};
}

GoalReading GoalReader::reading() const {
  GoalReading reading{.lost_requests = lost_requests_,
                      .is_loss_judged = is_loss_judged_,
                      .gap = gap_,
                      .has_dropped_figures = has_dropped_figures_};
  for (std::size_t at = 0; at < of_targets_.size(); ++at)
    read_target(job_.targets[at], of_targets_[at], reading);
  if (job_.best && !job_.capacity) read_figure(*job_.best, reading);
  return reading;
}

std::string problem_of_targets(const JobSpec& job) {
  for (const Target& target : job.targets) {
    if (std::string problem = problem_of_limit(job.name, target); !problem.empty()) return problem;
    for (const Target& other : job.targets) {
      if (!target.is_max || other.is_max || other.metric != target.metric) continue;
      if (converted(other.limit, other.unit, target.unit) > target.limit)
        return formatted("the target '{}' of job '{}' has its 'min' above its 'max'; swap them",
                         one_line(target.metric, 60), job.name);
    }
  }
  return "";
}

}  // namespace sweepd
