#include "daemon/slots/slot_executor.hpp"

#include "base/text.hpp"
#include "daemon/api/gpu_hold.hpp"
#include "daemon/core/many_tasks.hpp"
#include "daemon/execute/groups.hpp"
#include "daemon/execute/services.hpp"
#include "daemon/execute/task_runner.hpp"
#include "daemon/run/machine.hpp"
#include "daemon/run/steps.hpp"
#include "daemon/slots/outages.hpp"
#include "sweeps/plan/group.hpp"

namespace sweepd {
namespace {

/// Whatever is not a task (a build, an upload, a pause, tuning) happens between two calls of work_slots(),
/// when all slots are idle.
class SlotExecutor : public Executor {
 public:
  SlotExecutor(RunContext& context, RunEnvironments& environments, bool needs_one_slot)
      : context_(context),
        store_(context.store),
        environments_(environments),
        needs_one_slot_(needs_one_slot),
        crew_(context.changed) {
    environments.expect_use_together();
  }

  Async<> adopt() override {
    std::vector<StepRow> attempts = store_.steps.open_steps(context_.run.id);
    std::erase_if(attempts, [](const StepRow& step) { return step.kind != StepKind::kAttempt; });
    for (const StepRow& step : attempts) occupancy_.begin(step.id, step.started_at);
    for (const StepRow& step : attempts) co_await crew_.start(adopt_attempt(step));
    co_await crew_.join();
    co_await release_service(context_);
    const std::function<void(const TaskRow&)> remember = [this](const TaskRow& task) {
      history_.add_earlier(task);
    };
    const std::vector<RunRow> earlier = store_.runs.of_sweep(context_.run.sweep_identity(), 1);
    if (!earlier.empty()) co_await visit_tasks(store_.tasks, earlier.front().id, remember);
    if (store_.tasks.any_attempted(context_.run.id)) co_await find_groups();
  }

  [[nodiscard]] bool has_work_out() const override { return false; }

  [[nodiscard]] bool is_between_groups() const override { return !has_begun_groups_; }

  Async<> take_over() override {
    co_await tune_host(context_);
    if (!context_.tuning) co_return;
    for (const auto& [uuid, obstacle] : context_.tuning->untuned) {
      outages_.ban(uuid, hold_for(obstacle).value());
      context_.warn_once("going on without a card, which is not tuned either: " + obstacle.detail);
    }
  }

  Async<> run_queued() override {
    const bool may_start = co_await await_clearance(context_, keys_in_use());
    if (!may_start) co_return;
    if (!context_.tuning) co_return co_await take_over();
    WaitingGroups groups = co_await find_groups();
    if (groups.empty() || context_.is_time_to_give_way()) co_return;
    if (!environments_.has_all(groups.front().configs))
      co_return co_await environments_.provide_together(groups.front().configs);
    SlotBoard board(context_.spec, history_, slots_to_use(), std::move(groups));
    has_launched_ = false;
    outages_.forget_looks();
    co_await work_slots(board);
    has_begun_groups_ = is_any_begun(board.groups());
    if (has_launched_) stalled_ = {};
    if (has_launched_ || context_.must_stop()) co_return;
    // The caller comes straight back, and nothing above need have waited.
    if (!outages_.latest()) co_return co_await let_others_run();
    const Finally moving([&] { context_.holds.clear(); });
    const std::optional<Hold> cause = outages_.latest();
    co_await hold_run(context_, cause, time_to_next_look(stalled_));
    if (outages_.lift_bans()) context_.tuning.reset();
  }

 private:
  [[nodiscard]] Strings keys_in_use() const {
    Strings keys;
    for (const std::string& config : store_.tasks.upcoming_configs(context_.run.id)) {
      if (const ReadyEnvironment* ready = environments_.find(config)) keys.push_back(ready->environment.key);
    }
    return keys;
  }

  static bool is_any_begun(const WaitingGroups& groups) {
    return std::ranges::any_of(groups, [](const WaitingGroup& group) { return !group.begun_on.empty(); });
  }

  Async<WaitingGroups> find_groups() {
    GroupFinder finder(context_.spec);
    const std::function<void(const TaskRow&)> take = [&](const TaskRow& task) {
      finder.add(task);
      history_.note_duration(task);
      if (task.state == TaskState::kSucceeded) used_slots_.insert(task.gpus);
    };
    co_await visit_tasks(store_.tasks, context_.run.id, take);
    WaitingGroups groups = std::move(finder).take();
    has_begun_groups_ = is_any_begun(groups);
    co_return groups;
  }

  /// Where one of each size must do: the one that has been used, or else the first that works.
  [[nodiscard]] std::vector<Slot> slots_to_use() const {
    std::vector<Slot> slots = context_.tuning.value().slots;
    // A slot that is out of use may come back, so it is never lost.
    if (!must_stay_in_place(needs_one_slot_, false)) return slots;
    std::ranges::stable_sort(slots, {}, [&](const Slot& slot) {
      return std::pair(!used_slots_.contains(slot.gpus.devices()),
                       outages_.readiness(slot) != SlotBoard::Readiness::kReady);
    });
    std::set<int> sizes;
    std::erase_if(slots, [&](const Slot& slot) { return !sizes.insert(slot.size).second; });
    return slots;
  }

  void ban(const std::string& card, const std::string& fault) {
    outages_.ban(card, {HoldKind::kHostFault, fault});
    context_.warn_once("a slot is out of use: " + fault);
  }

  void ban_faulty_cards() {
    for (const auto& [uuid, fault] : take_card_faults(context_)) ban(uuid, fault);
  }

  Async<> work_slots(SlotBoard& board) {
    CpuList of_jobs;
    for (const Slot& slot : board.slots())
      of_jobs.insert(slot.placement.cpus.begin(), slot.placement.cpus.end());
    const AvoidingCpus out_of_the_way(of_jobs);
    // In the crew itself, so that a fault here leaves no slot behind either.
    co_await crew_.start(deal_out(board));
    co_await crew_.join();
  }

  [[nodiscard]] bool must_halt() const {
    return crew_.has_failed() || context_.must_stop() || store_.runs.pause();
  }

  /// Returns once no slot is busy and none can start, or when the slots must become idle.
  Async<> deal_out(SlotBoard& board) {
    const auto readiness = [&](const Slot& slot) { return outages_.readiness(slot); };
    for (bool is_first = true;; is_first = false) {
      const bool is_open = co_await is_clear_to_start(context_);
      if ((!is_open && !is_first) || must_halt()) co_return;
      const bool may_begin = may_begin_group(context_.must_give_way(), needs_one_slot_);
      const auto is_wanted = [&](const WaitingGroup& group) {
        return environments_.has_all(group.configs) && (may_begin || !group.begun_on.empty());
      };
      // This coroutine is one of the crew.
      while (!must_halt() && crew_.size() - 1 < damage_.most_groups(SIZE_MAX)) {
        const std::optional<SlotBoard::Turn> turn = board.take(readiness, is_wanted);
        if (!turn) break;
        co_await crew_.start(run_group(board, *turn));
        co_await let_others_run();  // A group can come back without ever having waited.
      }
      if (crew_.size() == 1) co_return;
      const Interest a_look{.timeout = outages_.until_next_look()};
      co_await context_.changed.wait(a_look);
    }
  }

  [[nodiscard]] std::optional<TaskRow> next_of(const WaitingGroup& group) const {
    std::optional<TaskRow> next;
    PlannedTask other = group.first;
    for (const std::size_t cell : cells_in_group(context_.spec.job(other.job), other.cell)) {
      other.cell = cell;
      const std::optional<TaskRow> own = store_.tasks.next_beside(context_.run.id, other);
      if (own && (!next || own->id < next->id)) next = own;
    }
    return next;
  }

  /// A group that has begun here is worth a short wait.
  Async<bool> are_cards_free(const Slot& slot, bool has_begun) {
    ban_faulty_cards();
    if (outages_.is_banned(slot)) co_return false;
    if (!outages_.needs_look(slot)) co_return !must_halt();
    for (const Stopwatch waited; !must_halt();) {
      const std::optional<Hold> obstacle = co_await check_gpus(context_, slot.gpus);
      if (!obstacle) outages_.clear(slot);
      if (!obstacle) co_return !must_halt();
      if (has_begun && waited.elapsed() < Outages::kSettling) {
        co_await sleep_for(time_to_next_look(waited));
        continue;
      }
      if (!must_halt() && outages_.note(slot, *obstacle))
        context_.warn_once("a slot is out of use for now: " + obstacle->detail);
      break;
    }
    co_return false;
  }

  void restart_if_moved(const WaitingGroup& group, const std::string& gpus) {
    store_.transact([&] {
      const std::vector<TaskRow> tasks = store_.tasks.group_of(context_.run.id, context_.spec, group.first);
      for (const TaskRow& task : requeue_moved_partners(store_, tasks, gpus))
        context_.report(task_title(context_.spec, task.plan) +
                        ": it runs again, as its partners move to other cards");
    });
  }

  Async<> run_group(SlotBoard& board, SlotBoard::Turn turn) {
    const Slot slot = board.slots()[turn.slot];
    const std::string gpus = slot.gpus.devices();
    WaitingGroup& group = turn.group;
    TaskRunner runner = runner_on(gpus);
    runner.next_task = [&] { return next_of(group); };
    while (!must_halt() && next_of(group)) {
      const PlannedTask upcoming = next_of(group).value().plan;
      co_await release_service_unless_for(context_, upcoming, gpus);
      const bool are_free = co_await are_cards_free(
          slot, group.begun_on == gpus && outages_.readiness(slot) == SlotBoard::Readiness::kReady);
      if (!are_free) break;
      restart_if_moved(group, gpus);
      const std::optional<TaskRow> task = next_of(group);
      if (task && !is_listed(group.configs, task->plan.config)) group.configs.push_back(task->plan.config);
      const ReadyEnvironment* ready = task ? environments_.find(task->plan.config) : nullptr;
      if (!task || ready == nullptr) break;
      group.begun_on = gpus;
      has_launched_ = true;
      co_await runner.advance(*task, *ready, slot);
      for (const TaskRow& done : store_.tasks.list(context_.run.id, task->id - 1, 1))
        history_.note_duration(done);
      if (outages_.readiness(slot) == SlotBoard::Readiness::kOut) break;
    }
    co_await release_service(context_, gpus);
    board.give_back(turn, next_of(group).has_value());
  }

  Async<> adopt_attempt(StepRow step) {
    TaskRunner runner = runner_on(step.gpus);
    co_await runner.finish(step);
  }

  TaskRunner runner_on(const std::string& gpus) {
    TaskRunner runner(context_, gpus);
    runner.on_end = [this, gpus](const StepRow& step, AttemptEnd& end) {
      occupancy_.begin(step.id, step.started_at);
      for (const auto& [id, other] : *context_.in_flight) {
        if (other.kind == StepKind::kAttempt) occupancy_.begin(id, other.started_at);
      }
      end.busy_slots = occupancy_.end(step.id, end.record ? end.record->ended_at : unix_time());
      end.is_environment_in_use = true;
      end.on_damage = [this, was_alone = end.busy_slots < 1.01](const std::string& /*key*/,
                                                                ExitRecord& record) {
        damage_.note(record, was_alone);
      };
      outages_.note_end(gpus, end.record && end.record->wall_time && end.record->disturbances.empty() &&
                                  end.record->gpu_fault.empty());
      ban_faulty_cards();
      if (!end.record) return;
      for (const auto& [uuid, fault] : end.record->faulty_cards) ban(uuid, fault);
    };
    return runner;
  }

  RunContext& context_;
  Store& store_;
  RunEnvironments& environments_;
  bool needs_one_slot_;
  SlotHistory history_;
  std::set<std::string> used_slots_;  ///< By their devices.
  Crew crew_;
  Outages outages_;
  Occupancy occupancy_;
  Stopwatch stalled_;
  bool has_begun_groups_ = false;
  bool has_launched_ = false;
  DamageWatch damage_{context_, "on one slot"};
};

}  // namespace

std::unique_ptr<Executor> make_slot_executor(RunContext& context, RunEnvironments& environments,
                                             bool needs_one_slot) {
  return std::make_unique<SlotExecutor>(context, environments, needs_one_slot);
}

}  // namespace sweepd
