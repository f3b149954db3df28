#include "daemon/slurm/slurm_executor.hpp"

#include <unistd.h>

#include "base/clock.hpp"
#include "daemon/core/many_tasks.hpp"
#include "daemon/execute/groups.hpp"
#include "daemon/execute/waiting_groups.hpp"
#include "daemon/run/clearance.hpp"
#include "daemon/slurm/allocation_rules.hpp"
#include "daemon/slurm/allocations.hpp"
#include "sweeps/plan/group.hpp"

namespace sweepd {
namespace {

/// Reading the shared folder costs the controller nothing, so that is done more often.
constexpr Seconds kLongestBetweenLooks{2};

class SlurmExecutor : public Executor {
 public:
  SlurmExecutor(RunContext& context, RunEnvironments& environments, bool needs_one_node)
      : context_(context),
        store_(context.store),
        environments_(environments),
        allocations_(context, needs_one_node),
        needs_one_node_(needs_one_node) {
    environments.expect_use_together();
  }

  // Jobs that are out are looked at in the usual way.
  Async<> adopt() override { co_return; }
  [[nodiscard]] bool has_work_out() const override { return count_out() > 0; }
  [[nodiscard]] bool is_between_groups() const override { return !has_work_out(); }
  Async<> take_over() override { return allocations_.rehearse(); }

  /// Keeps Slurm supplied. It returns with no task queued, unless the run must stop or give way, and with no
  /// job out.
  Async<> run_queued() override {
    const Finally done([&] {
      context_.in_flight->clear();
      context_.holds.clear();
    });
    since_news_ = since_asking_ = {};
    for (;;) {
      const std::string reason = store_.runs.get(context_.run.id).reason;
      if (!reason.empty())
        store_.tasks.end_queued(context_.run.id, std::nullopt, TaskState::kSkipped, reason);
      if (count_out() == 0) {
        context_.in_flight->clear();
        if (context_.must_stop() || is_giving_way() || !store_.tasks.next(context_.run.id)) break;
        co_await prepare();
      }
      co_await submit_more();
      if (count_out() > 0) co_await watch();
    }
  }

 private:
  [[nodiscard]] bool is_giving_way() const {
    return !may_begin_group(context_.must_give_way(), needs_one_node_);
  }

  [[nodiscard]] std::size_t count_out() const { return store_.allocations.open(context_.run.id).size(); }

  /// One group or, with slots, one for each. They take turns, since a node keeps its slots in step.
  [[nodiscard]] std::vector<TaskRow> next_groups() const {
    const RunSpec& spec = context_.spec;
    const std::vector<TaskRow> first = store_.tasks.next_side_by_side(context_.run.id);
    if (first.empty()) return {};
    std::vector<std::vector<TaskRow>> groups{
        store_.tasks.group_of(context_.run.id, spec, first.front().plan)};
    if (spec.slot_sizes().empty()) return with_all_probes(spec, groups.front());
    const int size = spec.gpus_per_task(spec.job(first.front().plan.job), first.front().plan.cell);
    const int slots = size == kAllGpus ? 1 : spec.cards_of_allocation() / size;
    std::set<TaskId> taken{groups.front().front().id};
    GroupFinder finder(spec);
    for (const TaskRow& task : store_.tasks.queued(context_.run.id, kTasksAtOnce)) finder.add(task);
    for (const WaitingGroup& other : std::move(finder).take()) {
      if (std::ssize(groups) == slots) break;
      const std::vector<TaskRow> members = other.size == size
                                               ? store_.tasks.group_of(context_.run.id, spec, other.first)
                                               : std::vector<TaskRow>();
      if (!members.empty() && taken.insert(members.front().id).second) groups.push_back(members);
    }
    std::size_t longest = 0;
    for (std::vector<TaskRow>& group : groups) {
      group = with_all_probes(spec, group);
      longest = std::max(longest, group.size());
    }
    std::vector<TaskRow> tasks;
    for (std::size_t turn = 0; turn < longest; ++turn) {
      for (std::size_t slot = 0; slot < groups.size(); ++slot) {
        if (turn >= groups[slot].size()) continue;
        tasks.push_back(groups[slot][turn]);
        tasks.back().plan.slot = static_cast<int>(slot);
      }
    }
    return tasks;
  }

  [[nodiscard]] std::vector<TaskRow> next_batch() const {
    if (needs_one_node_) return with_all_probes(context_.spec, store_.tasks.queued(context_.run.id));
    std::vector<TaskRow> tasks = next_groups();
    std::vector<TaskRow> queued = tasks;
    std::erase_if(queued, [](const TaskRow& task) { return task.state != TaskState::kQueued; });
    if (!environments_.has_all(configs_of(queued))) return queued;
    requeue_moved_partners(store_, tasks, std::nullopt);
    return tasks;
  }

  static Strings configs_of(const std::vector<TaskRow>& tasks) {
    Strings configs;
    for (const TaskRow& task : tasks) configs.push_back(task.plan.config);
    return configs;
  }

  /// Building may evict or replace an environment, so it is done only while no node uses one.
  Async<> prepare() {
    const bool may_start = co_await await_clearance(context_, Strings());
    const Strings configs = configs_of(next_batch());
    if (may_start && !environments_.has_all(configs)) co_await environments_.provide_together(configs);
  }

  Async<> submit_more() {
    while (allocations_.trouble.empty() && !has_failed_to_submit_ && !context_.must_stop() &&
           !is_giving_way() && count_out() < allocations_.limit() && store_.tasks.next(context_.run.id)) {
      const bool is_open = co_await is_clear_to_start(context_);
      if (!is_open) break;
      const std::vector<TaskRow> tasks = next_batch();
      if (tasks.empty() || !environments_.has_all(configs_of(tasks))) break;
      const bool is_taken = co_await allocations_.submit(tasks, environments_);
      has_failed_to_submit_ = !is_taken;
      if (is_taken) since_news_ = {};
    }
  }

  Async<> watch() {
    const std::pair stops(context_.must_stop(), allocations_.is_winding_down());
    const bool is_new_stop = std::exchange(seen_stops_, stops) != stops;
    if (is_new_stop) since_news_ = {};
    const Seconds patience = time_to_next_look(since_news_);
    std::optional<Hold> held;
    if (!allocations_.trouble.empty()) held = {HoldKind::kExecutor, "Slurm: " + allocations_.trouble};
    if (!is_new_stop) co_await hold_run(context_, held, std::min(patience, kLongestBetweenLooks));
    const bool asks_slurm = is_new_stop || since_asking_.elapsed() >= patience;
    const bool has_any_ended = co_await allocations_.look(asks_slurm);
    if (asks_slurm) since_asking_ = {};
    if (asks_slurm || count_out() == 0) has_failed_to_submit_ = false;
    if (has_any_ended) since_news_ = {};
    if (count_out() == 0) allocations_.trouble.clear();
  }

  RunContext& context_;
  Store& store_;
  RunEnvironments& environments_;
  Allocations allocations_;
  bool needs_one_node_;
  Stopwatch since_news_;
  Stopwatch since_asking_;
  bool has_failed_to_submit_ = false;
  std::pair<bool, bool> seen_stops_;
};

}  // namespace

std::unique_ptr<Executor> make_slurm_executor(RunContext& context, RunEnvironments& environments,
                                              const Planner& planner) {
  return std::make_unique<SlurmExecutor>(context, environments, planner.needs_one_host());
}

}  // namespace sweepd
