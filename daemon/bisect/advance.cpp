#include "daemon/bisect/advance.hpp"

#include <cmath>

#include "base/clock.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/bisect/bisection_result.hpp"
#include "daemon/bisect/bisection_text.hpp"
#include "db/allocation_store.hpp"
#include "db/database.hpp"
#include "db/environment_store.hpp"
#include "db/run_store.hpp"
#include "db/sample_reader.hpp"
#include "db/store.hpp"
#include "db/task_store.hpp"
#include "results/scores/torchbench_score.hpp"
#include "results/series/job_costs.hpp"
#include "results/series/scale.hpp"
#include "results/stats/comparison.hpp"
#include "results/stats/samples.hpp"
#include "sweeps/plan/bisect/commit_search.hpp"
#include "sweeps/plan/bisect/line_search.hpp"
#include "sweeps/plan/bisect/package_search.hpp"
#include "sweeps/plan/bisect/pair_trial.hpp"

namespace sweepd {
namespace {

constexpr std::size_t kMostSpoiltInARow = 4;

ProbeOutcome probe_outcome(const TaskRow& task, const RunSpec& spec) {
  const bool was_cut_off = task.reason.starts_with(overdue_reason(spec));
  if (task.state == TaskState::kEnvFailed) return ProbeOutcome::kUnbuildable;
  if (!has_concluded(task) || was_cut_off) return ProbeOutcome::kSpoilt;
  return task.state == TaskState::kTimedOut ? ProbeOutcome::kHung : ProbeOutcome::kRan;
}

/// Unique even where jobs, variants or metrics share a benchmark's name. Each gets only the parts that
/// differ.
void name_tests(std::vector<BisectedTest>& tests) {
  std::map<std::string, std::vector<BisectedTest*>> alike;
  for (BisectedTest& test : tests) alike[test.name].push_back(&test);
  for (const auto& [name, group] : alike) {
    for (const auto part : {&SeriesKey::benchmark, &SeriesKey::variant, &SeriesKey::metric, &SeriesKey::job,
                            &SeriesKey::cell}) {
      const std::string& first = group.front()->series.*part;
      if (std::ranges::all_of(group, [&](const BisectedTest* test) { return test->series.*part == first; }))
        continue;
      for (BisectedTest* test : group) {
        const std::string& own = test->series.*part;
        test->name =
            part == &SeriesKey::benchmark ? own : std::string(trim(formatted("{} {}", test->name, own)));
      }
    }
  }
}

class EvidenceReader {
 public:
  EvidenceReader(Store& store, RunId run, const RunSpec& spec)
      : store_(store), run_(run), spec_(spec), bisect_(spec.purpose.get<BisectSpec>()) {
    for (const Probe& probe : store.bisections.get(run).probes) evidence.observations.push_back({probe});
    read_outcomes();
    if (bisect_.is_of_build) {
      take_builds_as_test();
    } else {
      read_values();
    }
  }

  Evidence evidence;
  Conclusion conclusion;

 private:
  void read_outcomes() {
    std::set<std::string> built;
    std::set<int> launched;
    double launch_time = 0;
    const std::vector<TaskRow> tasks = store_.tasks.list(run_);
    const std::string node = store_.allocations.last_placed(run_).value_or(AllocationRow()).node;
    for (const TaskRow& task : tasks) {
      Observation& observation = evidence.observations.at(static_cast<std::size_t>(task.plan.round - 1));
      observation.outcome = std::max(observation.outcome, probe_outcome(task, spec_));
      // Nodes differ by as much as a step, so a search that had to move begins again.
      if (!node.empty() && task.attempt != 0 && task.node != node &&
          observation.outcome != ProbeOutcome::kUnbuildable)
        observation.outcome = ProbeOutcome::kSpoilt;
      if (task.state == TaskState::kEnvFailed) conclusion.unbuildable.insert(observation.probe.point);
      if (task.attempts > 0 || task.state == TaskState::kEnvFailed) built.insert(task.plan.config);
      if (task.attempts > 0) launched.insert(task.plan.round);
      // A value that was flagged leaves a warning.
      if (task.attempt != 0 && has_concluded(task) &&
          (task.state != TaskState::kSucceeded || !task.result.warnings.empty()))
        troubled_rounds_[{task.plan.job, task.cell.name}].push_back(task.plan.round);
      launch_time += task.result.wall_time.value_or(0);
    }
    conclusion.runs = launched.size();
    conclusion.builds = built.size();
    double build_time = 0;
    for (const EnvironmentRow& row : store_.environments.list(run_)) build_time += row.setup_time;
    if (launch_time > 0)
      evidence.build_cost = build_time / static_cast<double>(built.size()) /
                            (launch_time / static_cast<double>(launched.size()));
  }

  /// The search then finds a broken build as it finds a benchmark that has begun to fail.
  void take_builds_as_test() {
    conclusion.tests.push_back({"the build"});
    evidence.tests = 1;
    for (Observation& observation : evidence.observations) {
      if (observation.outcome == ProbeOutcome::kRan) observation.costs[0] = 0;
      if (observation.outcome == ProbeOutcome::kUnbuildable) observation.outcome = ProbeOutcome::kRan;
    }
  }

  void read_values() {
    // A tail is read only if it is asked for.
    Strings metrics;
    for (const FollowedSeries& series : bisect_.followed) {
      if (!is_listed(metrics, series.metric)) metrics.push_back(series.metric);
    }
    SampleReader reader = store_.read_samples({run_}, metrics);
    const auto configs = reader.load(run_);
    const std::vector<Series>& all = reader.series();
    PlacesWithResults results;
    for (const Series& series : all) results.note(series);
    for (std::size_t at = 0; at < all.size(); ++at) {
      const std::string name =
          bisect_.answers.empty() ? short_test_name(all[at].benchmark) : all[at].benchmark;
      const auto followed = std::ranges::find(bisect_.followed, all[at].key(), &FollowedSeries::key);
      // A launch that has lost its results has only its own cost, which is not what was being measured.
      const bool is_wanted =
          bisect_.followed.empty()
              ? is_wanted_test(bisect_.tests, name, all[at].benchmark) && !results.replace(all[at])
              : followed != bisect_.followed.end();
      if (!is_wanted) continue;
      BisectedTest& test = conclusion.tests.emplace_back(BisectedTest{name, all[at]});
      if (!bisect_.followed.empty())
        test.stretch = std::log1p(followed->threshold / 100) / std::log1p(bisect_.threshold / 100);
      if (test.series.better == Better::kUnknown) test.series.better = way_that_counts(configs, at);
      for (const auto& [config, samples] : configs) take_launches(test, samples.of(at));
      const std::vector<int>& troubled = troubled_rounds_[{test.series.job, test.series.cell}];
      const bool has_failed = std::any_of(troubled.begin(), troubled.end(), [&](int round) {
        return !evidence.observations.at(static_cast<std::size_t>(round - 1)).costs.contains(evidence.tests);
      });
      if (!has_failed && bisect_.tests.empty()) evidence.never_failed.insert(evidence.tests);
      ++evidence.tests;
    }
    name_tests(conclusion.tests);
  }

  /// Where nobody knows which way is worse, the change between the ends is the one to find.
  [[nodiscard]] Better way_that_counts(const std::map<std::string, ConfigSamples>& configs,
                                       std::size_t series) const {
    const auto level = [&](const std::string& point) {
      const auto found = configs.find(config_name_for(bisect_, point));
      return found == configs.end() || found->second.of(series).empty()
                 ? 0
                 : median_launch(found->second.of(series));
    };
    const std::size_t changes = bisect_.changes.size();
    const bool has_risen = bisect_.is_of_packages()
                               ? level(std::string(changes, '1')) > level(std::string(changes, '0'))
                               : level(bisect_.end) > level(bisect_.start);
    return has_risen == (bisect_.direction != Direction::kDecrease) ? Better::kLower : Better::kHigher;
  }

  void take_launches(BisectedTest& test, std::vector<Launch> launches) {
    std::erase_if(launches, [&](const Launch& launch) {
      return evidence.observations.at(static_cast<std::size_t>(launch.round - 1)).outcome ==
             ProbeOutcome::kSpoilt;
    });
    for (const Launch& launch : launches) {
      Observation& observation = evidence.observations.at(static_cast<std::size_t>(launch.round - 1));
      const Scale scale(test.series.metric, test.series.unit, bisect_.threshold / 100);
      const double size = scale.position(std::abs(launch.value)) / test.stretch;
      observation.costs[evidence.tests] =
          (test.series.better == Better::kLower) == (launch.value >= 0) ? size : -size;
      if (&launch == launches.data()) test.values[observation.probe.point] = median_launch(launches);
    }
  }

  Store& store_;
  RunId run_;
  const RunSpec& spec_;
  const BisectSpec& bisect_;
  std::map<std::pair<std::string, std::string>, std::vector<int>> troubled_rounds_;  ///< By job and cell.
};

std::string why_it_must_end(Seconds time_spent, const BisectSpec& bisect, const Evidence& evidence,
                            const Conclusion& conclusion) {
  const auto& seen = evidence.observations;
  if (conclusion.runs + conclusion.findings.next.size() > static_cast<std::size_t>(bisect.max_runs))
    return formatted("the budget of {} launches is spent; bisect the range that is left, or raise max_runs",
                     bisect.max_runs);
  if (bisect.max_time && time_spent > *bisect.max_time)
    return formatted("the budget of {} is spent; bisect the range that is left, or raise max_time",
                     format_duration(*bisect.max_time));
  const bool is_all_spoilt =
      seen.size() >= kMostSpoiltInARow &&
      std::all_of(seen.end() - kMostSpoiltInARow, seen.end(),
                  [](const Observation& one) { return one.outcome == ProbeOutcome::kSpoilt; });
  return is_all_spoilt ? "launch after launch was disturbed or lost" : "";
}

std::string describe_search(const BisectSpec& bisect, const Findings& findings) {
  if (findings.stage == Stage::kConfirming && bisect.is_of_packages())
    return "confirming that the ends differ";
  if (findings.stage == Stage::kConfirming)
    return formatted("confirming that the ends differ; left: {}",
                     count_of(bisect.history.size() - 1, "commit"));
  Strings ranges;
  for (const Culprit& culprit : findings.culprits) {
    const std::string range = bisect.is_of_packages()
                                  ? count_of(culprit.width, "change")
                                  : formatted("{} in {}..{}", count_of(culprit.width, "commit"),
                                              culprit.before.substr(0, 12), culprit.after.substr(0, 12));
    if (!culprit.is_verified && !is_listed(ranges, range)) ranges.push_back(range);
  }
  return ranges.empty() ? "looking for steps that cancel"
                        : formatted("{}; left: {}", name_of(findings.stage), join_some(ranges, 3));
}

}  // namespace

BisectionReply advance_bisection(const AdvanceBisection& request) {
  Store store(request.database, ReadOnly());
  const RunSpec spec = store.runs.spec(request.run);
  const BisectSpec& bisect = spec.purpose.get<BisectSpec>();
  EvidenceReader reader(store, request.run, spec);
  Conclusion& conclusion = reader.conclusion;
  // A hair less, so that a step of exactly the threshold counts however it rounds.
  const SearchRules rules{std::log1p(bisect.threshold / 100) - 1e-9, bisect.direction};
  conclusion.findings =
      bisect.is_of_packages()
          ? search_packages(bisect.changes.size(), reader.evidence, rules)
          : search_commits(bisect.history, bisect.start, bisect.end, reader.evidence, rules);
  const Findings& findings = conclusion.findings;
  conclusion.cut_short = request.is_last_look
                             ? "the run was stopped, or its timeout passed"
                             : why_it_must_end(request.time_spent, bisect, reader.evidence, conclusion);
  if (findings.stage != Stage::kDone && conclusion.cut_short.empty())
    return {findings.next, describe_search(bisect, findings)};
  BisectionReply reply{.result = bisection_json(request.run, spec, conclusion)};
  reply.report = bisection_report(parse_json(reply.result).get<BisectionResult>(), request.run);
  if (findings.is_end_unbuildable) reply.failure = findings.doubt;
  return reply;
}

}  // namespace sweepd
