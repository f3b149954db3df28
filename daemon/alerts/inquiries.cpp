#include "daemon/alerts/inquiries.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/alerts/findings.hpp"
#include "daemon/bisect/between_configs.hpp"
#include "daemon/explain/profiling_run.hpp"
#include "daemon/queue/past_build.hpp"
#include "results/identity/stable_names.hpp"
#include "results/scores/torchbench_score.hpp"
#include "results/series/scale.hpp"
#include "results/stats/median.hpp"
#include "sweeps/spec/derived_runs.hpp"

namespace sweepd {
namespace {

constexpr int kMostSearchLaunches = 200;

/// Only the jobs and cells that the alert names, and what prepares for them.
Workload narrowed_workload(Store& store, const Alert& alert, const PastBuild& good, Workload workload) {
  std::set<std::string> named;
  for (const AlertedSeries& one : alert.series) named.insert(one.job);
  std::set<std::string> preparing;
  for (const std::string& name : named) {
    for (const JobSpec& job : jobs_preparing_for(store, good, name)) preparing.insert(job.name);
  }
  for (JobSpec& job : workload.jobs) {
    if (preparing.contains(job.name)) continue;
    std::erase_if(job.cells, [&](const Cell& cell) {
      return std::none_of(alert.series.begin(), alert.series.end(), [&](const AlertedSeries& one) {
        return one.job == job.name && one.cell == cell_name(cell);
      });
    });
  }
  std::erase_if(workload.jobs, [](const JobSpec& job) { return job.cells.empty(); });
  return workload;
}

/// Both builds run today's jobs, which says nothing about a change of the jobs themselves.
void require_same_workload(const Workload& workload, const PastBuild& good, const PastBuild& bad) {
  for (const JobSpec& job : workload.jobs) {
    const JobSpec& earlier = good.spec.job(job.name);
    if (earlier.run != job.run || earlier.vars != job.vars || Json(earlier.service) != Json(job.service) ||
        !edited_cells(earlier, job).empty() || (job.capacity && earlier.targets != job.targets))
      fail(Fault::kInput, "the job '{}' itself was changed between runs {} and {}", job.name, good.run,
           bad.run);
  }
  if (Json(good.spec.hooks) != Json(workload.hooks) || Json(good.spec.machine) != Json(workload.machine))
    fail(Fault::kInput, "the sweep's 'hooks' or 'machine' were changed between runs {} and {}", good.run,
         bad.run);
}

FollowUpRun confirmation(Workload workload, const Alert& alert, const PastBuild& good, const PastBuild& bad,
                         const Path& home) {
  require_same_workload(workload, good, bad);
  if (alert.budget > Seconds::zero()) workload.timeout = std::min(workload.timeout, alert.budget);
  const Experiment experiment = confirming_experiment(alert, bad.spec);
  ConfirmSpec confirming;
  for (const AlertedSeries& one : alert.series) confirming.focus.insert(focus_key(one));
  const Purpose purpose{confirming, alert.id};
  FollowUpRun run{follow_up_of(bad.spec, workload, experiment, purpose, home)};
  for (const auto& [build, name] : {std::pair(&good, kLastGoodConfig), std::pair(&bad, "new")}) {
    build->add_to(run.spec, name);
    append(run.locks, build->locks_as(name));
  }
  return run;
}

BisectSpec search_for(const RunContext& context, const Alert& alert, const PastBuild& good) {
  constexpr std::size_t kMostTests = 20;
  BisectSpec bisect{
      .directory = context.host.layout.outputs(context.user().uid, alert.raised_by) / "bisections",
      .threshold = threshold_of(alert).value_or(kThresholdForFailures),
      .direction = Direction::kIncrease,
      .max_runs = kMostSearchLaunches,
      .base = good.config};
  if (alert.is_of_answers) {
    std::vector<JudgedAnswer> answers =
        context.store.answers.latest_verdicts(alert.raised_by).value().against_accepted;
    const std::set<SeriesKey> alerted(alert.series.begin(), alert.series.end());
    std::erase_if(answers, [&](const JudgedAnswer& one) { return !alerted.contains(series_of_answer(one)); });
    aim_at_answers(bisect, answers);
    return bisect;
  }
  for (const AlertedSeries& one : alert.series) {
    const std::string test = short_test_name(one.benchmark);
    if (bisect.tests.size() < kMostTests && !is_listed(bisect.tests, test)) bisect.tests.push_back(test);
  }
  return bisect;
}

bool is_unbuildable(Store& store, const PastBuild& build) {
  return std::ranges::any_of(store.tasks.list(build.run), [&](const TaskRow& task) {
    return task.plan.config == build.config.name && task.state == TaskState::kEnvFailed;
  });
}

bool have_commits_changed(const PastBuild& good, const PastBuild& bad) {
  return !good.commit().empty() && !bad.commit().empty() && good.commit() != bad.commit();
}

/// All that differs between two builds, apart from the commit of their source.
std::vector<Difference> other_changes(const PastBuild& good, const PastBuild& bad) {
  std::vector<Difference> changes = differences(good.facts.companions, bad.facts.companions);
  append(changes,
         differences(settings_of(good.spec.recipe, good.config), settings_of(bad.spec.recipe, bad.config)));
  append(changes,
         differences({{"python", good.facts.python_version}}, {{"python", bad.facts.python_version}}));
  append(changes, differences(good.facts.packages, bad.facts.packages));
  return changes;
}

/// A project's packages come with its commits.
bool have_packages_changed(const PastBuild& good, const PastBuild& bad) {
  return !bad.config.project && good.facts.packages != bad.facts.packages;
}

std::vector<Inquiry> searches_for(Alert& alert, const PastBuild& good, const PastBuild& bad) {
  std::vector<Inquiry> searches;
  if (have_commits_changed(good, bad)) searches.push_back(Inquiry::kCommits);
  if (have_packages_changed(good, bad)) searches.push_back(Inquiry::kPackages);
  if (!searches.empty()) return searches;
  const std::vector<Difference>& rest = alert.build_changes;
  alert.news.push_back(formatted("No commit of the source and no package can be bisected{}.",
                                 rest.empty() ? ", as none changed" : "; what changed is " + describe(rest)));
  return {};
}

/// A profile says nothing of memory, or of a benchmark that is gone.
const AlertedSeries* worst_with_time(const Alert& alert) {
  const auto found = std::ranges::find_if(alert.series, [](const AlertedSeries& one) {
    return one.value && may_be_profiled(one.metric, one.unit);
  });
  return found == alert.series.end() ? nullptr : &*found;
}

/// Across the culprit if there is one, since that leaves out all else that changed overnight.
FollowUpRun profiling(const RunContext& context, const Alert& alert) {
  const AlertedSeries* worst = worst_with_time(alert);
  if (worst == nullptr) fail(Fault::kInput, "none of its benchmarks has a time");
  const BuildOfRun before{alert.last_good_run, alert.config};
  const BuildOfRun after{alert.raised_by, alert.config};
  ExplainSpec subject{alert.raised_by, before, after, worst->key(), worst->ratio()};
  note_times(subject, worst->unit, worst->level, worst->value.value_or(0));
  for (const RunId run : alert.follow_ups) {
    if (const auto blame = culprit_of(context.store, run, short_test_name(worst->benchmark)))
      aim_at_culprit(subject, run, *blame);
  }
  RunSpec spec = profiling_spec(context.store, context.host.layout, subject);
  spec.purpose.alert = alert.id;
  return {spec};
}

}  // namespace

std::vector<Inquiry> inquiries_for(Store& store, Alert& alert,
                                   const std::optional<std::set<FollowUp>>& named) {
  if (named && named->empty()) return {};
  const std::set<FollowUp> wanted = named.value_or(std::set<FollowUp>());
  const PastBuild good(store, alert.last_good_run, alert.config);
  const PastBuild bad(store, alert.raised_by, alert.config);
  if (!good.can_run_again() || !bad.can_run_again()) {
    if (named) alert.news.emplace_back("It is not followed up, as an imported run cannot be built again.");
    return {};
  }
  alert.build_changes = other_changes(good, bad);
  std::vector<Inquiry> inquiries;
  if (wanted.contains(FollowUp::kConfirm) || have_commits_changed(good, bad) || !alert.build_changes.empty())
    inquiries.push_back(Inquiry::kConfirm);
  if (is_unbuildable(store, bad)) {
    // Nothing is measured until that is mended, so by default the host has the time to look for it.
    if (have_commits_changed(good, bad) && (!named || wanted.contains(FollowUp::kBisect)))
      inquiries.push_back(Inquiry::kCommits);
    return inquiries;
  }
  if (wanted.contains(FollowUp::kBisect)) append(inquiries, searches_for(alert, good, bad));
  if (wanted.contains(FollowUp::kExplain) && worst_with_time(alert) != nullptr)
    inquiries.push_back(Inquiry::kExplain);
  return inquiries;
}

CostOfCell cost_of_confirming(Store& store, RunId night, const RunSpec& spec) {
  std::map<Strings, std::map<int, double>> by_round;
  for (const TaskRow& task : store.tasks.list(night))
    by_round[{task.plan.config, task.plan.job, task.cell.name}][task.plan.round] +=
        task.result.wall_time.value_or(0) * static_cast<double>(task.result.goals.launches());
  const int launches = 2 * confirming_experiment({}, spec).repeat;
  return [by_round, launches](const std::string& config, const SeriesKey& key) {
    const auto found = by_round.find({config, key.job, key.cell});
    if (found == by_round.end()) return Seconds(0);
    std::vector<double> times;
    for (const auto& [round, time] : found->second) times.push_back(time);
    return Seconds(launches * median_of(times));
  };
}

std::vector<RunId> runs_to_look_into(const Alert& alert) {
  std::vector<RunId> runs{alert.last_good_run, alert.raised_by};
  // A profile is taken across the culprit, with the bisection's builds.
  if (alert.inquiries.front() == Inquiry::kExplain) append(runs, alert.follow_ups);
  return runs;
}

// Commits are searched with the last good packages, and packages at the new commit.
Async<FollowUpRun> plan_inquiry(const RunContext& context, Alert alert) {
  if (alert.inquiries.front() == Inquiry::kExplain) co_return profiling(context, alert);
  const PastBuild good(context.store, alert.last_good_run, alert.config);
  const PastBuild bad(context.store, alert.raised_by, alert.config);
  Workload workload = narrowed_workload(context.store, alert, good, bad.spec);
  const Path home = context.host.layout.user(context.user().uid);
  if (alert.inquiries.front() == Inquiry::kConfirm) co_return confirmation(workload, alert, good, bad, home);
  BisectSpec bisect = search_for(context, alert, good);
  if (alert.inquiries.front() == Inquiry::kCommits) {
    bisect.start = good.commit();
    bisect.end = bad.commit();
    bisect.is_of_build = is_unbuildable(context.store, bad);
    if (bisect.is_of_build) workload.jobs = {{.name = "build", .run = "true", .cells = {Cell()}}};
    if (have_packages_changed(good, bad)) pin_packages(bisect, good.lock());
    co_await read_commits(bisect, workload.recipe, context.secrets, context.user(), context.host.layout);
  } else {
    bisect.start = formatted("run {}", good.run);
    bisect.end = formatted("run {}", bad.run);
    bisect.base.commit = bad.commit();
    aim_at_packages(bisect, bad.config, good.lock(), bad.lock());
  }
  const Purpose purpose{bisect, alert.id};
  const FollowUpRun run{follow_up_of(bad.spec, workload_for_search(workload, bisect),
                                     experiment_for_search(bad.spec), purpose, home)};
  co_return run;
}

}  // namespace sweepd
