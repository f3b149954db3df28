#include "daemon/queue/past_build.hpp"

#include "base/hash.hpp"
#include "base/json.hpp"

namespace sweepd {

PastBuild::PastBuild(Store& store, RunId id, const std::string& name)
    : run(id),
      spec(store.runs.spec(id)),
      config(spec.configs.size() == 1 ? spec.configs.front() : spec.config(name)),
      row(store.environments.latest(id, config.name)) {
  if (config.stands_for.empty()) config.stands_for = config.name;
  if (row) facts = parse_json(row->facts).get<EnvironmentFacts>();
}

Lock PastBuild::lock() const {
  if (!row)
    fail(Fault::kInput, "run {} has no lock for the config {}: it has no packages, or did not resolve", run,
         config.name);
  return parse_json(row->lock).get<Lock>();
}

std::string PastBuild::commit() const {
  return spec.recipe.has_source() ? recipe_for(spec.recipe, config).checkouts.front().commit : "";
}

void PastBuild::add_to(RunSpec& other, const std::string& name) const {
  other.configs.emplace_back(config).name = name;
  other.own_recipes[name] = spec.recipe_of(config.name);
}

std::vector<EnvironmentRow> PastBuild::locks_as(const std::string& name) const {
  if (!row) return {};
  return {{0, name, row->key, row->lock, row->facts}};
}

std::vector<JobSpec> jobs_preparing_for(Store& store, const PastBuild& build, const std::string& job) {
  std::set<std::string> measuring;
  for (const TaskRow& task : store.tasks.with_output(build.run)) measuring.insert(task.plan.job);
  std::vector<JobSpec> jobs;
  for (const JobSpec& earlier : build.spec.jobs) {
    if (earlier.name == job) break;
    if (!measuring.contains(earlier.name)) jobs.push_back(earlier);
  }
  // If that job left none either, then their wall times are what the sweep measures.
  return measuring.contains(job) ? jobs : std::vector<JobSpec>();
}

}  // namespace sweepd
