#include "daemon/run/gate.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/units.hpp"
#include "daemon/core/log.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/run/machine.hpp"
#include "daemon/run/worker_messages.hpp"

namespace sweepd {
namespace {

/// The kernel announces neither a released lock nor freed space, so a held queue looks again.
constexpr Seconds kLookAgain{0.5};

std::optional<Hold> disk_obstacle(const Host& host, const Path& folder, std::optional<Bytes> free) {
  const Bytes reserve = host.settings().min_free_disk;
  if (!free || *free >= reserve) return std::nullopt;
  return Hold{HoldKind::kDisk,
              formatted("{} has {} free, and limits.min_free_disk is {}; free some, or try 'sweepctl gc'",
                        folder.string(), format_size(*free), format_size(reserve))};
}

/// A user's folder may be a disk of its own.
std::optional<Hold> state_disk_obstacle(const RunContext& context) {
  const StateLayout& layout = context.host.layout;
  for (const Path& folder : {layout.root, layout.user(context.user().uid)}) {
    if (auto obstacle = disk_obstacle(context.host, folder, free_space(folder))) return obstacle;
  }
  return std::nullopt;
}

Async<std::optional<Hold>> sweep_disk_obstacle(const RunContext& context) {
  if (context.spec.is_on_state_disk) co_return std::nullopt;
  const MeasureDisk measuring{context.spec.recipe.sweep_dir};
  try {
    const std::optional<Bytes> free = co_await call_worker(context.user(), measuring);
    co_return disk_obstacle(context.host, measuring.folder, free);
  } catch (const Error& error) {
    log_warning(formatted("cannot measure the disk of {}: {}", measuring.folder.string(), error.what()));
  }
  co_return std::nullopt;
}

}  // namespace

Async<> hold_queue(const Facilities& shared, std::optional<Hold> hold, Seconds at_most) {
  shared.holds.set(hold);
  const Interest a_while{.timeout = at_most};
  if (!shared.chores.is_any_due()) co_await shared.changed.wait(a_while);
  co_await shared.chores.run_due();
}

Seconds time_to_next_look(const Stopwatch& waited) {
  return std::clamp(waited.elapsed() / 10, Seconds(0.25), Seconds(30));
}

bool is_gate_open(const RunContext& context) {
  return !context.store.runs.pause() && !state_disk_obstacle(context) && context.chores.empty();
}

Async<bool> pass_gate(RunContext& context, Strings keep) {
  const Finally moving([&] { context.holds.clear(); });
  co_await context.chores.run_due();
  for (bool has_freed = false; !context.must_stop();) {
    if (const auto pause = context.store.runs.pause()) {
      context.tuning.reset();
      co_await restore_host(context.host);  // Whoever paused the queue gets the host as it was.
      context.supervisors.release_host();
      context.caches.doubt();
      const Hold paused{HoldKind::kPaused, pause->reason};
      co_await hold_queue(context, paused, context.time_left());
      continue;
    }
    std::optional<Hold> obstacle = context.supervisors.claim_host();
    const bool has_lock = !obstacle;
    if (has_lock) obstacle = state_disk_obstacle(context);
    if (has_lock && obstacle && !std::exchange(has_freed, true)) {
      const TrimCache request{context.host.settings().env_cache, context.host.settings().min_free_disk, keep};
      co_await context.caches.free_all(request);
      continue;
    }
    if (!obstacle) obstacle = co_await sweep_disk_obstacle(context);
    if (!obstacle) co_return !context.must_stop();
    co_await hold_queue(context, obstacle, kLookAgain);
  }
  co_return false;
}

Async<bool> pass_task_gate(RunContext& context, Strings keep) {
  for (;;) {
    const bool may_start = co_await pass_gate(context, keep);
    if (!may_start) co_return false;
    const Finally moving([&] { context.holds.clear(); });
    for (const Stopwatch waited; !context.store.runs.pause();) {
      const std::optional<Hold> obstacle = co_await check_gpus(context);
      if (!obstacle || context.must_stop()) co_return !context.must_stop();
      co_await hold_queue(context, obstacle, time_to_next_look(waited));
    }
  }
}

Async<> wait_for_host_lock(const RunContext& context) {
  while (const auto obstacle = context.supervisors.claim_host())
    co_await hold_queue(context, obstacle, kLookAgain);
  context.holds.clear();
}

Async<> make_room(const RunContext& context, Strings keep, bool wait) {
  // The install may have filled some other disk, which we would watch in vain.
  constexpr Seconds kLongestWait{600};
  const TrimCache everything{.keep = keep};
  co_await context.caches.free_all(everything);
  const Path folder = context.host.layout.user(context.user().uid);
  const Bytes before = free_space(folder).value_or(0);
  const Hold reason{HoldKind::kDisk, formatted("an install needed more than the {} free in {}; free some",
                                               format_size(before), folder.string())};
  for (const Stopwatch clock; wait && clock.elapsed() < kLongestWait && !context.must_stop() &&
                              free_space(folder) <= before + before / 20 + kMiB;) {
    co_await hold_queue(context, reason, kLookAgain);
  }
  context.holds.clear();
}

}  // namespace sweepd
