#include "daemon/scheduler.hpp"

#include <unistd.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "daemon/gate.hpp"
#include "daemon/machine.hpp"
#include "daemon/run_driver.hpp"
#include "daemon/workers.hpp"

namespace sweepd {
namespace {

/// A crash can come between a run's end, or its failure to be queued, and the deletion.
void forget_old_secrets(Daemon& daemon) {
  for (const std::string& name : list_folder(daemon.layout.all_secrets())) {
    const auto run = daemon.store.runs.find(parse_integer(name).value_or(0));
    if (!run || has_ended(run->state)) remove_tree(daemon.layout.all_secrets() / name);
  }
}

Async<> take_next_turn(Daemon& daemon) {
  const std::vector<RunRow> queue = daemon.store.runs.queue(1);
  if (queue.empty() || queue.front().state == RunState::kQueued) co_await restore_host(daemon);
  if (daemon.store.runs.queue(1).size() != queue.size()) co_return;
  if (queue.empty()) daemon.set_held("");
  // A run that is already running may have a task under way; its gate does the chores.
  if (queue.empty() && !daemon.chores.empty()) co_return co_await run_chores(daemon);
  daemon.has_work = !queue.empty();
  daemon.note_busyness();
  if (!queue.empty()) co_return co_await drive_run(daemon, queue.front());
  const Interest nothing_else;
  co_await daemon.changed.wait(nothing_else);
}

}  // namespace

Async<> run_scheduler(Daemon& daemon) {
  forget_old_secrets(daemon);
  // A fault of the host fails no run. The queue waits, ever longer, and tries again from what is stored.
  for (Seconds pause{0};;) {
    bool should_free = false;
    try {
      co_await take_next_turn(daemon);
      daemon.host_lock.release();
      daemon.set_held("");
      pause = Seconds(0);
      continue;
    } catch (const std::exception& error) {
      const bool is_full = fault_of(error) == Fault::kNoSpace;
      should_free = is_full && !daemon.held.starts_with("low disk space");
      daemon.set_held(formatted("{}: {}", is_full ? "low disk space" : "host fault", error.what()));
      pause = std::clamp(pause * 2, Seconds(0.25), Seconds(is_full ? 2 : 60));
    }
    const TrimRequest room{daemon.host.env_cache, std::max(daemon.host.min_free_disk, 16 * kMiB)};
    if (should_free) co_await free_caches(daemon, room);
    const Interest a_while{.timeout = pause};
    co_await daemon.changed.wait(a_while);
    co_await run_chores(daemon);
  }
}

}  // namespace sweepd
