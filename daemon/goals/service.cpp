#include "base/error.hpp"
#include "daemon/goals/feature.hpp"
#include "daemon/goals/race_planner.hpp"
#include "daemon/queue/wiring.hpp"
#include "daemon/run/extension.hpp"
#include "results/goals/goal_reader.hpp"

namespace sweepd {
namespace {

class Racing : public RunExtension {
 public:
  void amend(Submission& submission, const Call& /*call*/) override {
    for (const JobSpec& job : submission.spec.jobs) {
      if (const std::string problem = problem_of_targets(job); !problem.empty())
        throw Error(Fault::kInput, problem);
    }
  }

  std::unique_ptr<Planner> planner_for(RunContext& context) override {
    return context.spec.races().empty() ? nullptr : make_race_planner(context, contenders_);
  }

  /// The run's timeout may pass when no task is queued, and the race has still not ended.
  Async<> conclude(RunContext& context, RunEnding& /*ending*/) override {
    const RunId id = context.run.id;
    const bool is_overdue = !context.is_cancelled() && context.time_left() <= Seconds::zero();
    if (is_overdue && contenders_.contains(id) && context.store.runs.get(id).reason.empty())
      context.store.runs.set_reason(id, context.overdue_reason());
    co_return;
  }

  [[nodiscard]] const ContendersOfRuns& contenders() const { return contenders_; }

 private:
  ContendersOfRuns contenders_;
};

class RaceDescriber : public RunDescriber {
 public:
  explicit RaceDescriber(const ContendersOfRuns& contenders) : contenders_(contenders) {}

  void describe_progress(Progress& progress) override {
    const auto found = contenders_.find(progress.id);
    if (found == contenders_.end()) return;
    progress.contenders = found->second;
    // The queue holds only one round of a race.
    progress.time_left.reset();
  }

 private:
  const ContendersOfRuns& contenders_;
};

}  // namespace

void install_goals(Wiring& daemon) {
  const Racing& racing = daemon.extensions.add<Racing>();
  daemon.describers.add<RaceDescriber>(racing.contenders());
}

}  // namespace sweepd
