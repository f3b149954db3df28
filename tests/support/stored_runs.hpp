#pragma once

#include "db/store.hpp"
#include "tests/support/launches.hpp"

namespace sweepd {

/// A real database, into which a test puts runs that have ended.
class StoredRuns : public testing::Test {
 protected:
  /// The measurements of one launch.
  using Launcher = std::function<std::vector<Measurement>(const PlannedTask& task)>;

  /// A sweep of one config, on that branch of a CI job.
  static RunSpec nightly(const std::string& branch = "main") {
    RunSpec spec = spec_of({"default"});
    spec.origin.ci.branch = branch;
    return spec;
  }
  static RunSpec pull_request() {
    RunSpec spec = nightly("fix");
    spec.origin.ci.pull_request = 7;
    return spec;
  }
  static RunSpec adjusted() {
    RunSpec spec = nightly();
    spec.origin.is_adjusted = true;
    return spec;
  }

  void launch(RunId run, const RunSpec& spec, const std::vector<PlannedTask>& tasks,
              const Launcher& launcher) {
    store.transact([&] {
      store.tasks.add(run, spec, tasks);
      while (const std::optional<TaskRow> task = store.tasks.next(run)) {
        const StepId step = store.steps.add({.run = run});
        store.tasks.begin_attempt(step, task->id, std::nullopt);
        store.measurements.add(step, launcher(task->plan));
        store.measurements.add_left_out(step, std::exchange(left_out_, {}));
        store.settings.note_launch(run, spec.job(task->plan.job), task->cell.name, step);
        store.tasks.finish_attempt(step, task->id, {.state = TaskState::kSucceeded}, false);
        store.steps.close(step);
      }
    });
  }

  RunId add_measured(const RunSpec& spec, const Launcher& launcher, RunState state = RunState::kSucceeded) {
    RunId run = 0;
    store.transact([&] {
      run = store.runs.add({.request_id = random_token()}, spec);
      launch(run, spec, plan_next_batch(spec, {}), launcher);
      store.runs.finish(run, state, "");
    });
    return run;
  }

  /// Each launch writes those files, which are read as a job's are.
  RunId add_written(const RunSpec& spec, const std::function<Files(const PlannedTask& task)>& writer) {
    return add_measured(spec, [&](const PlannedTask& task) {
      const ReadLaunch reading = read_files(writer(task), spec.job(task.job).rules);
      left_out_ = reading.left_out.entries();
      return reading.measurements;
    });
  }

  /// Its one benchmark, "x", takes about that many seconds.
  RunId add_run(const RunSpec& spec, double seconds = 1, RunState state = RunState::kSucceeded) {
    const auto launcher = [seconds](const PlannedTask& task) {
      return std::vector<Measurement>{timed("x", seconds, task)};
    };
    return add_measured(spec, launcher, state);
  }

  void add_runs(const RunSpec& spec, const std::vector<double>& seconds) {
    for (const double one : seconds) add_run(spec, one);
  }

  /// No two rounds give quite the same.
  static Measurement timed(const std::string& benchmark, double seconds, const PlannedTask& task) {
    return {.benchmark = benchmark, .value = seconds * (1 + 1e-4 * (task.round - 1))};
  }

  TempFolder folder;
  Path database = folder / "db";
  Store store{database};

 private:
  std::vector<LeftOut> left_out_;  ///< Of the launch that is being stored.
};

}  // namespace sweepd
