#include "daemon/alerts/alert_keeper.hpp"

#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/alerts/alert_view.hpp"
#include "daemon/alerts/answer_alerts.hpp"
#include "daemon/alerts/commit_order.hpp"
#include "daemon/alerts/events.hpp"
#include "daemon/alerts/findings.hpp"
#include "daemon/alerts/inquiries.hpp"
#include "daemon/core/log.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/explain/explanation_views.hpp"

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

/// Why the first config could not be built; empty if it could.
std::string unbuilt_baseline(const RunContext& context) {
  for (const TaskRow& task : context.store.tasks.list(context.run.id)) {
    if (task.plan.config == context.spec.baseline && task.state == TaskState::kEnvFailed) return task.reason;
  }
  return "";
}

std::string what_cannot_be_done(Inquiry inquiry) {
  if (inquiry == Inquiry::kConfirm) return "It cannot be confirmed";
  if (inquiry == Inquiry::kExplain) return "It cannot be explained";
  return formatted("Its {} cannot be bisected", name_of(inquiry));
}

/// Ends its inquiries.
void give_up(Alert& alert, const std::string& why) {
  alert.inquiries.clear();
  if (alert.state == AlertState::kSuspected) return leave_unconfirmed(alert, why);
  alert.news.push_back(one_line(why, 1000));
}

/// Goes on to its next inquiry.
void pass_over(Alert& alert, const std::string& obstacle) {
  const std::string why = formatted("{}: {}.", what_cannot_be_done(alert.inquiries.front()), obstacle);
  alert.inquiries.erase(alert.inquiries.begin());
  if (alert.state == AlertState::kSuspected) return leave_unconfirmed(alert, why);
  alert.news.push_back(one_line(why, 1000));
}

void take_explanation(Alert& alert, const ExplanationView& view, const std::string& trouble) {
  if (view.explanation) alert.cause = explanation_sentence(view);
  alert.news.push_back(one_line(view.explanation
                                    ? formatted("Run {} profiled it. {}", view.run, alert.cause)
                                    : formatted("Run {} could not explain it: {}", view.run, trouble),
                                1500));
}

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

std::optional<Alert> AlertKeeper::take_changes(const Alert& judged, RunId run) {
  Alert alert = store_.alerts.find(judged.id).value();
  if (!alert.is_live()) return std::nullopt;
  update_alert(alert, judged, run);
  if (alert.state == AlertState::kRecovered)
    store_.runs.add_event(run, formatted("alert {} has recovered", alert.number));
  save(alert);
  return alert.is_live() ? std::nullopt : std::optional(alert);
}

void AlertKeeper::take_suspicions(RunId run, std::vector<Alert> suspicions, Seconds budget) {
  if (suspicions.empty()) return;
  const RunSpec spec = store_.runs.spec(run);
  std::vector<Alert*> to_confirm;
  for (Alert& alert : suspicions) {
    alert.inquiries = inquiries_for(store_, alert, spec.follow_up);
    if (std::ranges::count(alert.inquiries, Inquiry::kConfirm) > 0) to_confirm.push_back(&alert);
  }
  if (!to_confirm.empty()) share_budget(to_confirm, budget, cost_of_confirming(store_, run, spec));
  for (Alert& alert : suspicions) {
    if (alert.budget == Seconds::zero()) {
      // The next night judges it afresh, and may be able to confirm it.
      if (!alert.has_lasted) continue;
      const bool is_too_dear = std::ranges::count(to_confirm, &alert) > 0;
      leave_unconfirmed(
          alert,
          is_too_dear ? formatted("Confirming it would pass the budget of {}.", format_elapsed(budget)) : "");
    }
    save(alert);
  }
}

Async<> AlertKeeper::judge(RunRow run, Seconds budget) {
  if (store_.runs.get(run.id).judged_epoch == run.epoch) co_return;
  const JudgeRun request{{host_.layout.database()}, run.id};
  Judgement judgement = co_await call_worker(request);
  std::vector<Alert> recovered;
  store_.transact([&] {
    store_.summaries.replace(run.id, summary_in(judgement));
    store_.runs.mark_judged(run.id, run.epoch);
    std::vector<Alert> suspicions;
    for (const Alert& alert : judgement.alerts) {
      if (alert.id == 0) {
        suspicions.push_back(alert);
      } else if (const auto ended = take_changes(alert, run.id)) {
        recovered.push_back(*ended);
      }
    }
    take_suspicions(run.id, std::move(suspicions), budget);
  });
  for (const Alert& alert : recovered) co_await call_off(alert);
}

Async<> AlertKeeper::take_outcome(const RunContext& context) {
  const RunId run = context.run.id;
  Alert alert = store_.alerts.find(context.spec.purpose.alert).value();
  if (context.is_cancelled() || !waits_for(alert, run)) co_return;
  const Inquiry inquiry = alert.inquiries.front();
  const bool is_search = inquiry == Inquiry::kCommits || inquiry == Inquiry::kPackages;
  ComparisonView comparison;
  const CompareRuns comparing{{host_.layout.database()}, run};
  if (inquiry == Inquiry::kConfirm) comparison = co_await call_worker(comparing);
  alert = store_.alerts.find(alert.id).value();  // It may have been acknowledged meanwhile.
  alert.is_under_way = false;
  alert.inquiries.erase(alert.inquiries.begin());
  const std::string unbuilt = unbuilt_baseline(context);
  const std::string trouble = store_.runs.get(run).reason;
  std::vector<Alert> others;
  if (!alert.is_live()) {
    alert.inquiries.clear();
  } else if (inquiry == Inquiry::kExplain) {
    take_explanation(alert, explanation_views(store_, run).front(), trouble);
  } else if (!unbuilt.empty() && (!is_search || !trouble.empty())) {
    give_up(alert, formatted("Run {} could not make the last good build again: {}", run, unbuilt));
  } else if (is_search) {
    take_bisection(alert, parse_json(store_.bisections.get(run).result).get<BisectionResult>(), run);
  } else if (!trouble.empty() && comparison.comparisons.empty()) {
    give_up(alert, formatted("Run {} could not confirm it: {}", run, trouble));
  } else if (alert.is_of_answers) {
    take_confirmation_of_answers(alert, comparison);
  } else {
    // What is left is for a second confirmation.
    alert.budget = std::max(alert.budget - context.time_spent(), Seconds(1));
    others = take_confirmation(alert, comparison);
  }
  store_.transact([&] {
    save_outcome(alert);
    for (Alert& other : others) save_outcome(other);
  });
}

void AlertKeeper::save_outcome(Alert& alert) {
  for (Alert& known : store_.alerts.beside(store_.runs.get(alert.raised_by), WhichAlerts::kTold)) {
    if (join_step_of_host(alert, known)) save(known);
  }
  save(alert);
}

RunId AlertKeeper::queue_follow_up(const RunContext& context, const Alert& alert, const RunSpec& spec) {
  if (alert.is_told())
    return queue_.add_follow_up(context, spec, formatted("alert{}", alert.number), Priority::kLow);
  const bool is_awaited = context.spec.origin.fail_on_regression;
  return queue_.add_follow_up(context, spec, formatted("confirm{}", alert.raised_by),
                              is_awaited ? context.run.priority : Priority::kLow);
}

Async<> AlertKeeper::follow_up(const RunContext& context, std::int64_t id) {
  const auto is_due = [](const Alert& alert) {
    return alert.is_live() && !alert.is_under_way && !alert.inquiries.empty();
  };
  for (Alert alert = store_.alerts.find(id).value(); is_due(alert);) {
    FollowUpRun run;
    std::string obstacle;
    try {
      run = co_await plan_inquiry(context, alert);
    } catch (const Error& error) {
      if (error.fault() == Fault::kUnreachable || error.fault() == Fault::kNoSpace) throw;
      obstacle = context.conceal(error.what());
    }
    alert = store_.alerts.find(id).value();
    if (!is_due(alert)) break;
    if (!obstacle.empty()) pass_over(alert, obstacle);
    store_.transact([&] {
      alert.is_under_way = obstacle.empty();
      if (alert.is_under_way) alert.follow_ups.push_back(queue_follow_up(context, alert, run.spec));
      for (const EnvironmentRow& lock : run.locks) store_.environments.save(alert.follow_ups.back(), lock);
      save(alert);
    });
  }
}

Async<> AlertKeeper::follow_up_all(const RunContext& context, RunId night) {
  for (const Alert& alert : store_.alerts.raised_by(night, WhichAlerts::kAll))
    co_await follow_up(context, alert.id);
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
  co_await judge(context.run, budget_after(context.time_spent()));
  co_await follow_up_all(context, context.run.id);
}

void AlertKeeper::take_ended(RunId run) {
  if (!store_.runs.get(run).is_follow_up) return;
  Alert alert = store_.alerts.find(store_.runs.spec(run).purpose.alert).value_or(Alert());
  if (!waits_for(alert, run)) return;
  alert.is_under_way = false;
  alert.inquiries.clear();
  if (alert.is_live()) give_up(alert, formatted("Its follow-up, run {}, was cancelled.", run));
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
