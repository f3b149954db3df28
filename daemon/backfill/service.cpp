#include <algorithm>

#include "base/text.hpp"
#include "daemon/analysis/messages.hpp"
#include "daemon/backfill/commit_choice.hpp"
#include "daemon/backfill/feature.hpp"
#include "daemon/backfill/messages.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/queue/wiring.hpp"

namespace sweepd {
namespace {

Submission submission_at(Submission submission, const std::string& commit) {
  RunSpec& spec = submission.spec;
  spec.recipe.checkouts.front().commit = commit;
  if (!spec.origin.ci.commit.empty()) spec.origin.ci.commit = commit;
  spec.seed = new_seed();
  return submission;
}

bool has_wholly_failed(Store& store, const RunRow& run) {
  return run.state == RunState::kFailed && store.tasks.count_unsuccessful(run.id) == run.tasks_total;
}

Async<BackfillView> answer_fill_history(const FillHistory& request, const Call& call, Store& store,
                                        RunQueue& queue) {
  if (!request.key.empty() || !request.group.empty())
    fail(Fault::kInput,
         "--commits queues a run for each commit, which one --key or --group cannot stand for");
  if (call.request.as<GateOptions>().fail_on_regression)
    fail(Fault::kInput, "--commits has no gate, as it raises no alert; leave out --fail-on-regression");
  NewRun run = new_run_of(request, call);
  // Tonight's run should not wait for a year of old ones.
  if (!request.priority) run.priority = Priority::kLow;
  ReadSweepWithCommits reading;
  const auto ends = ends_of_range(request.commits);
  reading.start = ends.first;
  reading.end = ends.second;
  static_cast<ReadSweep&>(reading) = co_await queue.reading_of(request, run.submitter.identity);
  SweepWithCommits read = co_await call_worker(run.submitter.identity, reading);
  RunSpec& spec = read.submission.spec;
  spec.origin.fills_history = true;
  queue.vet(read.submission, call);
  const std::optional<std::string> line = spec.line();
  if (!line)
    fail(Fault::kInput,
         "--commits fills the sweep's history, which has no pull requests and no runs with --only, --job, "
         "--cell, "
         "--set or --var; run the sweep as it is");
  co_await queue.prepare(read.submission, call);

  BackfillView view{.line = *line, .folder = spec.recipe.sweep_dir, .ledger = spec.origin.history.ledger};
  const std::string request_id = run.request_id;
  std::vector<RunRow> known = store.runs.of_line(
      {spec.sweep, run.submitter.identity.uid, view.folder, spec.origin.ci_home, view.ledger}, *line);
  // The sweep may have been mended since.
  std::erase_if(known, [&](const RunRow& one) { return has_wholly_failed(store, one); });
  for (const std::string& commit : choose_commits(read.commits, request.steps)) {
    run.request_id = request_id + commit;
    run.label = request.label.value_or("") + (request.label ? "-" : "") + commit.substr(0, 12);
    const auto had = std::ranges::find(known, commit, &RunRow::commit);
    if (had != known.end() && had->request_id != run.request_id) {
      view.skipped.push_back({had->id, commit, had->state});
      continue;
    }
    const Submission submission = submission_at(read.submission, commit);
    const RunView added = co_await queue.add(run, submission, call);
    view.runs.push_back({added.id, commit, added.state});
    read.submission.warnings.clear();
  }
  co_return view;
}

}  // namespace

void install_backfill(Wiring& daemon) {
  daemon.commands.add(Lane::kSubmissions, answer_fill_history, daemon.store, daemon.queue);
}

}  // namespace sweepd
