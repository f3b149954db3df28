#include "daemon/alerts/inquiries.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/alerts/findings.hpp"
#include "daemon/bisect/between_configs.hpp"
#include "results/identity/stable_names.hpp"
#include "results/scores/torchbench_score.hpp"
#include "sweeps/read/bisect_file.hpp"

namespace sweepd {
namespace {

// The budget of each follow-up.
constexpr Seconds kLongestFollowUp{6 * 3600};
constexpr int kMostConfirmingRounds = 16;
constexpr int kMostSearchLaunches = 200;

constexpr double kLargestOverlooked = 0.03;

/// The alert's config, as one run had it.
struct PastBuild {
  PastBuild(Store& store, RunId id, const std::string& name)
      : run(id),
        spec(store.runs.spec(id)),
        config(spec.configs.size() == 1 ? spec.configs.front() : spec.config(name)),
        row(store.environments.latest(id, config.name)) {
    config.stands_for = config.name;
    if (row) facts = parse_json(row->facts).get<EnvironmentFacts>();
  }

  [[nodiscard]] Lock lock() const {
    if (!row) fail(Fault::kInput, "the packages of run {} did not resolve", run);
    return parse_json(row->lock).get<Lock>();
  }
  [[nodiscard]] std::string commit() const {
    return spec.recipe.has_source() ? recipe_for(spec.recipe, config).checkouts.front().commit : "";
  }

  RunId run;
  RunSpec spec;
  Config config;
  std::optional<EnvironmentRow> row;
  EnvironmentFacts facts;
};

/// Only the jobs and cells that the alert names.
RunSpec narrowed_spec(const RunContext& context, const Alert& alert, RunSpec spec) {
  for (JobSpec& job : spec.jobs) {
    std::erase_if(job.cells, [&](const Cell& cell) {
      return std::none_of(alert.series.begin(), alert.series.end(), [&](const AlertedSeries& one) {
        return one.job == job.name && one.cell == cell_name(cell);
      });
    });
  }
  std::erase_if(spec.jobs, [](const JobSpec& job) { return job.cells.empty(); });
  spec.alert = alert.id;
  spec.timeout = std::min(spec.timeout, kLongestFollowUp);
  spec.seed = random_number() >> 12;
  spec.ci = {};
  std::tie(spec.publish, spec.keep_going, spec.fail_on_regression) = std::tuple(Publish::kNone, true, false);
  spec.score.reset();
  spec.own_home = context.host.layout.user(context.user().uid);
  spec.is_on_state_disk = true;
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
    spec.configs.emplace_back(build->config).name = name;
    spec.own_recipes[name] = build->spec.recipe;
    if (build->row) run.locks.push_back({0, name, build->row->key, build->row->lock, build->row->facts});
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

}  // namespace

std::vector<Inquiry> inquiries_for(Store& store, Alert& alert, const std::set<FollowUp>& wanted) {
  if (wanted.empty()) return {};
  if (store.runs.spec(alert.last_good_run).is_imported || store.runs.spec(alert.first_run).is_imported) {
    alert.news.emplace_back("It is not followed up, as an imported run cannot be built again.");
    return {};
  }
  const PastBuild good(store, alert.last_good_run, alert.config);
  const PastBuild bad(store, alert.first_run, alert.config);
  std::vector<Inquiry> inquiries;
  if (wanted.contains(FollowUp::kConfirm)) inquiries.push_back(Inquiry::kConfirm);
  if (!wanted.contains(FollowUp::kBisect)) return inquiries;
  const bool has_commits = !good.commit().empty() && !bad.commit().empty() && good.commit() != bad.commit();
  if (has_commits) inquiries.push_back(Inquiry::kCommits);
  if (have_packages_changed(good, bad)) inquiries.push_back(Inquiry::kPackages);
  if (!has_commits && !have_packages_changed(good, bad)) {
    std::vector<Difference> rest = differences(good.facts.companions, bad.facts.companions);
    append(rest,
           differences(settings_of(good.spec.recipe, good.config), settings_of(bad.spec.recipe, bad.config)));
    append(rest, differences(good.facts.packages, bad.facts.packages));
    alert.news.push_back(
        formatted("No commit of the source and no package can be bisected{}.",
                  rest.empty() ? ", as none changed" : "; what changed is " + describe(rest)));
  }
  return inquiries;
}

// Commits are searched with the last good packages, and packages at the new commit.
Async<FollowUpRun> plan_inquiry(const RunContext& context, Alert alert) {
  const PastBuild good(context.store, alert.last_good_run, alert.config);
  const PastBuild bad(context.store, alert.first_run, alert.config);
  FollowUpRun run{narrowed_spec(context, alert, bad.spec)};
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
