#include "sweeps/spec/derived_runs.hpp"

namespace sweepd {
namespace {

/// It is a run of the same sweep, on the same cards.
Origin origin_after(const Origin& source) {
  return {.ci_home = source.ci_home, .visible_devices = source.visible_devices};
}

/// A run that looks into a change launches the cells that it is given, and needs only the targets that make
/// a capacity.
void drop_races_and_limits(Workload& workload) {
  for (JobSpec& job : workload.jobs) {
    job.best.reset();
    if (!job.capacity) job.targets.clear();
  }
}

}  // namespace

Workload workload_for_search(Workload workload, const BisectSpec& search) {
  drop_races_and_limits(workload);
  if (search.timeout <= 0) return workload;
  const Seconds limit(search.timeout * 60);
  for (JobSpec& job : workload.jobs) job.timeout = std::min(job.timeout.value_or(limit), limit);
  return workload;
}

Experiment experiment_for_search(const Experiment& measured) {
  return {.order = measured.order,
          .caches = measured.caches,
          .min_effect = measured.min_effect,
          .max_loss = measured.max_loss};
}

RunSpec bisection_of(const RunSpec& source, BisectSpec search) {
  const Workload& workload = source;
  const Deliverables deliverables{.publish = source.publish, .upload = source.upload};
  const SweepSpec sweep{workload_for_search(workload, search), experiment_for_search(source), deliverables};
  RunSpec spec{sweep, origin_after(source.origin)};
  spec.purpose.kind = std::move(search);
  spec.own_home = source.own_home;
  spec.is_on_state_disk = source.is_on_state_disk;
  spec.seed = new_seed();
  return spec;
}

RunSpec follow_up_of(const RunSpec& source, Workload workload, Experiment experiment, Purpose purpose,
                     const Path& home) {
  workload.timeout = std::min(workload.timeout, kLongestFollowUp);
  drop_races_and_limits(workload);
  const Deliverables deliverables{.publish = Publish::kNone, .upload = source.upload};
  const SweepSpec sweep{std::move(workload), std::move(experiment), deliverables};
  RunSpec spec{sweep, origin_after(source.origin), std::move(purpose), home};
  spec.origin.history = source.origin.history;
  spec.seed = new_seed();
  return spec;
}

}  // namespace sweepd
