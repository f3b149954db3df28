#include "results/report/metrics.hpp"

#include "base/format.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

/// A label needs a few fixed values, and the reason is free text.
Json kinds_of_hold(const Json& held) {
  const std::string reason = held.is_null() ? "" : held.get<std::string>();
  Json kinds{{"other", reason.empty() ? 0 : 1}};
  for (const auto& [kind, start] : {std::pair{"paused", "paused"},
                                    {"disk", "low disk space"},
                                    {"host-lock", "waiting for the host lock"},
                                    {"foreign-process", "waiting for a foreign process"},
                                    {"gpu-busy", "waiting for the GPU"},
                                    {"host-fault", "host fault"}}) {
    kinds[kind] = reason.starts_with(start) ? 1 : 0;
    if (reason.starts_with(start)) kinds["other"] = 0;
  }
  return kinds;
}

/// With a `label`, `values` is an object.
std::string metric_family(const std::string& name, const char* help, const Json& values,
                          const char* label = nullptr) {
  std::string text = formatted("# HELP sweepd_{0} {1}\n# TYPE sweepd_{0} {2}\n", name, help,
                               name.ends_with("_total") ? "counter" : "gauge");
  if (label == nullptr) return text + formatted("sweepd_{} {}\n", name, dump_json(values));
  for (const auto& [key, value] : values.items())
    text += formatted("sweepd_{}{{{}=\"{}\"}} {}\n", name, label, key, dump_json(value));
  return text;
}

}  // namespace

std::string prometheus_text(const Json& facts) {
  const Json& uploads = facts.at("uploads");
  return metric_family("queue_depth", "Runs that wait their turn.", facts.at("runs").at("queued")) +
         metric_family("queue_held", "1 for the reason that the queue is held.",
                       kinds_of_hold(facts.at("held")), "reason") +
         metric_family("runs", "Runs in each state.", facts.at("runs"), "state") +
         metric_family("tasks", "Tasks in each state.", facts.at("tasks"), "state") +
         metric_family("attempts_total", "Attempts that have ended.", facts.at("attempts"), "outcome") +
         metric_family("environment_lookups_total", "Environments found in the cache, and built.",
                       facts.at("environments"), "outcome") +
         metric_family("outbox_backlog", "Uploads that are yet to be delivered.",
                       uploads.value("queued", 0) + uploads.value("waiting", 0)) +
         metric_family("uploads", "Uploads in each state.", uploads, "state") +
         metric_family("disk_free_bytes", "Free space in the state directory.", facts.at("disk_free")) +
         metric_family("disk_reserve_bytes", "With less free space, the queue is held.",
                       facts.at("disk_reserve")) +
         metric_family("database_size_bytes", "The size of the database.", facts.at("database_size"));
}

}  // namespace sweepd
