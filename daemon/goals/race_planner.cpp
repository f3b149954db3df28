#include "daemon/goals/race_planner.hpp"

#include "daemon/goals/messages.hpp"

namespace sweepd {
namespace {

class RacePlanner : public Planner {
 public:
  RacePlanner(const RunContext& context, ContendersOfRuns& contenders)
      : context_(context), contenders_(contenders) {
    // A run that is taken up again has its contenders in its queue.
    std::set<std::pair<std::string, std::size_t>> queued;
    ContenderCount& count = contenders[context.run.id] = {};
    for (const TaskRow& task : context.store.tasks.queued(context.run.id)) {
      if (context.spec.job(task.plan.job).best) queued.emplace(task.plan.job, task.plan.cell);
    }
    count.left = queued.size();
    for (const std::string& job : context.spec.races()) count.total += context.spec.job(job).cells.size();
  }
  ~RacePlanner() override { contenders_.erase(context_.run.id); }

  Async<bool> plan_more() override {
    const RunId id = context_.run.id;
    const LookAtRaces look{{context_.host.layout.database()}, id};
    const NextOfRaces next = co_await call_worker(look);
    if (context_.must_stop()) co_return false;
    if (next.tasks.empty()) {
      contenders_.erase(id);
      if (!next.failure.empty()) context_.store.runs.set_reason(id, next.failure);
      co_return false;
    }
    std::vector<PlannedTask> batch;
    batch.reserve(next.tasks.size());
    for (const RaceTask& task : next.tasks)
      batch.push_back({.config = task.config,
                       .job = task.job,
                       .cell = task.cell,
                       .round = task.round,
                       .is_fresh = task.is_fresh});
    contenders_[id] = next.contenders;
    context_.store.transact([&] {
      context_.store.tasks.add(id, context_.spec, batch);
      for (const std::string& line : next.news) context_.report(line);
    });
    co_return true;
  }

 private:
  const RunContext& context_;
  ContendersOfRuns& contenders_;
};

}  // namespace

std::unique_ptr<Planner> make_race_planner(const RunContext& context, ContendersOfRuns& contenders) {
  return std::make_unique<RacePlanner>(context, contenders);
}

}  // namespace sweepd
