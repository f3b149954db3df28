#include "daemon/run/clearance.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/units.hpp"
#include "daemon/api/worker_messages.hpp"
#include "daemon/core/log.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/run/machine.hpp"
#include "daemon/run/steps.hpp"

namespace sweepd {
namespace {

/// The kernel announces neither a released lock nor freed space, so a held queue looks again.
constexpr Seconds kLookAgain{0.5};
constexpr Seconds kPatienceWithOwnDisk{2};

std::optional<Hold> disk_obstacle(const Host& host, const Path& folder, std::optional<Bytes> free) {
  const Bytes reserve = host.settings().min_free_disk;
  if (!free || *free >= reserve) return std::nullopt;
  return Hold{HoldKind::kDisk,
              formatted("{} has {} free, and limits.min_free_disk is {}; free some, or try 'sweepctl gc'",
                        folder.string(), format_size(*free), format_size(reserve))};
}

/// Throws if the disk does not answer.
Async<std::optional<Bytes>> measure_disk(const RunContext& context, Path folder) {
  Worker worker(context.user(), MeasureDisk{folder});
  worker.end_within(context.host.settings().longest_worker);
  worker.stop_when([&context] { return context.is_cancelled(); });
  return worker.answer();
}

std::optional<Hold> state_disk_obstacle(const Host& host) {
  return disk_obstacle(host, host.layout.root, free_space(host.layout.root));
}

/// The user's folder and the sweep's may each be a disk of their own.
Async<std::optional<Hold>> own_disk_obstacle(const RunContext& context, bool is_of_sweep) {
  if (is_of_sweep && context.spec.is_on_state_disk) co_return std::nullopt;
  const Path folder = is_of_sweep ? context.spec.home() : context.host.layout.user(context.user().uid);
  std::optional<Hold> obstacle;
  try {
    std::optional<Bytes> free;
    if (is_of_sweep) free = co_await measure_disk(context, folder);
    if (!is_of_sweep) free = co_await free_space_of_user(context);
    obstacle = disk_obstacle(context.host, folder, free);
  } catch (const Error& error) {
    obstacle = {HoldKind::kHostFault,
                formatted("the disk of {} does not answer: {}", folder.string(), error.what())};
  }
  co_return obstacle;
}

/// Whether a run waits that may not share this one's trouble.
bool is_another_waiting(const RunContext& context, bool is_of_sweep) {
  constexpr int kMostLookedAt = 1000;
  const std::vector<RunRow> queue = context.store.runs.queue(kMostLookedAt);
  return std::any_of(queue.begin(), queue.end(), [&](const RunRow& other) {
    return other.submitter.identity.uid != context.user().uid ||
           (is_of_sweep && other.folder != context.run.folder);
  });
}

Async<> hold_queue(const Facilities& shared, std::optional<Hold> hold, Seconds at_most) {
  shared.holds.set(hold);
  const Interest a_while{.timeout = at_most};
  if (!shared.chores.is_any_due()) co_await shared.changed.wait(a_while);
  co_await shared.chores.run_due();
}

}  // namespace

Async<> hold_run(RunContext& context, std::optional<Hold> hold, Seconds at_most) {
  context.held_by = hold;
  const Seconds left = context.time_left();
  return hold_queue(context, hold, left > Seconds::zero() ? std::min(at_most, left) : at_most);
}

Seconds time_to_next_look(const Stopwatch& waited) {
  return std::clamp(waited.elapsed() / 10, Seconds(0.25), Seconds(30));
}

Async<std::optional<Bytes>> free_space_of_user(const RunContext& context) {
  const Path folder = context.host.layout.user(context.user().uid);
  if (context.host.has_shared_folder()) co_return co_await measure_disk(context, folder);
  co_return free_space(folder);
}

Async<bool> is_clear_to_start(const RunContext& context) {
  if (context.store.runs.pause() || state_disk_obstacle(context.host) || !context.chores.empty())
    co_return false;
  const std::optional<Hold> obstacle = co_await own_disk_obstacle(context, false);
  co_return !obstacle;
}

static void yield_for_disk(RunContext& context, const Hold& obstacle) {
  const std::string text =
      formatted("it gives way to other runs until its own disk {}",
                obstacle.kind == HoldKind::kDisk ? "has limits.min_free_disk free" : "answers");
  context.warn_once(text);
  context.yields_for_disk = true;
}

Async<bool> await_clearance(RunContext& context, Strings keep) {
  const Finally moving([&] { context.holds.clear(); });
  co_await context.chores.run_due();
  const Stopwatch waited;
  const std::optional<Hold> held_before = context.held_by;  // A wait for a GPU passes here between its looks.
  for (bool has_freed = false; !context.must_stop();) {
    if (const auto pause = context.store.runs.pause()) {
      co_await release_service(context);
      context.tuning.reset();
      co_await restore_host(context.host);  // Whoever paused the queue gets the host as it was.
      context.supervisors.release_host();
      context.caches.doubt();
      const Hold paused{HoldKind::kPaused, pause->reason};
      // A resume or a cancel may have come meanwhile.
      if (context.store.runs.pause() && !context.must_stop())
        co_await hold_run(context, paused, context.time_left());
      continue;
    }
    std::optional<Hold> obstacle = context.supervisors.claim_host();
    const bool has_lock = !obstacle;
    if (has_lock) obstacle = state_disk_obstacle(context.host);
    const bool is_everyones = obstacle.has_value();
    if (!obstacle) obstacle = co_await own_disk_obstacle(context, false);
    if (has_lock && obstacle && obstacle->kind == HoldKind::kDisk && !std::exchange(has_freed, true)) {
      const TrimCache request{context.host.settings().env_cache, context.host.settings().min_free_disk, keep};
      co_await context.caches.free_all(request, context.run.id);
      continue;
    }
    const bool is_of_sweep = !obstacle;
    if (!obstacle) obstacle = co_await own_disk_obstacle(context, true);
    if (!obstacle && context.held_by != held_before && !context.must_stop()) context.held_by.reset();
    if (!obstacle) co_return !context.must_stop();
    if (!is_everyones && waited.elapsed() > kPatienceWithOwnDisk && !context.must_stop() &&
        is_another_waiting(context, is_of_sweep)) {
      yield_for_disk(context, *obstacle);
      break;
    }
    co_await hold_run(context, obstacle, kLookAgain);
  }
  co_return false;
}

Async<bool> await_task_clearance(RunContext& context, Strings keep) {
  for (;;) {
    const bool may_start = co_await await_clearance(context, keep);
    if (!may_start) co_return false;
    const Finally moving([&] { context.holds.clear(); });
    for (const Stopwatch waited; !context.store.runs.pause();) {
      const GpuChoice gpus = context.tuning ? context.tuning->gpus : GpuChoice();
      const std::optional<Hold> obstacle = co_await check_gpus(context, gpus);
      if (!obstacle || context.must_stop()) co_return !context.must_stop();
      if (context.is_time_to_give_way()) co_return false;
      co_await hold_run(context, obstacle, time_to_next_look(waited));
    }
  }
}

Async<> wait_for_host_lock(const RunContext& context) {
  while (const auto obstacle = context.supervisors.claim_host())
    co_await hold_queue(context, obstacle, kLookAgain);
  context.holds.clear();
}

Async<> make_room(RunContext& context, Strings keep, bool wait) {
  // The install may have filled some other disk, which we would watch in vain.
  constexpr Seconds kLongestWait{600};
  const TrimCache everything{.keep = keep};
  co_await context.caches.free_all(everything, context.run.id);
  const Path folder = context.host.layout.user(context.user().uid);
  const std::optional<Bytes> at_first = co_await free_space_of_user(context);
  const Bytes before = at_first.value_or(0);
  const Hold reason{HoldKind::kDisk, formatted("an install needed more than the {} free in {}; free some",
                                               format_size(before), folder.string())};
  for (const Stopwatch clock; wait && clock.elapsed() < kLongestWait && !context.must_stop();) {
    const std::optional<Bytes> now = co_await free_space_of_user(context);
    if (now > before + before / 20 + kMiB) break;
    co_await hold_run(context, reason, kLookAgain);
  }
  context.holds.clear();
}

}  // namespace sweepd
