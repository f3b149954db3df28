#include "base/json.hpp"
#include "base/units.hpp"
#include "daemon/commands/commands.hpp"
#include "daemon/workers.hpp"
#include "runners/machine/doctor.hpp"

namespace sweepd {
namespace {

std::vector<Finding> examine_service(Daemon& daemon) {
  const Bytes free = free_space(daemon.layout.root).value_or(0);
  const bool has_cgroup = daemon.cgroup && daemon.host.containment == Containment::kAuto;
  const std::string held = daemon.held.starts_with("paused") ? "" : daemon.held;
  return {finding_that(free >= daemon.host.min_free_disk, "disk",
                       formatted("{} free in {}; limits.min_free_disk is {}", format_size(free),
                                 daemon.layout.root.string(), format_size(daemon.host.min_free_disk)),
                       Health::kError, "free some space, or try 'sweepctl gc --cache'"),
          finding_that(has_cgroup, "cgroups",
                       has_cgroup ? "each job gets a cgroup" : "jobs are contained by a subreaper alone",
                       Health::kNote, "use the systemd service on a host with cgroup v2"),
          finding_that(held.empty(), "queue", held.empty() ? "not held" : held, Health::kWarning,
                       "remove that cause; the queue then goes on by itself")};
}

struct Examination {
  std::optional<std::vector<Finding>> findings;
};

Async<> examine(Daemon& daemon, std::shared_ptr<Examination> examination, bool is_busy) {
  const DoctorRequest request{daemon.host.access, daemon.host.tuning.defaults, is_busy};
  const WorkerCall call{own_identity(), Operation::kExamine, request, Seconds(600)};
  try {
    const Json answer = co_await call_worker(daemon, call);
    examination->findings = answer.get<std::vector<Finding>>();
  } catch (const Error& error) {
    examination->findings = std::vector{Finding{"machine", Health::kError, error.what(), "see sweepd's log"}};
  }
  daemon.changed.notify();
}

}  // namespace

Async<Json> handle_doctor(const Call& call) {
  Daemon& daemon = call.daemon;
  const auto examination = std::make_shared<Examination>();
  if (!daemon.store.runs.queue(1).empty()) {
    co_await examine(daemon, examination, true);
  } else {
    // As a chore, so that no task starts beside the timing.
    daemon.chores.push_back({[&daemon, examination] { return examine(daemon, examination, false); }, true});
    daemon.changed.notify();
  }
  const Interest nothing_else;
  while (!examination->findings) co_await daemon.changed.wait(nothing_else);
  std::vector<Finding> findings = examine_service(daemon);
  append(findings, *examination->findings);
  Json reply{{"findings", findings}, {"default_variables", Json::array()}};
  if (const YamlNode* vars = daemon.host.defaults.find("vars")) {
    for (const YamlNode& variable : vars->children) reply["default_variables"].push_back(variable.key);
  }
  co_return reply;
}

}  // namespace sweepd
