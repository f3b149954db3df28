#include "daemon/execute/goal_rules.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "results/goals/load_search.hpp"
#include "runners/step.hpp"

namespace sweepd {
namespace {

std::string sentence_of_loss(const GoalReading& reading) {
  return formatted("it lost {:.3g}% of its requests", 100 * reading.lost_requests);
}

/// A launch under too much load may lack a metric that its job does give.
std::string fault_of_job(const GoalAttempt& attempt) {
  const GoalReading& reading = attempt.reading;
  if (!reading.misfit.empty()) return reading.misfit;
  const bool is_proven = attempt.is_job_proven ||
                         (attempt.search && std::ranges::any_of(attempt.search->probes, &LoadProbe::is_met));
  return is_proven || reading.has_dropped_figures || reading.lost_requests > 0 ? "" : reading.absence;
}

std::string first_miss(const JobSpec& job, const GoalReading& reading) {
  for (std::size_t at = 0; at < job.targets.size(); ++at) {
    const Target& target = job.targets[at];
    const std::optional<double> value = reading.values.at(at);
    if (value && !target.is_met_by(*value)) return target.shown_miss(*value);
  }
  // The latency of the requests that are left says too little.
  return reading.lost_requests > 0 && !reading.is_loss_judged ? sentence_of_loss(reading) : "";
}

/// Whether its ending says something of its load, and not of the host, a hook or the service's start.
bool tells_of_load(const JobSpec& job, const GoalAttempt& attempt, const AttemptResult& result) {
  if (result.state == TaskState::kSucceeded) return true;
  const bool has_killed_service =
      job.warmup > 0 && attempt.was_served && result.reason.starts_with("service: ");
  const bool was_launched = result.wall_time || result.reason.starts_with(kWarmUpPhase) || has_killed_service;
  if (!was_launched || attempt.must_stop || !result.disturbances.empty()) return false;
  if (result.state == TaskState::kTimedOut) return true;
  return (result.state == TaskState::kFailed || result.state == TaskState::kBadOutput) &&
         !attempt.has_retries_left;
}

LoadProbe probe_of(const JobSpec& job, const GoalAttempt& attempt, const AttemptResult& result) {
  LoadProbe probe{attempt.id, attempt.search.value().load};
  if (result.state == TaskState::kTimedOut) {
    probe.miss = "it timed out: " + result.reason;
  } else if (result.state != TaskState::kSucceeded) {
    probe.miss = "it failed: " + result.reason;
    probe.has_failed = true;
  } else {
    probe.values = attempt.reading.values;
    probe.miss = first_miss(job, attempt.reading);
    const std::string& lack = attempt.reading.gap.empty() ? attempt.reading.absence : attempt.reading.gap;
    probe.has_failed = probe.is_met() && !lack.empty();
    if (probe.has_failed) probe.miss = lack;
  }
  probe.miss = one_line(probe.miss, 300);
  return probe;
}

void spoil_output(AttemptResult& result, const std::string& reason) {
  result.state = TaskState::kBadOutput;
  result.reason = reason;
}

void take_probe(const JobSpec& job, const GoalAttempt& attempt, GoalRuling& ruling) {
  AttemptResult& result = ruling.result;
  LoadSearch& search = result.goals.search.value();
  const LoadProbe probe = probe_of(job, attempt, result);
  advance_load_search(search, job.capacity.value(), job.targets, probe);
  ruling.is_probe = true;
  if (search.state == SearchState::kLowestMisses && probe.has_failed) {
    if (result.state == TaskState::kSucceeded) spoil_output(result, probe.miss);
    return;
  }
  result.state = TaskState::kSucceeded;
  result.reason.clear();
}

void take_figures(const JobSpec& job, const GoalReading& reading, AttemptResult& result) {
  const bool is_lossy = reading.lost_requests > kMostLostRequests && !reading.is_loss_judged;
  const std::string unusable = is_lossy ? sentence_of_loss(reading) : reading.gap;
  if (!unusable.empty() && !job.best) {
    result.goals.unusable = unusable;
    result.warnings.push_back(unusable + ", so it says nothing of the targets");
  } else if (!unusable.empty()) {
    spoil_output(result, unusable);
  } else if (!reading.absence.empty()) {
    spoil_output(result, reading.absence);
  } else {
    result.goals = {reading.values, reading.figure};
  }
}

}  // namespace

GoalRuling rule_on_goals(const JobSpec& job, const GoalAttempt& attempt, AttemptResult result) {
  result.goals.search = attempt.search;
  GoalRuling ruling{std::move(result)};
  const bool has_succeeded = ruling.result.state == TaskState::kSucceeded;
  if (has_succeeded) ruling.fault = fault_of_job(attempt);
  if (!ruling.fault.empty()) {
    spoil_output(ruling.result, ruling.fault);
  } else if (attempt.search) {
    if (tells_of_load(job, attempt, ruling.result)) take_probe(job, attempt, ruling);
  } else if (has_succeeded) {
    take_figures(job, attempt.reading, ruling.result);
  }
  return ruling;
}

}  // namespace sweepd
