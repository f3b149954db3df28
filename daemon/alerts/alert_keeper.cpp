#include "daemon/alerts/alert_keeper.hpp"

#include "base/text.hpp"
#include "daemon/alerts/commit_order.hpp"
#include "daemon/alerts/events.hpp"
#include "daemon/alerts/inquiries.hpp"
#include "daemon/alerts/outcomes.hpp"
#include "daemon/core/log.hpp"
#include "daemon/core/workers.hpp"

namespace sweepd {
namespace {

std::vector<CellSummary> summary_in(const Judgement& judgement) {
  std::vector<CellSummary> summary;
  summary.reserve(judgement.summary.size());
  for (const auto& [names, figures, launches, given] : judgement.summary)
    summary.push_back({names.at(0),
                       names.at(1),
                       {names.at(2), names.at(3)},
                       from_base64(figures),
                       names.at(4),
                       launches,
                       given});
  return summary;
}

bool waits_for(const Alert& alert, RunId run) { return alert.is_under_way && alert.follow_ups.back() == run; }

}  // namespace

void AlertKeeper::save(Alert& alert, const Variables& environment) {
  store_.transact([&] {
    const std::optional<Alert> before = store_.alerts.find(alert.id);
    store_.alerts.save(alert);
    events_.emit(AlertChanged{alert, event_between(before, alert), environment});
  });
  changed_.notify();
}

Async<> AlertKeeper::call_off(Alert alert) {
  if (alert.is_under_way) co_await queue_.cancel(store_.runs.get(alert.follow_ups.back()));
}

void AlertKeeper::take_arrival(const AlertArrived& arrived) {
  Alert alert = arrived.alert;
  if (const std::optional<Alert> known = store_.alerts.find_key(alert.key, arrived.ledger)) {
    alert.id = known->id;
    keep_own_follow_up(alert, *known);
  }
  if (arrived.is_own) return save(alert, arrived.environment);
  store_.alerts.save(alert);
  changed_.notify();
}

Async<bool> AlertKeeper::commit(RunContext& context, LedgerNews news, bool has_run) {
  if (context.spec.origin.history.place.empty()) {
    store_.transact([&] {
      for (Alert& alert : news.alerts) save(alert);
    });
    co_return true;
  }
  co_return co_await kept_.share(context, news, has_run);
}

std::int64_t AlertKeeper::entries_read(const RunRow& run) const {
  return run.ledger == 0 ? 0 : store_.ledgers.get(run.ledger).entries_read;
}

Async<> AlertKeeper::note_recoveries(RunId run, std::vector<Alert> alerts) {
  for (const Alert& alert : alerts) {
    if (alert.id == 0 || store_.alerts.find(alert.id).value().is_live()) continue;
    if (alert.state == AlertState::kRecovered)
      store_.runs.add_event(run, formatted("alert {} has recovered", alert.number));
    co_await call_off(alert);
  }
}

Async<> AlertKeeper::judge(RunRow run, Seconds budget) {
  if (store_.runs.get(run.id).judged_epoch == run.epoch) co_return;
  const JudgeRun request{{host_.layout.database()}, run.id};
  const Judgement judgement = co_await call_worker(request);
  std::vector<Alert> alerts = alerts_after_night(store_, run.id, judgement.alerts, budget);
  store_.transact([&] {
    store_.summaries.replace(run.id, summary_in(judgement));
    // Only an entry of its ledger judges such a run, so that a restart tries the place again.
    if (run.ledger != 0 && run.line) return alerts.clear();
    store_.runs.mark_judged(run.id, run.epoch);
    for (Alert& alert : alerts) save(alert);
  });
  co_await note_recoveries(run.id, alerts);
}

Async<> AlertKeeper::judge_in_place(RunContext& context, Seconds budget) {
  const RunId run = context.run.id;
  if (store_.runs.get(run).judged_epoch == context.run.epoch || context.is_cancelled()) co_return;
  co_await kept_.fetch_past(context);
  co_await kept_.keep_bundle(context);
  while (kept_.can_share() && context.run.line) {
    LedgerNews news{kept_.entries_followed()};
    const JudgeRun request{{host_.layout.database()}, run};
    const Judgement judgement = co_await call_worker(request);
    store_.summaries.replace(run, summary_in(judgement));
    news.alerts = alerts_after_night(store_, run, judgement.alerts, budget);
    const bool is_final = co_await commit(context, news, true);
    if (is_final) co_return co_await note_recoveries(run, news.alerts);
    co_await place_by_commit(context);
    co_await kept_.fetch_past(context);
  }
}

Async<> AlertKeeper::take_outcome(RunContext& context) {
  const RunId run = context.run.id;
  const std::int64_t id = context.spec.purpose.alert;
  if (context.is_cancelled() || !waits_for(store_.alerts.find(id).value(), run)) co_return;
  ComparisonView comparison;
  const CompareRuns comparing{{host_.layout.database()}, run};
  if (store_.alerts.find(id).value().inquiries.front() == Inquiry::kConfirm)
    comparison = co_await call_worker(comparing);
  if (context.run.ledger != 0 && context.spec.purpose.explained_run() == 0)
    co_await kept_.keep_bundle(context);
  // It may have been acknowledged meanwhile, or another host's follow-up may have ended first.
  for (bool is_final = false; !is_final && waits_for(store_.alerts.find(id).value(), run);) {
    const LedgerNews news{entries_read(context.run),
                          alerts_after_follow_up(context, store_.alerts.find(id).value(), comparison)};
    is_final = co_await commit(context, news, true);
  }
}

RunId AlertKeeper::queue_follow_up(const RunContext& context, const Alert& alert, const RunSpec& spec) {
  if (alert.is_told())
    return queue_.add_follow_up(context, spec, formatted("alert{}", alert.number), Priority::kLow);
  const bool is_awaited = context.spec.origin.fail_on_regression;
  return queue_.add_follow_up(context, spec, formatted("confirm{}", alert.raised_by),
                              is_awaited ? context.run.priority : Priority::kLow);
}

Async<> AlertKeeper::follow_up(RunContext& context, std::int64_t id) {
  const auto is_due = [](const Alert& alert) {
    return alert.is_live() && !alert.is_under_way && !alert.inquiries.empty() &&
           alert.taken_until <= unix_time();
  };
  for (Alert alert = store_.alerts.find(id).value(); is_due(alert) && kept_.can_share();
       alert = store_.alerts.find(id).value()) {
    FollowUpRun run;
    std::string obstacle;
    try {
      for (const RunId needed : runs_to_look_into(alert)) co_await kept_.recall(context, needed);
      run = co_await plan_inquiry(context, alert);
    } catch (const Error& error) {
      if (error.fault() == Fault::kUnreachable || error.fault() == Fault::kNoSpace) throw;
      obstacle = context.conceal(error.what());
    }
    alert = store_.alerts.find(id).value();
    if (!is_due(alert) || !kept_.can_share()) break;
    if (!obstacle.empty()) {
      pass_over(alert, obstacle);
      const LedgerNews news{entries_read(context.run), {alert}};
      co_await commit(context, news, false);
      continue;
    }
    store_.transact([&] {
      alert.is_under_way = true;
      alert.follow_ups.push_back(queue_follow_up(context, alert, run.spec));
      for (const EnvironmentRow& lock : run.locks) store_.environments.save(alert.follow_ups.back(), lock);
      save(alert);
    });
  }
}

Async<> AlertKeeper::follow_up_all(RunContext& context, RunId night) {
  // The pod that raised one may be gone.
  const bool takes_over = context.run.ledger != 0;
  if (takes_over && context.is_cancelled()) co_return;
  const std::vector<Alert> alerts = takes_over
                                        ? store_.alerts.beside(store_.runs.get(night), WhichAlerts::kAll)
                                        : store_.alerts.raised_by(night, WhichAlerts::kAll);
  for (const Alert& alert : alerts) co_await follow_up(context, alert.id);
}

Async<> AlertKeeper::conclude(RunContext& context, RunEnding& /*ending*/) {
  if (context.spec.purpose.alert != 0) {
    co_await take_outcome(context);
    // A confirmation may have divided it.
    const RunId night = store_.alerts.find(context.spec.purpose.alert).value().raised_by;
    co_return co_await follow_up_all(context, night);
  }
  if (context.run.is_follow_up) co_return;
  co_await await_imports();
  const Seconds budget = budget_after(context.time_spent());
  if (context.run.ledger != 0) co_await judge_in_place(context, budget);
  co_await judge(context.run, budget);
  co_await follow_up_all(context, context.run.id);
}

void AlertKeeper::take_ended(RunId run) {
  const RunRow ended = store_.runs.get(run);
  if (!ended.is_follow_up) return;
  Alert alert = store_.alerts.find(store_.runs.spec(run).purpose.alert).value_or(Alert());
  if (!waits_for(alert, run)) return;
  alert.is_under_way = false;
  if (ended.ledger != 0) {
    // Its place has not heard of it, so a later run takes it up.
    alert.follow_ups.pop_back();
  } else {
    alert.inquiries.clear();
    if (alert.is_live()) give_up(alert, formatted("Its follow-up, run {}, was cancelled.", run));
  }
  save(alert);
}

void AlertKeeper::take_import(RunId run) {
  imports_.push_back(run);
  activity_.set_busy("alerts", true);
  imports_changed_.notify();
}

Async<> AlertKeeper::await_imports() {
  const Interest nothing_else;
  while (!imports_.empty()) co_await imports_changed_.wait(nothing_else);
}

Async<> AlertKeeper::run_for_ever() {
  const Interest nothing_else;
  for (;;) {
    while (imports_.empty()) co_await imports_changed_.wait(nothing_else);
    try {
      place_by_same_commit(store_, imports_.front());
      co_await judge(store_.runs.get(imports_.front()), Seconds::zero());
    } catch (const std::exception& error) {
      log_warning(formatted("run {}: cannot judge it for alerts: {}", imports_.front(), error.what()));
    }
    imports_.pop_front();
    activity_.set_busy("alerts", !imports_.empty());
    imports_changed_.notify();
  }
}

}  // namespace sweepd
