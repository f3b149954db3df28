#include <unistd.h>

#include "base/error.hpp"
#include "base/mounts.hpp"
#include "base/text.hpp"
#include "daemon/api/views.hpp"
#include "daemon/api/worker_messages.hpp"
#include "daemon/core/commands.hpp"
#include "daemon/core/host.hpp"
#include "daemon/protocol/layout.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/queue/wiring.hpp"
#include "daemon/run/environments.hpp"
#include "daemon/run/executor.hpp"
#include "daemon/run/extension.hpp"
#include "daemon/run/planner.hpp"
#include "daemon/run/run_context.hpp"
#include "daemon/slurm/feature.hpp"
#include "daemon/slurm/messages.hpp"
#include "daemon/slurm/slurm_executor.hpp"
#include "db/allocation_store.hpp"
#include "db/database.hpp"
#include "db/run_store.hpp"
#include "runners/host/kernel_files.hpp"
#include "sweeps/read/host_file.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {
namespace {

/// Why this daemon cannot run a user's sweep on Slurm; empty if it can.
std::string slurm_objection(const Host& owned, uid_t user) {
  const HostFile& host = owned.settings();
  const StateLayout& layout = owned.layout;
  const std::string type =
      network_file_system_of(layout.root, read_setting(host.access.procfs / "self/mountinfo").value_or(""));
  if (!type.empty())
    return formatted(
        "the database is on a network file system ({}), where SQLite is not safe; give sweepd a state "
        "directory on a local disk, and name the shared one in the host file's paths.shared",
        type);
  if (!host.shared.empty() && host.shared != owned.shared_at_start)
    return "paths.shared has changed in the host file; restart sweepd";
  if (user != geteuid() && !(host.hooks.before_job.empty() && host.hooks.after_job.empty()))
    return "the host file's before_job and after_job hooks need root, which a Slurm job lacks; move them to "
           "the cluster's Prolog and Epilog";
  return "";
}

/// "on Slurm: 2 running, 6 pending (Resources)"
std::string describe_allocations(const std::vector<AllocationView>& allocations) {
  std::map<std::string, int> counts;
  for (const AllocationView& one : allocations)
    ++counts[lowercase(one.state) + (one.reason ? " (" + *one.reason + ")" : "")];
  Strings parts;
  for (const auto& [situation, count] : counts) parts.push_back(formatted("{} {}", count, situation));
  return "on Slurm: " + join(parts, ", ");
}

class OnSlurm : public RunExtension {
 public:
  explicit OnSlurm(const Host& host) : host_(host) {}

  void amend(Submission& submission, const Call& call) override {
    RunSpec& spec = submission.spec;
    if (!spec.slurm) return;
    const std::string objection = slurm_objection(host_, call.submitter().identity.uid);
    if (!objection.empty()) reject({spec.recipe.sweep_dir / "sweep.yaml"}, "{}", objection);
    submission.executor = "slurm";
    for (const auto& [name, value] : std::exchange(spec.origin.visible_devices, {}))
      submission.warnings.push_back(
          formatted("your {} does not reach the nodes, where Slurm gives out the GPUs", name));
  }

  std::unique_ptr<Executor> executor_for(RunContext& context, RunEnvironments& environments,
                                         const Planner& planner) override {
    return context.spec.slurm ? make_slurm_executor(context, environments, planner) : nullptr;
  }

 private:
  const Host& host_;
};

class AllocationsDescriber : public RunDescriber {
 public:
  explicit AllocationsDescriber(AllocationStore& allocations) : allocations_(allocations) {}

  void describe_run(const RunRow& run, const RunSpec& spec, Sections& sections) override {
    if (spec.slurm) sections.add(AllocationsSection{out_for(run.id)});
  }

  void describe_progress(Progress& progress) override {
    const std::vector<AllocationView> out = out_for(progress.id);
    if (out.empty()) return;
    progress.activity = describe_allocations(out);
    progress.time_left.reset();
  }

 private:
  [[nodiscard]] std::vector<AllocationView> out_for(RunId run) const {
    std::vector<AllocationView> views;
    for (const AllocationRow& row : allocations_.open(run))
      views.push_back({row.job_id == 0 ? std::nullopt : std::optional(row.job_id),
                       row.state.empty() ? "SUBMITTING" : row.state, unless_empty(row.reason),
                       unless_empty(row.node), row.steps.size()});
    return views;
  }

  AllocationStore& allocations_;
};

}  // namespace

void install_slurm(Wiring& daemon) {
  daemon.extensions.add<OnSlurm>(daemon.host);
  daemon.describers.add<AllocationsDescriber>(daemon.store.allocations);
  daemon.caches.spare_while([&allocations = daemon.store.allocations] { return allocations.any_open(); });
}

}  // namespace sweepd
