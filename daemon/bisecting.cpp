#include "daemon/bisecting.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/analysing.hpp"
#include "daemon/reporting.hpp"
#include "daemon/workers.hpp"
#include "sweeps/bisect/bisect_file.hpp"

namespace sweepd {
namespace {

void store_conclusion(const RunContext& context, const BisectionReply& reply) {
  BisectionRow row = context.store.bisections.get(context.run.id);
  row = {row.probes, "", reply.result, reply.report};
  context.store.transact([&] {
    context.store.bisections.save(context.run.id, row);
    if (!reply.failure.empty()) context.store.runs.set_reason(context.run.id, reply.failure);
  });
}

void queue_probes(RunContext& context, const BisectionReply& reply) {
  Store& store = context.store;
  RunSpec& spec = context.spec;
  BisectionRow row = store.bisections.get(context.run.id);
  store.transact([&] {
    if (std::exchange(row.progress, reply.progress) != reply.progress) context.report(reply.progress);
    for (const Probe& probe : reply.next) {
      const Config config = config_for_point(*spec.bisect, probe.point);
      if (std::none_of(spec.configs.begin(), spec.configs.end(),
                       [&](const Config& known) { return known.name == config.name; })) {
        spec.configs.push_back(config);
        spec.baseline = spec.configs.front().name;
        store.runs.replace_spec(context.run.id, spec);
      }
      row.probes.push_back(probe);
      store.tasks.add(context.run.id, spec,
                      plan_launch(spec, config.name, static_cast<int>(row.probes.size())));
    }
    store.bisections.save(context.run.id, row);
  });
}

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

Async<bool> plan_next_probes(RunContext& context) {
  if (!context.store.bisections.get(context.run.id).result.empty() ||
      !context.store.runs.get(context.run.id).reason.empty())
    co_return false;
  const AnalysisRequest request{.run = context.run.id};
  const Json answer = co_await analyse(context.daemon, Operation::kBisect, request);
  const auto reply = answer.get<BisectionReply>();
  reply.next.empty() ? store_conclusion(context, reply) : queue_probes(context, reply);
  co_return !reply.next.empty();
}

Async<> finish_bisection(const RunContext& context) {
  const RunRow& run = context.run;
  if (context.store.bisections.get(run.id).result.empty()) {
    const AnalysisRequest request{.run = run.id, .is_last_look = true};
    const Json answer = co_await analyse(context.daemon, Operation::kBisect, request);
    store_conclusion(context, answer.get<BisectionReply>());
  }
  const BisectionRow row = context.store.bisections.get(run.id);
  const std::string report_data = co_await gather_last_report(context);
  const BisectionFiles files{context.spec.bisect->directory,
                             run.label,
                             formatted("run {}, {}.{}\n", run.id, context.spec.seed, run.epoch),
                             row.result,
                             row.report,
                             context.spec.ci.url,
                             report_data,
                             context.is_cancelled()};
  const WorkerCall writing{context.user(), Operation::kPublishBisection, files};
  try {
    co_await call_worker(context.daemon, writing);
  } catch (const Error& error) {
    context.warn(
        formatted("cannot write the result ({}); 'sweepctl status {} --json' has it", error.what(), run.id));
  }
}

RunSpec package_bisection(Store& store, RunId run, const std::string& base, const std::string& config,
                          const Json& comparison, Strings tests, std::optional<double> threshold) {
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
  const Json& rows = comparison.at("comparisons");
  const auto worst = std::find_if(rows.begin(), rows.end(), [&](const Json& row) {
    return row.at("config") == config && row.at("verdict") == "regressed" && row.at("ratio") > 0;
  });
  if (worst != rows.end() && bisect.tests.empty()) {
    const double ratio = worst->at("ratio");
    bisect.tests = {short_test_name(worst->at("benchmark"))};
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
