#include "base/text.hpp"
#include "daemon/alerts/alert_keeper.hpp"
#include "daemon/alerts/alert_view.hpp"
#include "daemon/alerts/commit_order.hpp"
#include "daemon/alerts/feature.hpp"
#include "daemon/import/events.hpp"
#include "daemon/queue/sweep_lookup.hpp"
#include "daemon/queue/wiring.hpp"

namespace sweepd {
namespace {

constexpr std::size_t kLongestNote = 4000;

class PlacingByCommit : public RunExtension {
 public:
  Async<> conclude(RunContext& context, RunEnding& /*ending*/) override {
    if (!context.run.is_follow_up) co_await place_by_commit(context);
  }
};

class AlertsDescriber : public RunDescriber {
 public:
  explicit AlertsDescriber(Store& store) : store_(store) {}

  void describe_run(const RunRow& run, const RunSpec& /*spec*/, Sections& sections) override {
    sections.add(AlertsSection{alert_views(store_, store_.alerts.until(run, WhichAlerts::kOpen))});
  }

 private:
  Store& store_;
};

Async<std::vector<AlertView>> answer_alerts(const ListAlerts& asked, const Call& call, Store& store,
                                            AlertKeeper& keeper) {
  co_await keeper.await_imports();
  const WhichAlerts which = asked.all ? WhichAlerts::kTold : WhichAlerts::kOpen;
  if (!asked.sweep) {
    std::vector<AlertView> alerts = alert_views(store, store.alerts.list(which));
    std::erase_if(alerts,
                  [&](const AlertView& alert) { return alert.user != asked.user.value_or(alert.user); });
    co_return alerts;
  }
  const SweepIdentity sweep = sweep_asked_for(store.runs, asked, asked.user, call);
  const Strings known = store.runs.sweeps();
  if (!is_listed(known, sweep.name))
    fail(Fault::kInput, "no sweep named '{}' has run{}", one_line(sweep.name, 80),
         known.empty() ? "" : "; " + suggest(sweep.name, known));
  co_return alert_views(store, store.alerts.of_sweep(sweep, which));
}

Alert own_alert(Store& store, const std::string& id, const std::vector<Ledger>& ledgers, const Call& call) {
  std::optional<Alert> alert;
  for (const Ledger& ledger : ledgers) {
    if (!alert) alert = store.alerts.find_number(parse_integer(id).value_or(0), ledger.id);
  }
  if (!alert)
    fail(Fault::kInput,
         "there is no alert {}; 'sweepctl alerts --all' lists them, and one in a history place needs "
         "--history",
         one_line(id, 40));
  if (const RunRow run = store.runs.get(alert->raised_by); !may_look_after(store, run, call))
    fail(Fault::kDenied,
         "alert {} is of {}'s sweep, so only they or root may acknowledge it, or the sweep's 'team'",
         alert->number, run.submitter.name);
  return *alert;
}

// One that has ended stays as it is, so that a request can be repeated.
Alert acknowledged(Alert alert, const Text& note, const Call& call) {
  if (note) alert.note = note;
  if (!alert.is_live()) return alert;
  alert.state = AlertState::kAcknowledged;
  alert.news.push_back(formatted("{} accepted the new {}{}", user_name(call.identity.uid),
                                 alert.is_of_answers ? "answers" : "level",
                                 note ? ": " + one_line(*note, kLongestNote) : "."));
  return alert;
}

/// Those that have the alerts. Without a place, only the host's own, whose id is 0.
Async<std::vector<Ledger>> ledgers_with(const AcknowledgeAlerts& asked, const Call& call, Ledgers& ledgers) {
  if (!asked.history) co_return std::vector<Ledger>(1);
  SurveyPlace request;
  request.address = place_named(*asked.history, asked.directory);
  for (const std::string& id : asked.ids) request.alerts.push_back(parse_integer(id).value_or(0));
  Strings warnings;
  const PlaceVisitor visitor = visitor_of(call);
  co_return co_await ledgers.open_all(visitor, request, warnings);
}

Async<> acknowledge_in_place(std::int64_t id, const Text& note, const Call& call, Store& store,
                             Ledgers& ledgers) {
  const PlaceVisitor visitor = visitor_of(call);
  for (bool stands = false; !stands;) {
    const Alert alert = store.alerts.find(id).value();
    if (!alert.is_live() && (!note || note == alert.note)) co_return;
    const Ledger ledger = store.ledgers.get(store.runs.get(alert.raised_by).ledger);
    const LedgerNews news{ledger.entries_read, {acknowledged(alert, note, call)}};
    stands = co_await ledgers.add(visitor, ledger.id, news);
  }
}

Async<std::vector<AlertView>> answer_ack(const AcknowledgeAlerts& asked, const Call& call, Store& store,
                                         AlertKeeper& keeper, Ledgers& ledgers) {
  if (asked.ids.empty()) fail(Fault::kInput, "name an alert; 'sweepctl alerts' lists them");
  if (asked.note && asked.note->size() > kLongestNote)
    fail(Fault::kInput, "the note is longer than the limit of {} bytes", kLongestNote);
  const std::vector<Ledger> searched = co_await ledgers_with(asked, call, ledgers);
  std::vector<Alert> alerts;
  for (const std::string& id : asked.ids) alerts.push_back(own_alert(store, id, searched, call));
  if (asked.history) {
    for (const Alert& alert : alerts)
      co_await acknowledge_in_place(alert.id, asked.note, call, store, ledgers);
  } else {
    store.transact([&] {
      for (Alert& alert : alerts) {
        alert = acknowledged(alert, asked.note, call);
        keeper.save(alert,
                    call.is_owner_of(store.runs.get(alert.raised_by)) ? asked.environment : Variables());
      }
    });
  }
  for (Alert& alert : alerts) {
    co_await keeper.call_off(alert);
    alert = store.alerts.find(alert.id).value();
  }
  co_return alert_views(store, alerts);
}

std::vector<RunId> answer_confirmations(const AwaitConfirmations& asked, const Call& call, Store& store,
                                        Signal& changed) {
  const RunRow run = find_run(store, asked.run);
  std::vector<RunId> waiting;
  for (const Alert& alert : store.alerts.until(run, WhichAlerts::kAll)) {
    // A pod will not be there later for a bisection either.
    if (!alert.is_under_way || (alert.state != AlertState::kSuspected && run.ledger == 0)) continue;
    waiting.push_back(alert.follow_ups.back());
    if (may_look_after(store, run, call) && store.runs.get(waiting.back()).priority < run.priority)
      store.runs.set_priority(waiting.back(), run.priority);
  }
  if (!waiting.empty()) changed.notify();
  return waiting;
}

}  // namespace

void install_commit_order(Wiring& daemon) { daemon.extensions.add<PlacingByCommit>(); }

void install_alerts(Wiring& daemon) {
  auto& kept = daemon.extensions.get<KeptRuns>();
  auto& keeper = daemon.extensions.add<AlertKeeper>(daemon.host, daemon.store, daemon.changed,
                                                    daemon.activity, daemon.queue, kept, daemon.events);
  daemon.events.on<AlertArrived>([&keeper](const AlertArrived& event) { keeper.take_arrival(event); });
  daemon.describers.add<AlertsDescriber>(daemon.store);
  daemon.events.on<RunEnded>([&keeper](const RunEnded& event) { keeper.take_ended(event.run); });
  daemon.events.on<RunImported>([&keeper](const RunImported& event) { keeper.take_import(event.run); });
  daemon.loop.start(keeper.run_for_ever());
  daemon.commands.add(answer_alerts, daemon.store, keeper);
  daemon.commands.add(answer_confirmations, daemon.store, daemon.changed);
  daemon.commands.add(answer_ack, daemon.store, keeper, kept.ledgers);
}

}  // namespace sweepd
