
#include "base/error.hpp"
#include "base/identity.hpp"
#include "daemon/api/messages.hpp"
#include "daemon/api/views.hpp"
#include "daemon/api/worker_messages.hpp"
#include "daemon/core/commands.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/queue/feature.hpp"
#include "daemon/queue/run_queue.hpp"
#include "daemon/queue/run_viewer.hpp"
#include "daemon/queue/scheduler.hpp"
#include "daemon/queue/wiring.hpp"
#include "daemon/run/machine.hpp"
#include "db/run_store.hpp"
#include "db/store.hpp"

namespace sweepd {
namespace {

Async<PlanView> answer_check(const CheckSweep& request, const Call& call, const RunQueue& queue,
                             const Host& host) {
  const Identity user = call.submitter().identity;
  ReadSweep reading = co_await queue.reading_of(request, user);
  reading.offline = true;
  Submission submission = co_await call_worker(user, reading);
  queue.vet(submission, call, true);
  const Strings about_slots = co_await check_slots(host, submission.spec);
  append(submission.warnings, about_slots);
  co_return plan_view(submission);
}

Async<RunView> answer_submit(const SubmitSweep& request, const Call& call, RunQueue& queue) {
  return queue.submit<ReadSweep>(request, call);
}

Async<RunView> answer_retry(const RetryRun& request, const Call& call, RunQueue& queue) {
  return queue.retry(request, call);
}

Async<RunView> answer_cancel(const CancelRun& request, const Call& call, Store& store, RunQueue& queue,
                             const RunViewer& viewer) {
  const RunRow run = find_run_to_look_after(store, request.run, call);
  co_await queue.cancel(run, request.force);
  co_return viewer.view(run.id);
}

PauseView answer_pause(const PauseQueue& /*request*/, const Call& call, RunStore& runs, Signal& changed,
                       const RunViewer& viewer) {
  if (!runs.pause() || call.is_administrator())
    runs.set_pause(Pause{call.identity.uid,
                         formatted("by {}; 'sweepctl resume' goes on", user_name(call.identity.uid))});
  changed.notify();
  return viewer.pause();
}

PauseView answer_resume(const ResumeQueue& /*request*/, const Call& call, RunStore& runs,
                        Scheduler& scheduler, const RunViewer& viewer) {
  const auto pause = runs.pause();
  if (pause && pause->by != call.identity.uid && !call.is_administrator())
    fail(Fault::kDenied, "{} paused the queue; only they or root may resume it", user_name(pause->by));
  scheduler.resume();
  return viewer.pause();
}

}  // namespace

void install_queue_service(Wiring& daemon) {
  daemon.commands.add(Lane::kSubmissions, answer_check, daemon.queue, daemon.host);
  daemon.commands.add(Lane::kSubmissions, answer_submit, daemon.queue);
  daemon.commands.add(Lane::kSubmissions, answer_retry, daemon.queue);
  daemon.commands.add(answer_cancel, daemon.store, daemon.queue, daemon.viewer);
  daemon.commands.add(answer_pause, daemon.store.runs, daemon.changed, daemon.viewer);
  daemon.commands.add(answer_resume, daemon.store.runs, daemon.scheduler, daemon.viewer);
}

}  // namespace sweepd
