#include "daemon/queue/scheduler.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "daemon/core/log.hpp"
#include "daemon/run/machine.hpp"
#include "daemon/run/run_driver.hpp"

namespace sweepd {

Setback after_fault(const std::exception& error, Seconds last_pause) {
  const bool is_full = fault_of(error) == Fault::kNoSpace;
  return {{is_full ? HoldKind::kDisk : HoldKind::kHostFault, error.what()},
          std::clamp(last_pause * 2, Seconds(0.25), Seconds(is_full ? 2 : 60))};
}

// A crash can come between a run's end, or its failure to be queued, and the deletion.
void Scheduler::forget_old_secrets() const {
  const Path folder = shared_.host.layout.all_secrets();
  for (const std::string& name : list_folder(folder)) {
    const auto run = shared_.store.runs.find(parse_integer(name).value_or(0));
    if (!run || has_ended(run->state)) remove_tree(folder / name);
  }
}

Async<> Scheduler::take_next_turn() {
  const std::vector<RunRow> queue = shared_.store.runs.queue(1);
  if (queue.empty() || queue.front().state == RunState::kQueued) co_await restore_host(shared_.host);
  if (shared_.store.runs.queue(1).size() != queue.size()) co_return;
  if (queue.empty()) shared_.holds.clear();
  // A run that is already running may have a task under way; it does the chores while it awaits clearance.
  if (queue.empty() && !shared_.chores.empty()) co_return co_await shared_.chores.run_due();
  activity_.set_busy("queue", has_work_ = !queue.empty());
  const Interest nothing_else;
  if (queue.empty()) {
    co_await shared_.changed.wait(nothing_else);
    co_return;
  }
  RunContext context(shared_, queue.front());
  active_.add(context);
  const Finally leaving([&] { active_.remove(context.run.id); });
  const Text published = co_await drive_run(context, extensions_);
  if (published) queue_.end(context.run.id, *published);
  if (!published) co_await queue_.end_if_cancelled_in_queue(context.run.id);
}

Async<> Scheduler::run_for_ever() {
  activity_.set_busy("queue", true);
  bool has_tidied = false;
  for (Setback setback{};;) {
    try {
      if (!has_tidied) forget_old_secrets();
      has_tidied = true;
      co_await take_next_turn();
      shared_.supervisors.release_host();
      shared_.holds.clear();
      setback = {};
      continue;
    } catch (const std::exception& error) {
      setback = after_fault(error, setback.pause);
    }
    const bool should_free = setback.hold.kind == HoldKind::kDisk && !shared_.holds.is(HoldKind::kDisk);
    shared_.holds.set(setback.hold);
    const HostFile& limits = shared_.host.settings();
    const TrimCache room{limits.env_cache, std::max(limits.min_free_disk, 16 * kMiB)};
    const Interest a_while{.timeout = setback.pause};
    try {
      if (should_free) co_await shared_.caches.free_all(room);
      co_await shared_.chores.run_due();
    } catch (const std::exception& error) {
      log_warning(formatted("while the queue is held: {}", error.what()));
    }
    co_await shared_.changed.wait(a_while);
  }
}

void Scheduler::resume() {
  shared_.store.runs.set_pause(std::nullopt);
  shared_.supervisors.clear_away_survivors();
  if (shared_.holds.is(HoldKind::kPaused)) shared_.holds.clear();
  shared_.changed.notify();
}

}  // namespace sweepd
