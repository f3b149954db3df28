#include "daemon/gate.hpp"

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/units.hpp"
#include "daemon/machine.hpp"
#include "daemon/workers.hpp"

namespace sweepd {
namespace {

/// The kernel announces neither a released lock nor freed space, so a held queue looks again.
constexpr Seconds kLookAgain{0.5};

auto due_chore(Daemon& daemon) {
  return std::find_if(daemon.chores.begin(), daemon.chores.end(), [&](const Chore& chore) {
    return chore.leaves_cache_alone || !daemon.store.allocations.any_open();
  });
}

/// Empty once the lock is ours.
std::string host_lock_obstacle(Daemon& daemon) {
  try {
    if (daemon.host_lock.try_acquire(daemon.host.lock)) return "";
    return formatted("waiting for the host lock: another sweepd holds {}", daemon.host.lock.string());
  } catch (const Error& error) {
    // Some containers have no /run/lock. A lock that the administrator chose must work.
    if (daemon.host.lock == HostFile().lock && !is_folder(daemon.host.lock.parent_path())) return "";
    return formatted("the host lock is unusable: {}; correct paths.lock", error.what());
  }
}

std::string disk_obstacle(const Daemon& daemon, const Path& folder, std::optional<Bytes> free) {
  if (!free || *free >= daemon.host.min_free_disk) return "";
  return formatted(
      "low disk space: {} has {} free, and limits.min_free_disk is {}; free some, or try 'sweepctl gc'",
      folder.string(), format_size(*free), format_size(daemon.host.min_free_disk));
}

/// A user's folder may be a disk of its own.
std::string state_disk_obstacle(const RunContext& context) {
  const Daemon& daemon = context.daemon;
  for (const Path& folder : {daemon.layout.root, daemon.layout.user(context.user().uid)}) {
    if (std::string obstacle = disk_obstacle(daemon, folder, free_space(folder)); !obstacle.empty())
      return obstacle;
  }
  return "";
}

Async<std::string> sweep_disk_obstacle(const RunContext& context) {
  const Path& folder = context.spec.recipe.sweep_dir;
  if (context.spec.is_on_state_disk) co_return "";
  const WorkerCall call{context.user(), Operation::kFreeSpace, folder, Seconds(30)};
  try {
    const Json free = co_await call_worker(context.daemon, call);
    co_return disk_obstacle(context.daemon, folder, free.get<std::optional<Bytes>>());
  } catch (const Error& error) {
    log_warning(formatted("cannot measure the disk of {}: {}", folder.string(), error.what()));
  }
  co_return "";
}

}  // namespace

Async<> hold_queue(Daemon& daemon, std::string reason, Seconds at_most) {
  daemon.set_held(reason);
  const Interest a_while{.timeout = at_most};
  if (due_chore(daemon) == daemon.chores.end()) co_await daemon.changed.wait(a_while);
  co_await run_chores(daemon);
}

Seconds time_to_next_look(const Stopwatch& waited) {
  return std::clamp(waited.elapsed() / 10, Seconds(0.25), Seconds(30));
}

Async<> run_chores(Daemon& daemon) {
  for (auto due = due_chore(daemon); due != daemon.chores.end(); due = due_chore(daemon)) {
    const Chore chore = std::move(*due);
    daemon.chores.erase(due);
    co_await chore.work();
    if (!chore.leaves_cache_alone) ++daemon.cache_generation;
  }
}

bool is_gate_open(const RunContext& context) {
  return !context.store.runs.pause() && state_disk_obstacle(context).empty() && context.daemon.chores.empty();
}

Async<bool> pass_gate(const RunContext& context, Strings keep) {
  Daemon& daemon = context.daemon;
  const Finally moving([&] { daemon.set_held(""); });
  co_await run_chores(daemon);
  for (bool has_freed = false; !context.must_stop();) {
    if (const auto pause = daemon.store.runs.pause()) {
      co_await restore_host(daemon);  // Whoever paused the queue gets the host as it was.
      daemon.host_lock.release();
      ++daemon.cache_generation;
      co_await hold_queue(daemon, "paused: " + pause->reason, context.time_left());
      continue;
    }
    std::string obstacle = host_lock_obstacle(daemon);
    if (obstacle.empty() && !(obstacle = state_disk_obstacle(context)).empty() &&
        !std::exchange(has_freed, true)) {
      const TrimRequest request{daemon.host.env_cache, daemon.host.min_free_disk, keep};
      co_await free_caches(daemon, request);
      continue;
    }
    if (obstacle.empty()) obstacle = co_await sweep_disk_obstacle(context);
    if (obstacle.empty()) co_return !context.must_stop();
    co_await hold_queue(daemon, obstacle, kLookAgain);
  }
  co_return false;
}

Async<bool> pass_task_gate(const RunContext& context, Strings keep) {
  Daemon& daemon = context.daemon;
  for (;;) {
    const bool may_start = co_await pass_gate(context, keep);
    if (!may_start) co_return false;
    const Finally moving([&] { daemon.set_held(""); });
    for (const Stopwatch waited; !daemon.store.runs.pause();) {
      const std::string obstacle = co_await check_gpus(context);
      if (obstacle.empty() || context.must_stop()) co_return !context.must_stop();
      co_await hold_queue(daemon, obstacle, time_to_next_look(waited));
    }
  }
}

Async<> wait_for_host_lock(const RunContext& context) {
  Daemon& daemon = context.daemon;
  for (std::string obstacle; !(obstacle = host_lock_obstacle(daemon)).empty();)
    co_await hold_queue(daemon, obstacle, kLookAgain);
  daemon.set_held("");
}

Async<> make_room(const RunContext& context, Strings keep, bool wait) {
  // The install may have filled some other disk, which we would watch in vain.
  constexpr Seconds kLongestWait{600};
  Daemon& daemon = context.daemon;
  const TrimRequest everything{.keep = keep};
  co_await free_caches(daemon, everything);
  const Path folder = daemon.layout.user(context.user().uid);
  const Bytes before = free_space(folder).value_or(0);
  const std::string reason =
      formatted("low disk space: an install needed more than the {} free in {}; free some",
                format_size(before), folder.string());
  for (const Stopwatch clock; wait && clock.elapsed() < kLongestWait && !context.must_stop() &&
                              free_space(folder) <= before + before / 20 + kMiB;) {
    co_await hold_queue(daemon, reason, kLookAgain);
  }
  daemon.set_held("");
}

}  // namespace sweepd
