#include "daemon/report/prometheus.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

MetricsView::Counts kinds_of_hold(const MetricsView& facts) {
  MetricsView::Counts kinds{{"paused", 0},   {"disk", 0},       {"host-lock", 0}, {"foreign-process", 0},
                            {"gpu-busy", 0}, {"host-fault", 0}, {"other", 0}};
  const std::string kind(facts.held_kind ? name_of(*facts.held_kind) : "");
  if (facts.held) kinds[kinds.contains(kind) ? kind : "other"] = 1;
  return kinds;
}

/// With a `label`, `values` is an object.
std::string metric_family(const std::string& name, const char* help, const Json& values,
                          const char* label = nullptr) {
  std::string text = formatted("# HELP sweepd_{0} {1}\n# TYPE sweepd_{0} {2}\n", name, help,
                               name.ends_with("_total") ? "counter" : "gauge");
  if (label == nullptr) return text + formatted("sweepd_{} {}\n", name, dump_json(values));
  for (const auto& [key, value] : values.items())
    text += formatted("sweepd_{}{{{}=\"{}\"}} {}\n", name, label,
                      replace_all(replace_all(one_line(key), "\\", "\\\\"), "\"", "\\\""), dump_json(value));
  return text;
}

}  // namespace

std::string prometheus_text(const MetricsView& facts) {
  const MetricsView::Counts& uploads = facts.uploads;
  std::int64_t open_alerts = 0;
  for (const auto& [sweep, count] : facts.open_alerts) open_alerts += count;
  return metric_family("queue_depth", "Runs that wait their turn.", facts.runs.at("queued")) +
         metric_family("queue_held", "1 for the reason that the queue is held.", kinds_of_hold(facts),
                       "reason") +
         metric_family("runs", "Runs in each state.", facts.runs, "state") +
         metric_family("tasks", "Tasks in each state.", facts.tasks, "state") +
         metric_family("attempts_total", "Attempts that have ended.", facts.attempts, "outcome") +
         metric_family("environment_lookups_total", "Environments found in the cache, and built.",
                       facts.environments, "outcome") +
         metric_family("outbox_backlog", "Uploads that are yet to be delivered.",
                       uploads.at("queued") + uploads.at("waiting")) +
         metric_family("uploads", "Uploads in each state.", uploads, "state") +
         metric_family("alerts_open", "Alerts that are open or confirmed.", open_alerts) +
         metric_family("sweep_alerts_open", "The same for each sweep that has had any.", facts.open_alerts,
                       "sweep") +
         metric_family("sweep_last_run_timestamp_seconds", "When each sweep's last run ended.",
                       facts.last_runs, "sweep") +
         metric_family("sweep_last_success_timestamp_seconds", "The same for its last run that succeeded.",
                       facts.last_successes, "sweep") +
         metric_family("disk_free_bytes", "Free space in the state directory.", facts.disk_free) +
         metric_family("disk_reserve_bytes", "With less free space, the queue is held.", facts.disk_reserve) +
         metric_family("database_size_bytes", "The size of the database.", facts.database_size);
}

}  // namespace sweepd
