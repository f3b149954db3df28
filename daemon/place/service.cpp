#include "base/text.hpp"
#include "daemon/place/feature.hpp"
#include "daemon/place/kept_runs.hpp"
#include "daemon/place/needed_runs.hpp"
#include "daemon/queue/wiring.hpp"

namespace sweepd {
namespace {

class PlaceDescriber : public RunDescriber {
 public:
  void describe_run(const RunRow& /*run*/, const RunSpec& spec, Sections& sections) override {
    const KeptHistory& history = spec.origin.history;
    if (!history.place.empty()) sections.add(PlaceSection{PlaceSection::Kept{history.place, history.kind}});
  }
};

/// A few at a time, so that a run which is ending need not wait for a year of them.
Async<Strings> complete_all(Ledgers& ledgers, Store& store, const PlaceVisitor& visitor, LedgerId id) {
  constexpr std::size_t kAtOnce = 16;
  Strings problems;
  std::vector<RunRow> batch;
  const std::vector<RunId> runs = store.ledgers.runs(id);
  for (auto next = runs.rbegin(); next != runs.rend(); ++next) {
    const RunRow run = store.runs.get(*next);
    if (run.presence == Presence::kOutline && !run.is_follow_up) batch.push_back(run);
    if (batch.size() < kAtOnce) continue;
    const Strings more = co_await ledgers.complete(visitor, id, batch);
    append(problems, more);
    batch.clear();
  }
  const Strings more = co_await ledgers.complete(visitor, id, batch, true);
  append(problems, more);
  co_return problems;
}

/// Enough for `history`, which takes its main metrics from the latest run.
Async<Strings> complete_latest(Ledgers& ledgers, Store& store, const PlaceVisitor& visitor,
                               const Ledger& ledger) {
  const std::vector<RunRow> last = store.runs.of_sweep(ledger.sweep_identity(), 1);
  if (last.empty()) co_return Strings();
  const std::vector<RunRow> baselines =
      outlines_of_baselines(store, ledger.sweep_identity(), last.front().line);
  Strings problems = co_await ledgers.complete(visitor, ledger.id, baselines);
  const std::vector<RunRow> others = outlines_with_other_metrics(store, last.front());
  const Strings more = co_await ledgers.complete(visitor, ledger.id, others);
  append(problems, more);
  co_return problems;
}

Async<OpenedPlace> answer_open_place(const OpenPlace& asked, const Call& call, Store& store,
                                     Ledgers& ledgers) {
  const PlaceVisitor visitor = visitor_of(call);
  SurveyPlace request;
  request.address = place_named(asked.history, asked.directory);
  request.ledger.sweep = asked.sweep;
  OpenedPlace opened;
  const std::vector<Ledger> found = co_await ledgers.open_all(visitor, request, opened.warnings);
  std::multimap<double, LedgerView, std::greater<>> by_time;
  for (const Ledger& ledger : found) {
    Strings problems;
    if (asked.launches) {
      problems = co_await complete_all(ledgers, store, visitor, ledger.id);
    } else {
      problems = co_await complete_latest(ledgers, store, visitor, ledger);
    }
    if (!problems.empty()) opened.warnings.push_back("some runs are left out: " + join_some(problems, 2));
    for (const RunRow& last : store.runs.of_sweep(ledger.sweep_identity(), 1))
      by_time.emplace(last.submitted_at, LedgerView{ledger.id, ledger.sweep, ledger.kind});
  }
  for (const auto& [time, ledger] : by_time) opened.ledgers.push_back(ledger);
  if (opened.ledgers.empty() && !asked.sweep.empty())
    fail(Fault::kInput, "{} has no run of a sweep named '{}'", request.address, one_line(asked.sweep, 80));
  co_return opened;
}

std::vector<RunId> answer_undelivered(const AskUndelivered& asked, const Call& /*call*/, Store& store) {
  const LedgerId ledger = find_run(store, asked.run).ledger;
  std::set<RunId> runs;
  for (const UploadRow& upload : store.outbox.backlog()) {
    if (store.runs.get(upload.run).ledger == ledger) runs.insert(upload.run);
  }
  return {runs.begin(), runs.end()};
}

}  // namespace

void install_places(Wiring& daemon) {
  auto& kept = daemon.extensions.add<KeptRuns>(daemon.host, daemon.store, daemon.viewer, daemon.events);
  daemon.describers.add<PlaceDescriber>();
  daemon.commands.add(Lane::kSubmissions, answer_open_place, daemon.store, kept.ledgers);
  daemon.commands.add(answer_undelivered, daemon.store);
}

}  // namespace sweepd
