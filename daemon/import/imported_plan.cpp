#include "daemon/import/imported_plan.hpp"

#include "base/text.hpp"
#include "sweeps/read/fields.hpp"

namespace sweepd {
namespace {

std::string usable_name(const std::string& name, const std::string& origin) {
  if (const std::string problem = name_problem(name); !problem.empty())
    reject({origin}, "'{}' cannot name a config or a job, as {}; give --config and --job", one_line(name, 60),
           problem);
  return name;
}

JobSpec& job_named(std::vector<JobSpec>& jobs, const std::string& name, const JobSpec& model,
                   const PublishedLayout& layout) {
  const auto found = std::ranges::find(jobs, name, &JobSpec::name);
  if (found != jobs.end()) return *found;
  JobSpec& job = jobs.emplace_back(JobSpec{.name = name});
  if (layout.rules.contains(name)) job.rules = layout.rules.at(name);
  if (layout.results.contains(name)) job.results = layout.results.at(name);
  append(job.rules.metrics, model.rules.metrics);
  return job;
}

std::size_t index_of_cell(JobSpec& job, const Cell& cell, std::map<std::string, std::size_t>& known) {
  const auto [entry, is_new] = known.emplace(cell_name(cell), job.cells.size());
  if (is_new) job.cells.push_back(cell);
  return entry->second;
}

}  // namespace

std::vector<PlannedTask> plan_import(RunSpec& spec, const GatheredFiles& gathered,
                                     const ImportedNames& given) {
  if (gathered.launches.empty()) return {};
  if (gathered.ambiguous && !given.config)
    reject({*gathered.ambiguous},
           "was published flat, and does not say which config each file is of; import each config's files "
           "with --config");
  const JobSpec model = spec.jobs.front();
  const PublishedLaunch on_its_own{.config = spec.baseline, .job = model.name};
  spec.jobs.clear();
  spec.configs.clear();
  std::vector<PlannedTask> tasks;
  std::map<std::string, std::map<std::string, std::size_t>> cells;
  std::map<std::tuple<std::string, std::string, std::size_t>, std::set<int>> rounds;
  for (const GatheredLaunch& gathered_launch : gathered.launches) {
    const PublishedLaunch& launch = gathered_launch.published ? *gathered_launch.published : on_its_own;
    const std::string config = usable_name(given.config.value_or(launch.config), gathered_launch.origin);
    if (std::ranges::count(spec.configs, config, &Config::name) == 0)
      spec.configs.push_back({.name = config, .backend = Backend::kNone});
    JobSpec& job = job_named(spec.jobs, usable_name(given.job.value_or(launch.job), gathered_launch.origin),
                             model, gathered.layout);
    const std::size_t cell = index_of_cell(job, launch.cell, cells[job.name]);
    // A second folder's rounds follow the first's.
    std::set<int>& taken = rounds[{config, job.name, cell}];
    const int round = taken.contains(launch.round) || launch.round < 1
                          ? (taken.empty() ? 0 : *taken.rbegin()) + 1
                          : launch.round;
    taken.insert(round);
    tasks.push_back({config, job.name, cell, round});
  }
  spec.baseline = spec.configs.front().name;
  for (const std::string& name : {std::string("base"), gathered.layout.baseline}) {
    if (std::ranges::count(spec.configs, name, &Config::name) > 0) spec.baseline = name;
  }
  return tasks;
}

}  // namespace sweepd
