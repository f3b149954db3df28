#pragma once

#include <deque>

#include "daemon/core/activity.hpp"
#include "daemon/place/events.hpp"
#include "daemon/place/kept_runs.hpp"
#include "daemon/queue/run_queue.hpp"
#include "daemon/run/extension.hpp"

namespace sweepd {

/// Judges each run as it ends, and takes each alert through its follow-ups. Every step is stored before the
/// run that took it has ended, so a restart takes it up again.
class AlertKeeper : public RunExtension {
 public:
  AlertKeeper(const Host& host, Store& store, Signal& changed, IdleWatch& activity, RunQueue& queue,
              KeptRuns& kept, const Events& events)
      : host_(host),
        store_(store),
        changed_(changed),
        activity_(activity),
        queue_(queue),
        kept_(kept),
        events_(events) {}

  Async<> conclude(RunContext& context, RunEnding& ending) override;
  /// Ends the inquiries of an alert whose follow-up has ended without an outcome, as after a cancel.
  void take_ended(RunId run);
  void take_arrival(const AlertArrived& arrived);
  /// Has it judged soon.
  void take_import(RunId run);

  /// Judges imports, which do not wait for that.
  Async<> run_for_ever();
  Async<> await_imports();

  /// Stores it, and lets the other features know.
  void save(Alert& alert, const Variables& environment = {});
  /// Stops the follow-up of one that has ended.
  Async<> call_off(Alert alert);

 private:
  /// `budget` is for confirming what it suspects.
  Async<> judge(RunRow run, Seconds budget);
  /// The same for a run with a history place, which gets it. It leaves the run unjudged if that cannot be.
  Async<> judge_in_place(RunContext& context, Seconds budget);
  /// Stores the alerts, through the run's history place if it has one. False if they must be decided again.
  Async<bool> commit(RunContext& context, LedgerNews news, bool has_run);
  [[nodiscard]] std::int64_t entries_read(const RunRow& run) const;
  Async<> note_recoveries(RunId run, std::vector<Alert> alerts);
  RunId queue_follow_up(const RunContext& context, const Alert& alert, const RunSpec& spec);
  Async<> take_outcome(RunContext& context);
  Async<> follow_up(RunContext& context, std::int64_t id);
  Async<> follow_up_all(RunContext& context, RunId night);

  const Host& host_;
  Store& store_;
  Signal& changed_;
  IdleWatch& activity_;
  RunQueue& queue_;
  KeptRuns& kept_;
  const Events& events_;
  std::deque<RunId> imports_;
  Signal imports_changed_;
};

}  // namespace sweepd
