// doctor and monitor.

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/units.hpp"
#include "daemon/core/chores.hpp"
#include "daemon/core/commands.hpp"
#include "daemon/core/holds.hpp"
#include "daemon/core/host.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/host/feature.hpp"
#include "daemon/host/messages.hpp"
#include "daemon/protocol/hold.hpp"
#include "daemon/protocol/layout.hpp"
#include "daemon/queue/run_viewer.hpp"
#include "daemon/queue/wiring.hpp"
#include "db/run_store.hpp"
#include "db/store.hpp"
#include "db/task_store.hpp"
#include "runners/gpu/gpu_sample.hpp"
#include "runners/host/container.hpp"
#include "runners/host/finding.hpp"
#include "runners/host/telemetry.hpp"
#include "sweeps/read/yaml.hpp"

namespace sweepd {
namespace {

std::vector<Finding> examine_service(const Host& host, const Holds& holds) {
  const Bytes free = free_space(host.layout.root).value_or(0);
  const Bytes reserve = host.settings().min_free_disk;
  const bool has_cgroup = !host.cgroup_parent().empty();
  const auto hold = holds.shown();
  const bool is_held = hold && hold->kind != HoldKind::kPaused;
  return {finding_that(free >= reserve, "disk",
                       formatted("{} free in {}; limits.min_free_disk is {}", format_size(free),
                                 host.layout.root.string(), format_size(reserve)),
                       Health::kError, "free some space, or try 'sweepctl gc --cache'"),
          finding_that(has_cgroup, "cgroups",
                       has_cgroup ? "each job gets a cgroup" : "jobs are contained by a subreaper alone",
                       Health::kNote,
                       is_in_container() ? "none is needed: a job's processes are still found and ended"
                                         : "use the systemd service on a host with cgroup v2"),
          finding_that(!is_held, "queue", is_held ? sentence_of(*hold) : "not held", Health::kWarning,
                       "remove that cause; the queue then goes on by itself")};
}

Async<Finding> examine_database(Store& store, Path file) {
  std::string damage;
  const CheckDatabase checking{{file}};
  try {
    store.require_file_in_place();
    damage = co_await call_worker(checking);
  } catch (const Error& error) {
    damage = error.what();
  }
  co_return finding_that(damage.empty(), "database", damage.empty() ? "sound" : damage, Health::kError,
                         "stop sweepd, and restore a backup; without one, try sqlite3's .recover");
}

struct Examination {
  ExamineMachine request;
  std::vector<Finding> findings;
  Signal done;
};

Async<> examine(std::shared_ptr<Examination> examination) {
  try {
    examination->findings = co_await call_worker(examination->request);
  } catch (const Error& error) {
    examination->findings = {{"machine", Health::kError, error.what(), "see sweepd's log"}};
  }
  examination->done.notify();
}

Async<Diagnosis> answer_doctor(const AskDoctor& request, const Call& call, const Host& host, Store& store,
                               const Holds& holds, Chores& chores) {
  const Finding database = co_await examine_database(store, host.layout.database());
  // Nothing else can be asked of a database that is damaged.
  Diagnosis diagnosis{{database}};
  if (database.status != Health::kOk) co_return diagnosis;
  const auto examination = std::make_shared<Examination>();
  examination->request = {
      {host.settings().access, host.settings().tuning.defaults, !store.runs.queue(1).empty()}};
  if (examination->request.is_busy) {
    co_await examine(examination);
  } else {
    // As a chore, so that no task starts beside the timing.
    chores.add({[examination] { return examine(examination); }, true});
    const Interest nothing_else;
    while (examination->findings.empty()) co_await examination->done.wait(nothing_else);
  }
  append(diagnosis.findings, examine_service(host, holds));
  append(diagnosis.findings, examination->findings);
  const ExamineApptainer trial{
      {{"PATH", value_or(request.environment, "PATH", "/usr/local/bin:/usr/bin:/bin")},
       {"HOME", value_or(request.environment, "HOME", "/")}}};
  const Identity user = call.submitter().identity;
  const Finding apptainer = co_await call_worker(user, trial);
  diagnosis.findings.push_back(apptainer);
  if (const YamlNode* vars = host.settings().defaults.find("vars")) {
    for (const YamlNode& variable : vars->children) diagnosis.default_variables.push_back(variable.key);
  }
  co_return diagnosis;
}

AttemptView::Samples samples_of(const Telemetry& telemetry) {
  AttemptView::Samples samples{telemetry.host};
  for (const auto& [index, series] : telemetry.gpus) {
    std::vector<GpuSampleView>& views = samples.gpus[index];
    for (const GpuSample& s : series)
      views.push_back({s.time, s.utilization, s.memory_utilization, s.memory_used, s.graphics_clock,
                       s.memory_clock, s.power, s.temperature, reason_names(s.reasons)});
  }
  return samples;
}

MonitorPage answer_monitor(const ReadMonitor& request, const Call& /*call*/, Store& store,
                           const StateLayout& layout) {
  constexpr int kMostAttempts = 20;
  const RunRow run = find_run(store, request.run);
  MonitorPage page{run.id};
  for (TaskRow& attempt : store.tasks.attempts(run.id, request.after, kMostAttempts)) {
    attempt.state = attempt.result.state;
    attempt.reason = attempt.result.reason;
    const auto telemetry =
        parse_json(store.machine.telemetry(attempt.attempt).value_or("{}")).get<Telemetry>();
    page.attempts.push_back({outcome_of(layout, run, attempt), attempt.attempt, attempt.result.disturbances,
                             samples_of(telemetry)});
  }
  return page;
}

}  // namespace

void install_inspection(Wiring& daemon) {
  daemon.commands.add(Lane::kReports, answer_doctor, daemon.host, daemon.store, daemon.holds, daemon.chores);
  daemon.commands.add(answer_monitor, daemon.store, daemon.host.layout);
}

}  // namespace sweepd
