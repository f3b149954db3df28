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

Alert own_alert(Store& store, const std::string& id, const Call& call) {
  const std::optional<Alert> alert = store.alerts.find_number(parse_integer(id).value_or(0));
  if (!alert)
    fail(Fault::kInput, "there is no alert {}; 'sweepctl alerts --all' lists them", one_line(id, 40));
  if (const RunRow run = store.runs.get(alert->raised_by); !may_look_after(store, run, call))
    fail(Fault::kDenied,
         "alert {} is of {}'s sweep, so only they or root may acknowledge it, or the sweep's 'team'",
         alert->number, run.submitter.name);
  return *alert;
}

// One that has ended stays as it is, so that a request can be repeated.
Async<std::vector<AlertView>> answer_ack(const AcknowledgeAlerts& asked, const Call& call, Store& store,
                                         AlertKeeper& keeper) {
  constexpr std::size_t kLongestNote = 4000;
  if (asked.ids.empty()) fail(Fault::kInput, "name an alert; 'sweepctl alerts' lists them");
  if (asked.note && asked.note->size() > kLongestNote)
    fail(Fault::kInput, "the note is longer than the limit of {} bytes", kLongestNote);
  std::vector<Alert> alerts;
  for (const std::string& id : asked.ids) alerts.push_back(own_alert(store, id, call));
  store.transact([&] {
    for (Alert& alert : alerts) {
      if (asked.note) alert.note = asked.note;
      if (alert.is_live()) {
        alert.state = AlertState::kAcknowledged;
        alert.news.push_back(formatted("{} accepted the new {}{}", user_name(call.identity.uid),
                                       alert.is_of_answers ? "answers" : "level",
                                       asked.note ? ": " + one_line(*asked.note, kLongestNote) : "."));
      }
      keeper.save(alert, call.is_owner_of(store.runs.get(alert.raised_by)) ? asked.environment : Variables());
    }
  });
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
    if (alert.state != AlertState::kSuspected || !alert.is_under_way) continue;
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
  auto& keeper = daemon.extensions.add<AlertKeeper>(daemon.host, daemon.store, daemon.changed,
                                                    daemon.activity, daemon.queue, daemon.events);
  daemon.describers.add<AlertsDescriber>(daemon.store);
  daemon.events.on<RunEnded>([&keeper](const RunEnded& event) { keeper.take_ended(event.run); });
  daemon.events.on<RunImported>([&keeper](const RunImported& event) { keeper.take_import(event.run); });
  daemon.loop.start(keeper.run_for_ever());
  daemon.commands.add(answer_alerts, daemon.store, keeper);
  daemon.commands.add(answer_confirmations, daemon.store, daemon.changed);
  daemon.commands.add(answer_ack, daemon.store, keeper);
}

}  // namespace sweepd
