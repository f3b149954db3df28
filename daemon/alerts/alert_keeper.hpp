#pragma once

#include <deque>

#include "daemon/core/activity.hpp"
#include "daemon/queue/run_queue.hpp"
#include "daemon/run/extension.hpp"

namespace sweepd {

/// Judges each run as it ends, and takes each alert through its follow-ups. Every step is stored before the
/// run that took it has ended, so a restart takes it up again.
class AlertKeeper : public RunExtension {
 public:
  AlertKeeper(const Host& host, Store& store, Signal& changed, IdleWatch& activity, RunQueue& queue,
              const Events& events)
      : host_(host), store_(store), changed_(changed), activity_(activity), queue_(queue), events_(events) {}

  Async<> conclude(RunContext& context, RunEnding& ending) override;
  /// Ends the inquiries of an alert whose follow-up has ended without an outcome, as after a cancel.
  void take_ended(RunId run);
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
  /// Stores those that are to be confirmed, and those that have lasted.
  void take_suspicions(RunId run, std::vector<Alert> suspicions, Seconds budget);
  RunId queue_follow_up(const RunContext& context, const Alert& alert, const RunSpec& spec);
  /// Returns it if it has recovered.
  std::optional<Alert> take_changes(const Alert& judged, RunId run);
  Async<> take_outcome(const RunContext& context);
  void save_outcome(Alert& alert);
  Async<> follow_up(const RunContext& context, std::int64_t id);
  Async<> follow_up_all(const RunContext& context, RunId night);

  const Host& host_;
  Store& store_;
  Signal& changed_;
  IdleWatch& activity_;
  RunQueue& queue_;
  const Events& events_;
  std::deque<RunId> imports_;
  Signal imports_changed_;
};

}  // namespace sweepd
