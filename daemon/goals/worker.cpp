#include "base/identity.hpp"
#include "base/text.hpp"
#include "daemon/analysis/answer_cases.hpp"
#include "daemon/analysis/stored_goals.hpp"
#include "daemon/goals/feature.hpp"
#include "daemon/goals/messages.hpp"
#include "daemon/protocol/layout.hpp"
#include "results/answers/shelf.hpp"

namespace sweepd {
namespace {

/// All that the database has to say.
struct StoredRaces {
  StoredRaces(Store&& store, RunId id)
      : run(store.runs.get(id)), spec(store.runs.spec(id)), tasks(store.tasks.list(id)) {
    if (store.answers.any_of_run(id)) answers = store.answers.of_run(id);
  }

  RunRow run;
  RunSpec spec;
  std::vector<TaskRow> tasks;
  std::map<std::string, ConfigAnswers> answers;
};

WrongCells find_wrong_cells(const StoredRaces& stored, const StateLayout& layout) {
  if (stored.answers.empty()) return {};
  go_on_as(stored.run.submitter.identity);
  Shelf shelf({layout.shelf(stored.run.submitter.identity.uid, stored.run.id)});
  return wrong_cells(stored.spec, unlike_settings_of_run(stored.spec, stored.answers, shelf));
}

std::string failure_of_all(const JobSpec& job, const Race& race) {
  for (const auto& [config, own] : race.configs) {
    if (std::ranges::all_of(own.cells, &RacedCell::is_broken))
      return formatted("every cell of {} {} is out; for {}, {}", config, job.name,
                       cell_name(job.cells.front()), own.cells.front().why_out);
  }
  return "";
}

void add_race(NextOfRaces& next, const JobSpec& job, const Race& race) {
  const std::vector<PlannedTask> tasks = race.next_tasks();
  if (tasks.empty()) {
    if (next.failure.empty()) next.failure = failure_of_all(job, race);
    return;
  }
  std::set<std::size_t> left = race.in_the_running();
  Strings leaders;
  for (const auto& [config, own] : race.configs) {
    if (!own.standing.leader) continue;
    const std::string name = cell_name(job.cells[*own.standing.leader]);
    if (!is_listed(leaders, name)) leaders.push_back(name);
  }
  if (tasks.front().is_fresh) left.clear();
  for (const PlannedTask& task : tasks) {
    next.tasks.push_back({task.config, task.job, task.cell, task.round, task.is_fresh});
    left.insert(task.cell);
  }
  next.contenders.left += left.size();
  next.contenders.total += job.cells.size();
  next.news.push_back(tasks.front().is_fresh
                          ? formatted("{}: measuring {} on fresh launches", job.name, join_some(leaders, 3))
                          : formatted("{}: {} of {} left after round {}{}", job.name,
                                      count_of(left.size(), "contender"), count_of(job.cells.size(), "cell"),
                                      tasks.front().round - 1,
                                      leaders.empty() ? "" : "; in front is " + join_some(leaders, 3)));
}

NextOfRaces look_at_races(const LookAtRaces& request) {
  const StoredRaces stored(Store(request.database, ReadOnly()), request.run);
  const WrongCells wrong = find_wrong_cells(stored, {request.database.parent_path()});
  NextOfRaces next;
  for (const std::string& name : stored.spec.races()) {
    const JobSpec& job = stored.spec.job(name);
    add_race(next, job, Race(stored.spec, job, race_launches(stored.spec, job, stored.tasks), wrong));
  }
  return next;
}

}  // namespace

void add_goal_operations(Operations& operations) { operations.add(look_at_races); }

}  // namespace sweepd
