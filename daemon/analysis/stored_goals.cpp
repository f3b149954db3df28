#include "daemon/analysis/stored_goals.hpp"

#include "daemon/analysis/best_view.hpp"
#include "db/launches.hpp"
#include "results/goals/target_verdict.hpp"
#include "results/stats/looks.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

/// By job, cell and config.
using TasksOfCells = std::map<std::tuple<std::string, std::size_t, std::string>, std::vector<const TaskRow*>>;

TasksOfCells by_cell(const std::vector<TaskRow>& tasks) {
  TasksOfCells cells;
  for (const TaskRow& task : tasks) cells[{task.plan.job, task.plan.cell, task.plan.config}].push_back(&task);
  return cells;
}

JobCell place_of(const TaskRow& task) {
  return {task.plan.config, task.plan.job, task.cell.name, parse_json(task.cell.matrix)};
}

LimitView limit_view(const Target& target) {
  LimitView view{.metric = target.metric, .unit = target.unit, .limit = target.shown_limit()};
  (target.is_max ? view.max : view.min) = target.limit;
  return view;
}

TargetRisks risks_of_targets(const RunSpec& spec) {
  // About as often as the rounds of a gate are looked at.
  constexpr double kLooks = 5;
  std::size_t verdicts = 0;
  for (const JobSpec& job : spec.jobs)
    verdicts += job.is_held_to_targets() ? job.cells.size() * job.targets.size() : 0;
  const double risk = spec.is_adaptive() ? kErrorRate / kLooks : kErrorRate;
  // A pass needs all to be met, so those need not share the risk.
  return {risk, risk / static_cast<double>(std::max<std::size_t>(verdicts * spec.configs.size(), 1))};
}

CapacityView capacity_view(const JobSpec& job, const std::vector<const TaskRow*>& tasks) {
  const CapacitySpec& range = job.capacity.value();
  CapacityView view{place_of(*tasks.front()), range.key, range.from, range.to};
  for (const Target& target : job.targets) view.targets.push_back(limit_view(target));
  // A race's winner has its figure from its fresh launches.
  const bool has_won = std::ranges::any_of(
      tasks, [](const TaskRow* task) { return task->plan.is_fresh && task->state == TaskState::kSucceeded; });
  std::vector<double> values;
  for (const TaskRow* task : tasks) {
    const LoadSearch search = task->result.goals.search.value_or(LoadSearch());
    for (const LoadProbe& probe : search.probes)
      view.probes.push_back({task->plan.round, probe.load, unless_empty(probe.miss), probe.values});
    if (task->state != TaskState::kSucceeded || (has_won && !task->plan.is_fresh)) continue;
    values.push_back(search.load);
    view.rounds_below += search.state == SearchState::kLowestMisses ? 1 : 0;
    view.rounds_above += search.state == SearchState::kHighestMeets ? 1 : 0;
  }
  view.rounds = values.size();
  if (values.empty()) return view;

  if (2 * view.rounds_below >= view.rounds) {
    view.state = SearchState::kLowestMisses;
  } else if (2 * view.rounds_above >= view.rounds) {
    view.state = SearchState::kHighestMeets;
  } else {
    view.state = SearchState::kFound;
    view.value = median_of(values);
  }
  if (view.rounds > 1 && view.rounds_below + view.rounds_above == 0) {
    const Interval interval = interval_of_typical(values, kErrorRate);
    view.low = interval.low;
    view.high = interval.high;
  }
  return view;
}

std::string why_stopped(const RunRow& run, const RunSpec& spec) {
  if (run.cancel_requested) return "the run was cancelled";
  if (run.reason.starts_with(overdue_reason(spec))) return overdue_reason(spec);
  return has_ended(run.state) || !run.reason.empty() ? "the run failed" : "the run has not ended";
}

bool is_a_winner(const std::vector<BestView>& races, const JobCell& place) {
  return std::ranges::any_of(races, [&](const BestView& race) {
    return race.job == place.job && !race.winner.is_null() && race.cells.front().cell == place.cell;
  });
}

}  // namespace

std::vector<RaceLaunch> race_launches(const RunSpec& spec, const JobSpec& job,
                                      const std::vector<TaskRow>& tasks) {
  std::vector<RaceLaunch> launches;
  for (const TaskRow& task : tasks) {
    if (task.plan.job != job.name || task.state == TaskState::kQueued || task.state == TaskState::kRunning)
      continue;
    RaceLaunch& launch = launches.emplace_back(RaceLaunch{task.plan});
    if (task.state == TaskState::kSucceeded) {
      launch.goals = task.result.goals;
    } else if (has_concluded(task) && task.state != TaskState::kEnvFailed &&
               !task.reason.starts_with(overdue_reason(spec))) {
      launch.failures = std::max(task.failures, 1);
      launch.failure = task.reason;
    }
  }
  return launches;
}

WrongCells wrong_cells(const RunSpec& spec, const std::vector<UnlikeSetting>& settings) {
  WrongCells wrong;
  for (const UnlikeSetting& one : settings) {
    if (one.is_unjudged) continue;
    const auto [entry, is_new] = wrong.try_emplace({one.config, one.cell}, WrongCell{one.why});
    WrongCell& cell = entry->second;
    // A race can add launches only to its own job.
    if (one.unproven_against.empty() || !spec.job(one.job).best) {
      cell = {one.why};
    } else if (is_new || !cell.unproven_against.empty()) {
      cell.unproven_against.push_back(one.unproven_against);
    }
  }
  return wrong;
}

std::vector<TargetView> judge_targets(const RunSpec& spec, const std::vector<TaskRow>& tasks) {
  const TargetRisks risks = risks_of_targets(spec);
  std::vector<TargetView> views;
  for (const auto& [key, own] : by_cell(tasks)) {
    const JobSpec& job = spec.job(own.front()->plan.job);
    if (!job.is_held_to_targets()) continue;
    std::vector<TargetValues> launches;
    Text gap;
    for (const TaskRow* task : own) {
      if (task->state == TaskState::kSucceeded) launches.push_back(task->result.goals.values);
      if (!gap && has_concluded(*task) && task->result.goals.values.empty())
        gap = task->state == TaskState::kSucceeded ? task->result.goals.unusable : task->reason;
    }
    for (std::size_t at = 0; at < job.targets.size(); ++at) {
      const TargetVerdict verdict = judge_target(job.targets, at, launches, risks);
      TargetView view{place_of(*own.front()), limit_view(job.targets[at]), verdict.state, verdict.value};
      // The launches that gave nothing may have been the slow ones.
      if (gap && view.state == TargetState::kMet) view.state = TargetState::kUnknown;
      if (verdict.interval) {
        view.low = verdict.interval->low;
        view.high = verdict.interval->high;
      }
      view.launches = verdict.launches;
      view.misses = verdict.misses;
      view.gap = gap;
      views.push_back(std::move(view));
    }
  }
  std::ranges::stable_sort(views, {}, &TargetView::state);
  return views;
}

GoalsView judge_goals(Store& store, const RunRow& run, const RunSpec& spec) {
  if (!spec.has_goals()) return {};
  const std::vector<TaskRow> tasks = store.tasks.list(run.id);
  GoalsView goals{.targets = judge_targets(spec, tasks)};
  const std::optional<RunAnswers> answers = store.answers.verdicts(run);
  for (const std::string& name : spec.races()) {
    const JobSpec& job = spec.job(name);
    const Race race(spec, job, race_launches(spec, job, tasks),
                    wrong_cells(spec, answers.value_or(RunAnswers()).settings));
    const RaceFacts facts{answers ? &answers->settings : nullptr, store.answers.any_of_run(run.id),
                          fresh_launches(spec.spreads_rounds()), why_stopped(run, spec)};
    for (const Config& config : spec.configs)
      goals.best.push_back(best_view(spec, job, race, config.name, facts));
  }
  for (const auto& [key, own] : by_cell(tasks)) {
    const JobSpec& job = spec.job(own.front()->plan.job);
    if (!job.capacity) continue;
    CapacityView& view = goals.capacities.emplace_back(capacity_view(job, own));
    view.has_lost_race = job.best && !is_a_winner(goals.best, view);
  }
  // In each cell the baseline comes first, as it does everywhere.
  const auto is_baseline = [&](const CapacityView& view) { return view.config == spec.baseline; };
  for (auto first = goals.capacities.begin(); first != goals.capacities.end();) {
    const auto last = std::find_if(first, goals.capacities.end(), [&](const CapacityView& view) {
      return view.shown_job() != first->shown_job();
    });
    std::stable_partition(std::exchange(first, last), last, is_baseline);
  }
  return goals;
}

}  // namespace sweepd
