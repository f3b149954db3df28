#pragma once

#include <optional>

#include "base/identity.hpp"
#include "daemon/api/messages.hpp"
#include "daemon/api/views.hpp"
#include "daemon/api/worker_messages.hpp"
#include "daemon/core/caches.hpp"
#include "daemon/core/commands.hpp"
#include "daemon/core/events.hpp"
#include "daemon/core/host.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/queue/events.hpp"
#include "daemon/queue/run_viewer.hpp"
#include "daemon/run/extension.hpp"
#include "db/database.hpp"
#include "db/run_store.hpp"
#include "db/store.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

/// Who asks for a run, and under which names. Throws for a bad label or group.
NewRun new_run_of(const NewRunRequest& request, const Call& call);

/// For someone other than its owner. The sweep chose the names, and runs as its owner, who would get the
/// values.
void require_no_passed_variables(std::string_view action, const RunRow& run, const RunSpec& spec);

/// Takes runs into the queue, and out of it.
class RunQueue {
 public:
  RunQueue(const Host& host, Store& store, Signal& changed, Caches& caches, const RunViewer& viewer,
           const RunExtensions& extensions, const Events& events)
      : host_(host),
        store_(store),
        changed_(changed),
        caches_(caches),
        viewer_(viewer),
        extensions_(extensions),
        events_(events) {}

  /// The operation that reads the request's sweep as that user.
  [[nodiscard]] Async<ReadSweep> reading_of(const SubmitSweep& request, Identity user) const;
  /// Lets the features amend it, and throws if this host must refuse it. For a mere check, a missing GPU is a
  /// warning.
  void vet(Submission& submission, const Call& call, bool is_check = false) const;
  /// After that, for a sweep that is really to be queued.
  Async<> prepare(Submission& submission, const Call& call) const;
  /// The answer to a request whose id or key already belongs to a run.
  [[nodiscard]] std::optional<RunView> find_repeat(const NewRun& asked, const Call& call) const;
  Async<RunView> add(const NewRun& run, const Submission& submission, const Call& call);
  /// Within a transaction. It gets the rights and the secrets of the run that is ending.
  RunId add_follow_up(const RunContext& cause, const RunSpec& spec, const std::string& label,
                      Priority priority);
  /// The whole of a submission, whose sweep the operation `Reading` reads.
  template <typename Reading>
  Async<RunView> submit(const SubmitSweep& request, const Call& call, Reading reading = {}) {
    const NewRun run = new_run_of(request, call);
    if (auto earlier = find_repeat(run, call)) co_return std::move(*earlier);
    const Finally sparing = caches_.spare_new_snapshots();
    static_cast<ReadSweep&>(reading) = co_await reading_of(request, run.submitter.identity);
    Submission submission = co_await call_worker(run.submitter.identity, reading);
    vet(submission, call);
    co_await prepare(submission, call);
    co_return co_await add(run, submission, call);
  }
  Async<RunView> retry(const RetryRun& request, const Call& call);
  Async<> cancel(RunRow run, bool is_forced = false);
  /// Nothing has been set up for such a run, so it need not wait its turn to be torn down.
  Async<> end_if_cancelled_in_queue(RunId id);
  /// Gives a run its final state, and forgets its secrets.
  void end(RunId id, const std::string& published);
  /// For a run whose own are gone: from the sweep's files, and from its owner's variables.
  [[nodiscard]] Async<StringMap> read_passwords(Identity user, const RunSpec& spec,
                                                Variables environment) const;

 private:
  /// Returns the runs that it asked to stop.
  std::vector<RunId> make_way_in_group(const NewRun& newcomer, RunId id, bool cancels_running);
  /// For a run that ends without another turn. Returns the folder.
  Async<std::string> publish_unfinished(RunRow run);
  [[nodiscard]] bool has_work_to_retry(const RunRow& run) const;

  const Host& host_;
  Store& store_;
  Signal& changed_;
  Caches& caches_;
  const RunViewer& viewer_;
  const RunExtensions& extensions_;
  const Events& events_;
};

}  // namespace sweepd
