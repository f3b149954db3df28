#include "daemon/api/run_summary.hpp"

#include "base/clock.hpp"

namespace sweepd {
namespace {

Text iso_time_of(const std::optional<double>& time) { return time ? iso_time(*time) : Text(); }

}  // namespace

RunSummary summary_of(const RunRow& run) {
  return {.id = run.id,
          .sweep = run.sweep,
          .label = run.label,
          .state = run.state,
          .reason = unless_empty(run.reason),
          .user = run.submitter.name,
          .submitted_at = iso_time(run.submitted_at),
          .started_at = iso_time_of(run.started_at),
          .ended_at = iso_time_of(run.ended_at),
          .elapsed = run.started_at
                         ? std::optional(Seconds(run.ended_at.value_or(unix_time()) - *run.started_at))
                         : std::nullopt,
          .tasks_total = static_cast<std::size_t>(run.tasks_total),
          .tasks_done = static_cast<std::size_t>(run.tasks_done),
          .published = unless_empty(run.published),
          .priority = run.priority};
}

}  // namespace sweepd
