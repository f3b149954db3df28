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
  enum class Sharing { kDone, kOutdated, kImpossible };

  KeptRuns(const Host& host, Store& store, const RunViewer& viewer, const Events& events)
      : ledgers(host, store, events), host_(host), store_(store), viewer_(viewer) {}

  Async<> prepare(Submission& submission, const Call& call) override;
  Async<> conclude(RunContext& context, RunEnding& ending) override;

  /// After conclude(), once its answers are judged. False if the place cannot be used.
  Async<bool> keep_bundle(RunContext& context);
  /// False once the place of a run that is ending has failed it.
  [[nodiscard]] bool can_share(const RunContext& context) const { return !cut_off_.contains(context.run.id); }
  /// Adds the run and those alerts to its ledger, or without `has_run` only the alerts. If the news is
  /// outdated, the run has the later past now.
  Async<Sharing> share(RunContext& context, LedgerNews news, bool has_run);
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
  std::set<RunId> cut_off_;  ///< The runs that are ending without their places.
};

}  // namespace sweepd
