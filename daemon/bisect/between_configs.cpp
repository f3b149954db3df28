#include "daemon/bisect/between_configs.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/bisect/messages.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/queue/past_build.hpp"
#include "results/scores/torchbench_score.hpp"

namespace sweepd {
namespace {

/// By name, with the version and the line that asks for exactly that.
std::map<std::string, PackageChange> locked_packages(const Lock& lock) {
  if (lock.project.has_lock_file())
    fail(Fault::kInput,
         "the packages of a {}.lock cannot be mixed; if the configs have different commits, try --commits",
         name_of(lock.project.tool));
  std::map<std::string, PackageChange> packages;
  for (const CondaPackage& package : lock.conda)
    packages["conda " + package.name] = {
        .name = package.name,
        .before_version = package.version,
        .before = formatted("{}={}={}", package.name, package.version, package.build),
        .is_conda = true};
  for (const LockedPackage& package : lock.packages)
    packages[package.name] = {
        .name = package.name, .before_version = package.version, .before = package.requirement};
  return packages;
}

/// The base keeps the configs' options, such as an index, and pins what the two have alike.
void split_packages(BisectSpec& bisect, const Config& candidate, std::map<std::string, PackageChange> before,
                    const std::map<std::string, PackageChange>& after) {
  Config& base = bisect.base;
  append(base.requirements, candidate.requirements);
  append(base.channels, candidate.channels);
  std::erase_if(base.requirements, [](const RequirementLine& line) {
    return !line.text.starts_with('-') ||
           contains_any(line.text.substr(0, 4), {"-e", "-r", "-c", "--ed", "--re", "--co"});
  });
  base.constraints.clear();
  base.conda_packages.clear();
  for (const auto& [key, package] : after) {
    PackageChange& change =
        before.try_emplace(key, PackageChange{.name = package.name, .is_conda = package.is_conda})
            .first->second;
    change.after_version = package.before_version;
    change.after = package.before;
  }
  for (const auto& [key, change] : before) {
    if (change.before != change.after) {
      bisect.changes.push_back(change);
    } else {
      if (change.is_conda) {
        base.conda_packages.push_back(change.before);
      } else {
        base.requirements.push_back({change.before, base.name});
      }
    }
  }
}

/// pip would install again, for each commit, the dependencies that only a project's build names. Those that
/// both ends have alike come from the package store instead.
void share_dependencies(Config& base, const Lock& start, const Lock& end) {
  if (start.project.tool != ProjectTool::kPip || end.project.tool != ProjectTool::kPip) return;
  if (base.backend != Backend::kVenv) return;
  for (const auto& [name, line] : start.additions) {
    if (!line.starts_with('#') && line == value_or(end.additions, name))
      base.requirements.push_back({line, base.name});
  }
}

/// The rows that changed, the worst first. With `tests`, only theirs.
std::vector<ComparisonRow> changed_rows(const ComparisonView& comparison, const std::string& config,
                                        const Strings& tests) {
  std::vector<ComparisonRow> rows = comparison.comparisons;
  std::erase_if(rows, [&](const ComparisonRow& row) {
    const bool has_moved =
        (row.verdict == Verdict::kRegressed || row.verdict == Verdict::kImproved) && row.ratio > 0;
    return row.config != config || !(has_moved || row.verdict == Verdict::kMissing) ||
           !is_wanted_test(tests, short_test_name(row.benchmark), row.benchmark);
  });
  return rows;
}

/// In percent.
double half_of_change(const ComparisonRow& row) {
  if (row.verdict == Verdict::kMissing) return kThresholdForFailures;
  const double ratio = row.ratio.value_or(1);
  return std::max(1.0, std::floor(50 * (std::max(ratio, 1 / ratio) - 1)));
}

Direction direction_of(const std::vector<ComparisonRow>& rows) {
  const auto improved =
      static_cast<std::size_t>(std::ranges::count(rows, Verdict::kImproved, &ComparisonRow::verdict));
  if (rows.empty() || (improved > 0 && improved < rows.size())) return Direction::kBoth;
  return improved == 0 ? Direction::kIncrease : Direction::kDecrease;
}

}  // namespace

BisectSpec search_between(const RunSpec& spec, const std::string& base, const std::string& config,
                          const ComparisonView& comparison, Strings tests, std::optional<double> threshold) {
  constexpr double kPercentByDefault = 5;
  std::ignore = spec.config(config);
  const std::vector<ComparisonRow> changed = changed_rows(comparison, config, tests);
  BisectSpec bisect{.directory = spec.home() / "bisections",
                    .start = base,
                    .end = config,
                    .threshold = threshold.value_or(kPercentByDefault),
                    .direction = direction_of(changed),
                    .tests = std::move(tests),
                    .base = spec.config(base)};
  if (!bisect.tests.empty() || changed.empty()) return bisect;
  bisect.threshold = HUGE_VAL;
  for (const ComparisonRow& row : changed) {
    bisect.followed.push_back({row.key(), threshold.value_or(half_of_change(row))});
    bisect.threshold = std::min(bisect.threshold, bisect.followed.back().threshold);
    if (std::string name = short_test_name(row.benchmark); !is_listed(bisect.tests, name))
      bisect.tests.push_back(std::move(name));
  }
  return bisect;
}

void aim_at_answers(BisectSpec& bisect, const std::vector<JudgedAnswer>& answers) {
  constexpr std::size_t kMostFollowed = 20;
  // In percent, for the figure that is 1 for an answer like the start's, and 2 for any other.
  constexpr double kHalfOfStep = 40;
  bisect.tests.clear();
  bisect.followed.clear();
  bisect.direction = Direction::kIncrease;
  bisect.threshold = kHalfOfStep;
  for (const JudgedAnswer& answer : answers) {
    if (!answer.seems_different() || bisect.answers.size() == kMostFollowed) continue;
    const bool is_score = answer.score && answer.score->loss() > 0 && answer.score->baseline_value != 0 &&
                          !answer.lacks_questions;
    FollowedSeries series{series_of_answer(answer), kHalfOfStep};
    if (is_score) {
      series.metric = kAnswerScoreMetric;
      series.threshold = 50 * answer.score->loss() / std::abs(answer.score->baseline_value);
    }
    bisect.answers.push_back({answer.key(), answer.allowance, is_score});
    bisect.followed.push_back(series);
    bisect.threshold = std::min(bisect.threshold, series.threshold);
  }
  if (bisect.answers.empty())
    fail(Fault::kInput,
         "no answer was found different, so --answers has nothing to follow; 'sweepctl compare' shows them");
}

/// A login stays in the name.
static void pin_image(BisectSpec& bisect, const Lock& lock) {
  const auto image = registry_image(bisect.base.image);
  if (image && image->digest.empty()) bisect.base.image += "@" + lock.image_digest;
}

void pin_packages(BisectSpec& bisect, const Lock& lock) {
  pin_image(bisect, lock);
  split_packages(bisect, {}, locked_packages(lock), locked_packages(lock));
}

EnvRequest tools_for_git(const Recipe& recipe, const RunSecrets& secrets, const Path& cache) {
  EnvRequest tools{.recipe = recipe,
                   .cache = cache,
                   .variables = secrets.base,
                   .installer_settings = secrets.installer_settings,
                   .tool_path = secrets.tool_path,
                   .passwords = secrets.passwords};
  overlay(tools.variables, secrets.passed);
  return tools;
}

Async<Strings> read_commits(BisectSpec& bisect, const Recipe& recipe, const RunSecrets& secrets,
                            const Identity& user, const StateLayout& layout) {
  const ReadCommitRange reading{tools_for_git(recipe, secrets, layout.cache(user.uid)), bisect.start,
                                bisect.end};
  const CommitRange range = co_await call_worker(user, reading);
  if (range.start == bisect.end)
    fail(Fault::kInput, "the second config's commit is the older one; name the two the other way round");
  Strings warnings;
  if (range.start != bisect.start)
    warnings.push_back(formatted("{} is not an ancestor of {}, so the search starts at their merge base, {}",
                                 bisect.start.substr(0, 12), bisect.end.substr(0, 12),
                                 range.start.substr(0, 12)));
  bisect.start = range.start;
  bisect.history = range.history;
  co_return warnings;
}

void aim_at_packages(BisectSpec& bisect, const Config& candidate, const Lock& before, const Lock& after) {
  if (bisect.base.backend != candidate.backend)
    fail(Fault::kInput, "{} and {} have different back ends, so their packages cannot be mixed", bisect.start,
         bisect.end);
  if (before.image_digest != after.image_digest)
    fail(Fault::kInput, "{} and {} have different images, whose packages cannot be mixed", bisect.start,
         bisect.end);
  pin_image(bisect, before);
  split_packages(bisect, candidate, locked_packages(before), locked_packages(after));
  if (bisect.changes.empty())
    fail(Fault::kInput, "{} and {} have the same packages", bisect.start, bisect.end);
  if (bisect.changes.size() > kMaxPackageChanges)
    fail(Fault::kInput, "{} packages differ, past the limit of {}", bisect.changes.size(),
         kMaxPackageChanges);
}

Strings aim_at_commits(BisectSpec& bisect, Store& store, RunId run, const ComparisonView& comparison) {
  const std::string base = bisect.start;
  const std::string config = bisect.end;
  const PastBuild first(store, run, base);
  const Lock end = PastBuild(store, run, config).lock();
  const Lock start = first.lock();
  bisect.start = value_or(start.commits, "");
  bisect.end = value_or(end.commits, "");
  // A build command may install from another index.
  if (!has_build_commands(first.spec.recipe)) share_dependencies(bisect.base, start, end);
  if (bisect.start == bisect.end)
    fail(Fault::kInput,
         "{} and {} do not have different commits of a 'source'; for their packages, try --packages", base,
         config);
  const auto is_its = [&](const ConfigDifferences& one) { return one.config == config; };
  const ConfigDifferences& others =
      *std::find_if(comparison.differences.configs.begin(), comparison.differences.configs.end(), is_its);
  std::vector<Difference> apart = others.settings;
  // A project's packages come with its commits.
  if (!bisect.base.project) append(apart, others.packages);
  bisect.builds[bisect.start] = {run, base};
  if (apart.empty()) {
    bisect.builds[bisect.end] = {run, config};
    return {};
  }
  return {
      formatted("the configs also differ in {}; every commit is measured as {} is", describe(apart), base)};
}

}  // namespace sweepd
