#include "daemon/compare/adaptive_planner.hpp"

#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/analysis/messages.hpp"
#include "daemon/compare/messages.hpp"
#include "daemon/core/workers.hpp"
#include "sweeps/plan/plan.hpp"

namespace sweepd {
namespace {

/// "b", or "b bench[size=8]" where only some of a config's jobs go on.
Strings names_of_open(const RunSpec& spec, const Unsettled& unsettled) {
  const std::size_t all = plan_launch(spec, spec.baseline, 1).size();
  Strings names;
  for (const auto& [config, open] : unsettled.configs) {
    Strings own;
    for (const auto& [job, cells] : open.by_job) {
      for (const std::string& cell : cells)
        own.push_back(config + " " + JobCell{config, job, cell}.shown_job());
    }
    append(names, own.size() == all ? Strings{config} : own);
  }
  return names;
}

class AdaptivePlanner : public Planner {
 public:
  AdaptivePlanner(const RunContext& context, LastLooks& looks) : context_(context), looks_(looks) {
    looks_[context_.run.id] = {.most_tasks = count_tasks(context_.spec)};
  }
  ~AdaptivePlanner() override { looks_.erase(context_.run.id); }

  Async<bool> plan_more() override {
    const RunRow run = context_.store.runs.get(context_.run.id);
    const LookAtVerdicts look{{{context_.host.layout.database()}, run.id}};
    const Unsettled unsettled = co_await call_worker(look);
    const PlanProgress progress{.tasks_planned = static_cast<std::size_t>(run.tasks_total),
                                .unsettled = unsettled.configs,
                                .preparing = unsettled.preparing,
                                .rounds_done = unsettled.rounds_done,
                                .next_look = unsettled.next_look};
    const std::vector<PlannedTask> batch = plan_next_batch(context_.spec, progress);
    if (context_.must_stop()) co_return false;
    if (batch.empty()) {
      report_end(unsettled);
      co_return false;
    }
    const std::size_t most_left = batch.size() /
                                  static_cast<std::size_t>(unsettled.next_look - unsettled.rounds_done) *
                                  static_cast<std::size_t>(context_.spec.repeat_max - unsettled.rounds_done);
    LastLook& last = looks_[run.id] = {.most_tasks = progress.tasks_planned + most_left};
    if (unsettled.comparisons > 0) last.verdicts = VerdictCount{unsettled.settled, unsettled.comparisons};
    context_.store.transact([&] {
      context_.store.tasks.add(run.id, context_.spec, batch);
      report_more(unsettled, most_left);
    });
    co_return true;
  }

 private:
  static std::string tally(const Unsettled& unsettled) {
    if (unsettled.comparisons == 0)
      return formatted("a target is not yet known after round {}", unsettled.rounds_done);
    return formatted("{} of {} settled after round {}", unsettled.settled,
                     count_of(unsettled.comparisons, "verdict"), unsettled.rounds_done);
  }

  void report_more(const Unsettled& unsettled, std::size_t most_left) const {
    const std::optional<Seconds> typical = context_.store.tasks.typical_duration(context_.run.id);
    context_.report(
        formatted("{}; going on to round {} with {}{}", tally(unsettled), unsettled.next_look,
                  join_some(names_of_open(context_.spec, unsettled), 5),
                  typical ? formatted("; at most {} left", format_elapsed(*typical * most_left)) : ""));
  }

  void report_end(const Unsettled& unsettled) const {
    if (unsettled.comparisons == 0) return;
    const bool is_futile =
        unsettled.settled < unsettled.comparisons && unsettled.rounds_done < context_.spec.repeat_max;
    context_.report(tally(unsettled) +
                    (is_futile ? "; the rounds that are left are unlikely to settle the rest" : ""));
  }

  const RunContext& context_;
  LastLooks& looks_;
};

}  // namespace

std::unique_ptr<Planner> make_adaptive_planner(const RunContext& context, LastLooks& looks) {
  return std::make_unique<AdaptivePlanner>(context, looks);
}

}  // namespace sweepd
