
#include "base/json.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/api/messages.hpp"
#include "daemon/api/views.hpp"
#include "daemon/cli/command_line.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/protocol/wire.hpp"
#include "daemon/run_cli/ci_report.hpp"
#include "daemon/run_cli/feature.hpp"
#include "daemon/run_cli/follow.hpp"
#include "daemon/run_cli/presenter.hpp"
#include "daemon/run_cli/run_table.hpp"
#include "daemon/run_cli/submitting.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {
namespace {

std::string describe_wishes(const PlanView::ConfigView& config) {
  Strings wishes;
  if (config.ref) wishes.push_back("ref " + *config.ref);
  if (config.python) wishes.push_back("python " + *config.python);
  for (const auto& [name, value] : config.settings) wishes.push_back(formatted("{}={}", name, value));
  append(wishes, config.requirements);
  return one_line(join_some(wishes, 4), 100);
}

/// Empty for a job whose launches are known beforehand.
std::string describe_search(const PlanView::JobView& job) {
  Strings aims;
  if (job.best)
    aims.push_back(formatted("races its {} by {}", count_of(job.cells, "cell"), job.best->metric));
  if (job.capacity)
    aims.push_back(formatted("searches for the highest {} from {} to {} that meets its targets",
                             job.capacity->key, load_text(job.capacity->from), load_text(job.capacity->to)));
  if (aims.empty()) return "";
  return one_line(formatted("Job {} {}. Expect about {} launches, and at most {}.", job.name,
                            join(aims, ", and "), job.expected_launches, job.most_launches),
                  1000) +
         "\n";
}

std::string describe_plan(const PlanView& plan) {
  Table configs({"CONFIG", "BACK END", "ASKS FOR"});
  for (const PlanView::ConfigView& config : plan.configs)
    configs.add({config.name + (plan.baseline == config.name ? " (baseline)" : ""),
                 std::string(name_of(config.backend)), describe_wishes(config)});
  Table jobs({"JOB", "CELLS", "TIMEOUT", "RUNS"});
  for (const PlanView::JobView& job : plan.jobs)
    jobs.add({job.name, std::to_string(job.cells), job.timeout ? format_duration(*job.timeout) : "",
              one_line(job.run, 100)});
  std::string notes;
  for (const PlanView::JobView& job : plan.jobs) {
    notes += describe_search(job);
    if (!job.shared_over.empty())
      notes += one_line(formatted(
                   "In job {}, one service serves every value of {}; it sees only the keys in 'restart_on'.",
                   job.name, join(job.shared_over, ", "))) +
               "\n";
  }
  std::string rounds =
      plan.repeat == 1 ? "" : formatted(" in {} {} rounds", plan.repeat, name_of(plan.order));
  if (plan.repeat_max != plan.repeat)
    rounds += formatted(", then up to round {} until the verdicts are settled", plan.repeat_max);
  return formatted("{} is valid: {}{}, within {}.\n\n{}\n{}", one_line(plan.sweep),
                   count_of(plan.tasks.size(), "task"), rounds, format_duration(plan.timeout), configs.text(),
                   jobs.text() + notes);
}

std::string describe_queued(const RunSummary& run) {
  return formatted("{}, with {} to go.", describe_state(run),
                   count_of(run.tasks_total - run.tasks_done, "task"));
}

std::string how_to_follow(const RunSummary& run) {
  return one_line(formatted("{} 'sweepctl wait {}' follows it.", describe_queued(run), run.id), 4000) + "\n";
}

struct CheckOptions : CheckSweep {
  Text extract;
};

int command_check(CheckOptions& request, Session& session, const Presenters& presenters) {
  const Json more = complete_request(request, presenters);
  const PlanView plan = session.client().call<CheckSweep>(request, more);
  tell_warnings(plan.warnings);
  if (request.extract) become_worker(TryRules{*request.extract, plan.jobs, session.json});
  session.show(plan, describe_plan(plan));
  return 0;
}

int command_submit(SubmitSweep& request, Session& session, const Presenters& presenters) {
  const RunView run = ask_for_run(session.client(), request, presenters);
  tell_warnings(run.warnings);
  write_step_outputs(run);
  session.show(run, how_to_follow(run));
  return 0;
}

int command_run(SubmitSweep& request, Session& session, const Presenters& presenters) {
  catch_interrupts();  // First, so that an early interrupt cannot leave a run behind.
  for (const auto& presenter : presenters) {
    if (const std::optional<int> status = presenter->take_over(request, session)) return *status;
  }
  const RunView run = ask_for_run(session.client(), request, presenters);
  tell(describe_queued(run));
  return follow_to_end(session, {run_name(run.id), true, request.key.empty()}, presenters);
}

int command_wait(Following& following, Session& session, const Presenters& presenters) {
  catch_interrupts();
  return follow_to_end(session, following, presenters);
}

int command_cancel(CancelRun& request, Session& session) {
  const RunView run = session.client().call(request);
  session.show(
      run, run.state == RunState::kRunning
               ? formatted("Cancelling run {0}; 'sweepctl wait {0}' returns after its teardown.\n", run.id)
           : run.state == RunState::kCancelled
               ? formatted("Run {} is cancelled.\n", run.id)
               : formatted("Run {} had already {}.\n", run.id, name_of(run.state)));
  return 0;
}

int command_retry(RetryRun& request, Session& session) {
  const RunView run = session.client().call(request);
  tell_warnings(run.notices.value_or(Strings()));
  session.show(run, run.ended_at
                        ? formatted("Every task of run {} succeeded; there is nothing to retry.\n", run.id)
                        : how_to_follow(run));
  return 0;
}

int command_pause(PauseQueue& request, Session& session) {
  session.show(session.client().call(request),
               "Paused: nothing starts after the current task. 'sweepctl resume' goes on.\n");
  return 0;
}

int command_resume(ResumeQueue& request, Session& session) {
  session.show(session.client().call(request), "Resumed.\n");
  return 0;
}

}  // namespace

void add_queue_commands(CommandLine& line, Presenters& presenters) {
  const auto add_for_sweep = [&](const CommandHelp& help, auto action) {
    auto added = line.add(help, action, presenters);
    CommandOptions& options = added.first;
    auto& request = added.second;
    options.required("SWEEP", "", request.sweep, "A folder, or a name under the host's sweep_root");
    add_sweep_options(options, request, presenters, Asking::kSweep);
    options.repeated("--job", "NAME", request.job, "Run just this job. Repeatable")
        .repeated("--cell", "KEY=VALUE", request.cell,
                  "Run just the matrix cells that have this value. Repeatable");
    for (const auto& presenter : presenters) {
      if (help.name == std::string_view("run")) presenter->add_run_options(options);
    }
    if constexpr (requires { request.extract; })
      options.value("--extract", "FILE", request.extract,
                    "Show what the jobs' extract and reject rules find in a saved log");
  };
  add_for_sweep(
      {"check", "Validate a sweep and print its plan, running nothing", "check nightly --set repeat=5"},
      command_check);
  add_for_sweep({"run", "Queue a sweep and follow it to its end; Ctrl-C cancels it",
                 "run nightly --only torch-2.4 --var MODE=fast"},
                command_run);
  add_for_sweep({"submit", "Queue a sweep and return", "submit nightly --label weekend"}, command_submit);

  auto [wait, following] = line.add({"wait", "Follow a run to its end, and exit by its state", "wait last"},
                                    command_wait, presenters);
  wait.run(following.run);
  for (const auto& presenter : presenters) presenter->add_options(wait, Asking::kWaiting);
  auto [cancel, cancelling] =
      line.add({"cancel", "Stop a run; its teardown hooks still run", "cancel 7"}, command_cancel);
  cancel.run(cancelling.run)
      .flag("--force", cancelling.force,
            "Kill at once, with no grace and none of the sweep's own clean-up hooks");
  auto [retry, retrying] =
      line.add({"retry", "Queue again the tasks of a run that did not succeed", "retry 7 && sweepctl wait 7"},
               command_retry);
  retry.run(retrying.run);
  line.add({"pause", "Hold the queue after the current task", "pause"}, command_pause);
  line.add({"resume", "Let a paused queue go on", "resume"}, command_resume);
}

}  // namespace sweepd
