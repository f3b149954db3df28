#include "daemon/queue/priority.hpp"
#include "sweeps/plan/group.hpp"

namespace sweepd {
namespace {

/// By its own attempts, or else by its sweep's last run.
std::optional<Seconds> time_per_task(Store& store, const RunRow& run) {
  if (const auto own = store.tasks.typical_duration(run.id)) return own;
  for (const RunRow& last : store.runs.of_sweep(run.sweep_identity(), 1)) {
    if (const auto theirs = store.tasks.typical_duration(last.id)) return theirs;
  }
  return std::nullopt;
}

}  // namespace

void estimate_starts(Store& store, const Hooks& of_host, const std::vector<RunRow>& runs,
                     std::vector<Progress>& views) {
  constexpr std::size_t kMostEstimates = 50;
  if (runs.size() < 2) return;
  const RunRow& first = runs.front();
  Seconds wait{0};
  Seconds put_off{0};  // What the first has left when it gives way.
  for (std::size_t at = 0; at < std::min(runs.size(), kMostEstimates); ++at) {
    const RunRow& run = runs[at];
    if (at > 0 && run.priority <= first.priority) wait += std::exchange(put_off, Seconds(0));
    if (run.state == RunState::kQueued) views[at].starts_in = wait;
    const std::optional<Seconds> each = time_per_task(store, run);
    if (!each) return;
    const Seconds left =
        std::max(Seconds(0), views[at].time_left.value_or(*each * (run.tasks_total - run.tasks_done)));
    wait += left;
    if (at > 0 || runs[1].priority <= run.priority) continue;
    const RunSpec spec = store.runs.spec(run.id);
    if (!may_be_interrupted(spec, of_host)) continue;
    wait = std::min(left, *each * (store.tasks.count_in_open_groups(run.id, spec) + 1));
    put_off = left - wait;
  }
}

}  // namespace sweepd
