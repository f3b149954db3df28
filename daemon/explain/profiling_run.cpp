#include "daemon/explain/profiling_run.hpp"

#include <algorithm>

#include "base/shell.hpp"
#include "base/text.hpp"
#include "daemon/queue/past_build.hpp"
#include "embedded/record.bash.hpp"
#include "results/series/job_costs.hpp"
#include "results/series/units.hpp"
#include "sweeps/spec/derived_runs.hpp"

namespace sweepd {
namespace {

constexpr int kProfiledRounds = 4;
constexpr double kSlowestProfiler = 3;

void put_under_profiler(JobSpec& job, const std::string& cell, bool uses_gpu, const Path& tools) {
  if (job.capacity)
    fail(Fault::kInput,
         "job '{}' runs each side at loads of its own, so their profiles cannot be compared; explain a job "
         "that has one load in its matrix",
         job.name);
  if (job.service && job.profile != Profiler::kFiles) {
    fail(Fault::kInput,
         "the work of job '{}' is done by its service, which a profiler around the job cannot see; set "
         "'profile: files', and have the job fetch the service's profile into $SWEEP_OUTPUT",
         job.name);
  }
  std::erase_if(job.cells, [&](const Cell& one) { return cell_name(one) != cell; });
  job.run = formatted("sweepd_job={} sweepd_profiler={} sweepd_uses_gpu={} sweepd_tools={}\n{}",
                      shell_quote(job.run), name_of(job.profile), uses_gpu, shell_quote(tools.string()),
                      kRecordBash);
  job.retries = std::max(job.retries, 2);  // On a busy host, py-spy can miss a process as it starts.
  if (job.timeout) *job.timeout *= kSlowestProfiler;
}

std::vector<JobSpec> jobs_to_run(Store& store, const PastBuild& build, const ExplainSpec& subject,
                                 const Path& tools) {
  const auto had_gpu = [&](const TaskRow& task) {
    return task.plan.job == subject.series.job && !task.gpus.empty();
  };
  const bool uses_gpu = !build.spec.machine.gpus.empty() ||
                        (build.spec.slurm && build.spec.slurm->gpus > 0) ||
                        std::ranges::any_of(store.tasks.list(build.run), had_gpu);
  std::vector<JobSpec> jobs = jobs_preparing_for(store, build, subject.series.job);
  put_under_profiler(jobs.emplace_back(build.spec.job(subject.series.job)), subject.series.cell, uses_gpu,
                     tools);
  return jobs;
}

}  // namespace

std::optional<Blame> culprit_of(Store& store, RunId run, const std::string& test) {
  const std::string stored = store.bisections.get(run).result;
  if (stored.empty()) return std::nullopt;
  for (Blame& blame : parse_json(stored).get<BisectionResult>().result) {
    std::erase_if(blame.changes, [&](const BlamedChange& change) {
      return !change.is_of_time() || !(contains(change.test, test) || contains(change.benchmark, test));
    });
    if (blame.configs.size() == 2 && !blame.changes.empty()) return blame;
  }
  return std::nullopt;
}

void note_times(ExplainSpec& subject, const std::string& unit, double before, double after) {
  const Unit parsed = parse_unit(unit);
  const bool is_rate = parsed.dimension.ends_with("/s");
  if (is_cost_of_job(subject.series) || (parsed.dimension != "s" && !is_rate) || before <= 0 || after <= 0)
    return;
  const auto seconds = [&](double value) {
    const double amount = parsed.is_inverse ? parsed.size / value : parsed.size * value;
    return is_rate ? 1 / amount : amount;
  };
  subject.seconds_before = seconds(before);
  subject.seconds_after = seconds(after);
}

void aim_at_culprit(ExplainSpec& subject, RunId bisection, const Blame& blame) {
  subject.before = {bisection, blame.configs.front()};
  subject.after = {bisection, blame.configs.back()};
}

RunSpec profiling_spec(Store& store, const StateLayout& layout, ExplainSpec subject) {
  const PastBuild before(store, subject.before.run, subject.before.config);
  const PastBuild after(store, subject.after.run, subject.after.config);
  if (!before.can_run_again() || !after.can_run_again()) {
    fail(Fault::kInput,
         "an imported run cannot be launched again; give your own profiles to 'sweepctl explain --before "
         "FILE --after FILE'");
  }
  if (before.spec.job(subject.series.job).run != after.spec.job(subject.series.job).run) {
    subject.notes.push_back(
        formatted("the job itself was changed since run {}, and both sides ran the new one", before.run));
  }
  Workload workload = after.spec;
  const Path home = layout.user(store.runs.get(after.run).submitter.identity.uid);
  workload.jobs = jobs_to_run(store, after, subject, home / "tools");
  const Experiment experiment{.baseline = kBeforeConfig,
                              .repeat = kProfiledRounds,
                              .caches = after.spec.caches,
                              .min_effect = after.spec.min_effect,
                              .keep_going = false};
  const Purpose purpose{std::move(subject)};
  RunSpec spec = follow_up_of(after.spec, workload, experiment, purpose, home);
  before.add_to(spec, kBeforeConfig);
  after.add_to(spec, kAfterConfig);
  for (Config& config : spec.configs) overlay(config.vars, after.spec.purpose.job_variables());
  return spec;
}

}  // namespace sweepd
