#include "daemon/alerts/inquiries.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/alerts/findings.hpp"
#include "daemon/bisect/between_configs.hpp"
#include "daemon/explain/profiling_run.hpp"
#include "daemon/queue/past_build.hpp"
#include "results/identity/stable_names.hpp"
#include "results/scores/torchbench_score.hpp"
#include "sweeps/read/bisect_file.hpp"

namespace sweepd {
namespace {

// The budget of each follow-up.
constexpr int kMostConfirmingRounds = 16;
constexpr int kMostSearchLaunches = 200;

constexpr double kLargestOverlooked = 0.03;

/// Only the jobs and cells that the alert names, and what prepares for them.
RunSpec narrowed_spec(const RunContext& context, const Alert& alert, const PastBuild& good, RunSpec spec) {
  std::set<std::string> named;
  for (const AlertedSeries& one : alert.series) named.insert(one.job);
  std::set<std::string> preparing;
  for (const std::string& name : named) {
    for (const JobSpec& job : jobs_preparing_for(context.store, good, name)) preparing.insert(job.name);
  }
  for (JobSpec& job : spec.jobs) {
    if (preparing.contains(job.name)) continue;
    std::erase_if(job.cells, [&](const Cell& cell) {
      return std::none_of(alert.series.begin(), alert.series.end(), [&](const AlertedSeries& one) {
        return one.job == job.name && one.cell == cell_name(cell);
      });
    });
  }
  std::erase_if(spec.jobs, [](const JobSpec& job) { return job.cells.empty(); });
  spec.alert = alert.id;
  make_follow_up(spec, context.host.layout, context.user().uid);
  return spec;
}

FollowUpRun confirmation(RunSpec spec, const Alert& alert, const PastBuild& good, const PastBuild& bad) {
  for (const JobSpec& job : spec.jobs) {
    const JobSpec& earlier = good.spec.job(job.name);
    if (earlier.run != job.run || Json(earlier.service) != Json(job.service))
      fail(Fault::kInput, "the job '{}' itself was changed between runs {} and {}", job.name, good.run,
           bad.run);
  }
  if (Json(good.spec.hooks) != Json(spec.hooks) || Json(good.spec.machine) != Json(spec.machine))
    fail(Fault::kInput, "the sweep's 'hooks' or 'machine' were changed between runs {} and {}", good.run,
         bad.run);
  FollowUpRun run;
  spec.configs.clear();
  for (const auto& [build, name] : {std::pair(&good, kLastGoodConfig), std::pair(&bad, "new")}) {
    build->add_to(spec, name);
    append(run.locks, build->locks_as(name));
  }
  for (const AlertedSeries& one : alert.series)
    spec.focus.insert(focus_key(one.job, one.cell, one.benchmark, one.metric));
  const std::optional<double> threshold = threshold_of(alert);
  std::tie(spec.baseline, spec.order, spec.caches) =
      std::tuple(kLastGoodConfig, Order::kInterleaved, CacheLife::kRound);
  std::tie(spec.repeat, spec.repeat_max) =
      std::pair(spec.spreads_rounds() ? 6 : 4, threshold ? kMostConfirmingRounds : 0);
  // The night's step may be part accident, and a smaller one behind it still counts.
  if (threshold) spec.min_effect = std::min(*threshold / 100, std::max(spec.min_effect, kLargestOverlooked));
  run.spec = std::move(spec);
  return run;
}

BisectSpec search_for(const RunContext& context, const Alert& alert, const PastBuild& good) {
  constexpr std::size_t kMostTests = 20;
  constexpr double kThresholdForFailures = 7;
  BisectSpec bisect{
      .directory = context.host.layout.outputs(context.user().uid, alert.raised_by) / "bisections",
      .threshold = threshold_of(alert).value_or(kThresholdForFailures),
      .direction = Direction::kIncrease,
      .max_runs = kMostSearchLaunches,
      .base = good.config};
  for (const AlertedSeries& one : alert.series) {
    const std::string test = short_test_name(one.benchmark);
    if (bisect.tests.size() < kMostTests && !is_listed(bisect.tests, test)) bisect.tests.push_back(test);
  }
  return bisect;
}

/// A project's packages come with its commits.
bool have_packages_changed(const PastBuild& good, const PastBuild& bad) {
  return !bad.config.project && good.facts.packages != bad.facts.packages;
}

std::vector<Inquiry> searches_for(Store& store, Alert& alert) {
  const PastBuild good(store, alert.last_good_run, alert.config);
  const PastBuild bad(store, alert.first_run, alert.config);
  std::vector<Inquiry> searches;
  if (!good.commit().empty() && !bad.commit().empty() && good.commit() != bad.commit())
    searches.push_back(Inquiry::kCommits);
  if (have_packages_changed(good, bad)) searches.push_back(Inquiry::kPackages);
  if (!searches.empty()) return searches;
  std::vector<Difference> rest = differences(good.facts.companions, bad.facts.companions);
  append(rest,
         differences(settings_of(good.spec.recipe, good.config), settings_of(bad.spec.recipe, bad.config)));
  append(rest, differences(good.facts.packages, bad.facts.packages));
  alert.news.push_back(formatted("No commit of the source and no package can be bisected{}.",
                                 rest.empty() ? ", as none changed" : "; what changed is " + describe(rest)));
  return {};
}

/// A profile says nothing of memory, or of a benchmark that is gone.
const AlertedSeries* worst_with_time(const Alert& alert) {
  const auto found = std::ranges::find_if(
      alert.series, [](const AlertedSeries& one) { return one.value && one.unit != "B"; });
  return found == alert.series.end() ? nullptr : &*found;
}

/// Across the culprit if there is one, since that leaves out all else that changed overnight.
FollowUpRun profiling(const RunContext& context, const Alert& alert) {
  const AlertedSeries* worst = worst_with_time(alert);
  if (worst == nullptr) fail(Fault::kInput, "none of its benchmarks has a time");
  ExplainSpec subject{alert.first_run,
                      {alert.last_good_run, alert.config},
                      {alert.first_run, alert.config},
                      worst->job,
                      worst->cell,
                      worst->benchmark,
                      worst->variant,
                      worst->metric,
                      worst->ratio()};
  for (const RunId run : alert.follow_ups) {
    if (const auto blame = culprit_of(context.store, run, short_test_name(worst->benchmark)))
      aim_at_culprit(subject, run, *blame);
  }
  RunSpec spec = profiling_spec(context.store, context.host.layout, subject);
  spec.alert = alert.id;
  return {spec};
}

}  // namespace

std::vector<Inquiry> inquiries_for(Store& store, Alert& alert, const std::set<FollowUp>& wanted) {
  if (wanted.empty()) return {};
  if (store.runs.spec(alert.last_good_run).is_imported || store.runs.spec(alert.first_run).is_imported) {
    alert.news.emplace_back("It is not followed up, as an imported run cannot be built again.");
    return {};
  }
  std::vector<Inquiry> inquiries;
  if (wanted.contains(FollowUp::kConfirm)) inquiries.push_back(Inquiry::kConfirm);
  if (wanted.contains(FollowUp::kBisect)) append(inquiries, searches_for(store, alert));
  if (wanted.contains(FollowUp::kExplain) && worst_with_time(alert) != nullptr)
    inquiries.push_back(Inquiry::kExplain);
  return inquiries;
}

// Commits are searched with the last good packages, and packages at the new commit.
Async<FollowUpRun> plan_inquiry(const RunContext& context, Alert alert) {
  if (alert.inquiries.front() == Inquiry::kExplain) co_return profiling(context, alert);
  const PastBuild good(context.store, alert.last_good_run, alert.config);
  const PastBuild bad(context.store, alert.first_run, alert.config);
  FollowUpRun run{narrowed_spec(context, alert, good, bad.spec)};
  if (alert.inquiries.front() == Inquiry::kConfirm) co_return confirmation(run.spec, alert, good, bad);
  BisectSpec bisect = search_for(context, alert, good);
  if (alert.inquiries.front() == Inquiry::kCommits) {
    std::tie(bisect.start, bisect.end) = std::pair(good.commit(), bad.commit());
    if (have_packages_changed(good, bad)) pin_packages(bisect, good.lock());
    co_await read_commits(bisect, run.spec.recipe, context.secrets, context.user(), context.host.layout);
  } else {
    std::tie(bisect.start, bisect.end, bisect.base.commit) =
        std::tuple(formatted("run {}", good.run), formatted("run {}", bad.run), bad.commit());
    aim_at_packages(bisect, bad.config, good.lock(), bad.lock());
  }
  make_bisection(run.spec, std::move(bisect));
  co_return run;
}

}  // namespace sweepd
