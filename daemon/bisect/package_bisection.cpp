#include "daemon/bisect/package_bisection.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "envmgr/environment.hpp"
#include "results/scores/torchbench_score.hpp"
#include "sweeps/read/bisect_file.hpp"

namespace sweepd {
namespace {

/// By name, with the version and the line that asks for exactly that.
std::map<std::string, PackageChange> locked_packages(Store& store, RunId run, const std::string& config) {
  const auto row = store.environments.latest(run, config);
  if (!row)
    fail(Fault::kInput, "run {} has no lock for the config {}: it has no packages, or did not resolve", run,
         config);
  const auto lock = parse_json(row->lock).get<Lock>();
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
    std::tie(change.after_version, change.after) = std::pair(package.before_version, package.before);
  }
  for (const auto& [key, change] : before) {
    if (change.before != change.after) {
      bisect.changes.push_back(change);
    } else {
      change.is_conda ? base.conda_packages.push_back(change.before)
                      : base.requirements.push_back({change.before, base.name});
    }
  }
}

}  // namespace

RunSpec package_bisection(Store& store, RunId run, const std::string& base, const std::string& config,
                          const ComparisonView& comparison, Strings tests, std::optional<double> threshold) {
  constexpr double kPercentByDefault = 5;
  RunSpec spec = store.runs.spec(run);
  if (spec.config(base).backend != spec.config(config).backend)
    fail(Fault::kInput, "{} and {} have different back ends, so their packages cannot be mixed", base,
         config);
  BisectSpec bisect{.directory = spec.recipe.sweep_dir / "bisections",
                    .start = base,
                    .end = config,
                    .threshold = kPercentByDefault,
                    .direction = Direction::kIncrease,
                    .tests = std::move(tests),
                    .base = spec.config(base)};
  const std::vector<ComparisonRow>& rows = comparison.comparisons;
  const auto worst = std::find_if(rows.begin(), rows.end(), [&](const ComparisonRow& row) {
    return row.config == config && row.verdict == Verdict::kRegressed && row.ratio > 0;
  });
  if (worst != rows.end() && bisect.tests.empty()) {
    const double ratio = worst->ratio.value_or(1);
    bisect.tests = {short_test_name(worst->benchmark)};
    bisect.threshold = std::max(1.0, std::floor(50 * (std::max(ratio, 1 / ratio) - 1)));
  }
  bisect.threshold = threshold.value_or(bisect.threshold);
  split_packages(bisect, spec.config(config), locked_packages(store, run, base),
                 locked_packages(store, run, config));
  if (bisect.changes.empty()) fail(Fault::kInput, "{} and {} have the same packages", base, config);
  if (bisect.changes.size() > kMaxPackageChanges)
    fail(Fault::kInput, "{} packages differ, past the limit of {}", bisect.changes.size(),
         kMaxPackageChanges);
  spec.sweep += "-packages";
  make_bisection(spec, std::move(bisect));
  return spec;
}

}  // namespace sweepd
