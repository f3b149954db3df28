#pragma once

#include "daemon/place/ledgers.hpp"
#include "daemon/queue/run_viewer.hpp"
#include "daemon/run/extension.hpp"

namespace sweepd {

/// For someone who is waiting at the socket.
PlaceVisitor visitor_of(const Call& call);

/// Gives a run with a history place its past, before it is queued and again when it ends, and keeps the run
/// there. A place that cannot be used stops no run. It becomes the run's `history_problem`.
class KeptRuns : public RunExtension {
 public:
  KeptRuns(const Host& host, Store& store, const RunViewer& viewer, const Events& events)
      : ledgers(host, store, events), host_(host), store_(store), viewer_(viewer) {}

  Async<> prepare(Submission& submission, const Call& call) override;
  Async<> conclude(RunContext& context, RunEnding& ending) override;

  // The rest is for the run that is ending, after conclude().

  /// Makes the runs whole that it is compared with. Call it once it stands in its place.
  Async<> fetch_past(const RunContext& context);
  /// Call it once its answers are judged.
  Async<> keep_bundle(const RunContext& context);
  /// False once its place has failed it.
  [[nodiscard]] bool can_share() const { return !is_cut_off_; }
  /// The number of the last entry that it stands behind.
  [[nodiscard]] std::int64_t entries_followed() const { return entries_followed_; }
  /// Adds the run and those alerts to its ledger, or without `has_run` only the alerts. False if the news is
  /// outdated, and the run has the later past now. A place that fails gives true, as there is no other try.
  Async<bool> share(RunContext& context, LedgerNews news, bool has_run);
  /// Makes another host's run whole, and moves it to this run's folders and cards, to be built again.
  Async<> recall(const RunContext& context, RunId run);

  Ledgers ledgers;

 private:
  /// Gives the spec its kind and its ledger, and catches that up. Returns warnings.
  Async<Strings> open_ledger(PlaceVisitor visitor, RunSpec& spec);
  Async<> follow_ledger(RunContext& context);
  void give_up(const RunContext& context, const Error& error, std::string_view action);

  const Host& host_;
  Store& store_;
  const RunViewer& viewer_;
  bool is_cut_off_ = false;
  std::int64_t entries_followed_ = 0;
};

}  // namespace sweepd
