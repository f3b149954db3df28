#include "daemon/outputs/publishing.hpp"

#include "base/format.hpp"
#include "base/json.hpp"
#include "sweeps/plan/plan.hpp"

namespace sweepd {
namespace {

PublishedLaunch published_launch(const JobSpec& job, const PlannedTask& task) {
  PublishedLaunch launch{"", task.config, job.name, job.cells.at(task.cell), task.round};
  if (task.load && job.capacity)
    launch.cell.values.push_back({job.capacity->key, load_text(*task.load), dump_json(*task.load)});
  return launch;
}

}  // namespace

PublishRequest publish_request(const Host& host, Store& store, const RunRow& run, const RunSpec& spec) {
  const uid_t uid = run.submitter.identity.uid;
  const StateLayout& layout = host.layout;
  PublishRequest request{spec.recipe, spec.publish, run.label,
                         formatted("run {} of {}, {}.{}\n", run.id, host.name, spec.seed, run.epoch)};
  request.scratch = layout.scratch(uid, run.id);
  request.outputs = layout.outputs(uid, run.id);
  request.home = spec.home();
  request.reserve = host.settings().min_free_disk;
  request.layout.baseline = spec.baseline;
  for (const JobSpec& job : spec.jobs) {
    request.layout.rules[job.name] = job.rules;
    request.layout.results[job.name] = job.results;
  }
  const bool has_probes =
      std::ranges::any_of(spec.jobs, [](const JobSpec& job) { return job.capacity.has_value(); });
  for (const TaskRow& task : has_probes ? store.tasks.list(run.id) : store.tasks.with_output(run.id)) {
    for (const TaskRow& launch : store.tasks.launches_of(task)) {
      if (!launch.result.has_output) continue;
      const JobSpec& job = spec.job(task.plan.job);
      request.tasks.push_back(
          {layout.output(uid, run.id, launch.attempt), task_path(spec, launch.plan), job.results});
      request.layout.launches.push_back(published_launch(job, launch.plan));
    }
  }
  for (const Config& config : spec.configs) {
    const auto row =
        config.backend == Backend::kNone ? std::nullopt : store.environments.latest(run.id, config.name);
    if (row) request.locks.emplace_back(config, parse_json(row->lock).get<Lock>());
  }
  return request;
}

std::string describe_unpublished(const StateLayout& layout, const RunRow& run, const std::exception& error) {
  return formatted("cannot publish the results ({}); the outputs are in {}", error.what(),
                   layout.outputs(run.submitter.identity.uid, run.id).string());
}

}  // namespace sweepd
