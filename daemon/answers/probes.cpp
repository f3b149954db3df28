// A bisection searches figures. So an answer becomes one: 1 while it is as at the start, and else 2. A score
// is a figure already.

#include "daemon/answers/probes.hpp"

#include <algorithm>

#include "daemon/analysis/answer_cases.hpp"
#include "daemon/protocol/layout.hpp"
#include "db/store.hpp"
#include "results/answers/judge/ruler.hpp"

namespace sweepd {
namespace {

struct ProbedLaunch {
  TaskRow task;
  AnswerList answers;
  std::set<std::string> marked;  ///< The names of the answers that have their figure.

  [[nodiscard]] bool is_of(const AnswerKey& key) const {
    return task.plan.job == key.job && task.cell.name == key.cell;
  }
};

struct StoredProbes {
  StoredProbes(Store&& store, RunId id) : run(store.runs.get(id)), spec(store.runs.spec(id)) {
    const std::map<StepId, AnswerList> lists = store.answers.of_attempts(id);
    for (const TaskRow& task : store.tasks.list(id)) {
      if (!lists.contains(task.attempt)) continue;
      ProbedLaunch& launch = launches.emplace_back(ProbedLaunch{task, lists.at(task.attempt)});
      store.measurements.for_each(task.attempt, [&](const Measurement& m) {
        if (m.metric == kAnswerMetric || m.metric == kAnswerScoreMetric) launch.marked.insert(m.benchmark);
      });
    }
  }

  RunRow run;
  RunSpec spec;
  std::vector<ProbedLaunch> launches;
};

void mark_scores(const StoredProbes& stored, const FollowedAnswer& followed, ProbeMarks& reply) {
  for (const ProbedLaunch& launch : stored.launches) {
    const Answer* own = launch.is_of(followed) ? find_answer(launch.answers, followed.name) : nullptr;
    if (own != nullptr && own->is_of_questions() && !launch.marked.contains(followed.name))
      reply.marks.emplace_back(launch.task.attempt,
                               Measurement{own->name, kAnswerScoreMetric, own->total.value, "", own->better});
  }
}

void mark_likeness(const StoredProbes& stored, const FollowedAnswer& followed, Shelf& shelf,
                   ProbeMarks& reply) {
  const auto& search = stored.spec.purpose.get<BisectSpec>();
  const std::string start = config_name_for(
      search, search.is_of_packages() ? std::string(search.changes.size(), '0') : search.start);
  const auto first = std::ranges::find_if(stored.launches, [&](const ProbedLaunch& launch) {
    return launch.is_of(followed) && launch.task.plan.config == start;
  });
  const Answer* reference =
      first == stored.launches.end() ? nullptr : find_answer(first->answers, followed.name);
  if (reference != nullptr && reference->has_file()) reply.kept.insert(file_name_of(*reference));
  Ruler ruler(shelf, reference, rule_in(stored.spec, followed));
  for (const ProbedLaunch& launch : stored.launches) {
    if (!launch.is_of(followed) || launch.marked.contains(followed.name)) continue;
    const Answer* own = find_answer(launch.answers, followed.name);
    if (first == stored.launches.end()) {
      if (own != nullptr && own->has_file()) reply.kept.insert(file_name_of(*own));
      continue;
    }
    const bool has_fewer_questions =
        own != nullptr && reference != nullptr && own->total.count < reference->total.count;
    const bool differs = ruler.distance(reference, own) > followed.allowance || has_fewer_questions;
    if (!ruler.lacks_files())
      reply.marks.emplace_back(launch.task.attempt,
                               Measurement{followed.name, kAnswerMetric, differs ? 2.0 : 1.0, ""});
  }
}

}  // namespace

ProbeMarks mark_probes(const MarkProbes& request) {
  const StateLayout layout{request.database.parent_path()};
  const StoredProbes stored(Store(request.database, ReadOnly()), request.run);
  go_on_as(stored.run.submitter.identity);
  Shelf shelf({layout.shelf(stored.run.submitter.identity.uid, stored.run.id)});
  ProbeMarks reply;
  for (const FollowedAnswer& followed : stored.spec.purpose.get<BisectSpec>().answers) {
    if (followed.is_score) {
      mark_scores(stored, followed, reply);
    } else {
      mark_likeness(stored, followed, shelf, reply);
    }
  }
  return reply;
}

}  // namespace sweepd
