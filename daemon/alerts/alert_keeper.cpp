#include "daemon/alerts/alert_keeper.hpp"

#include "base/text.hpp"
#include "daemon/alerts/alert_view.hpp"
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
  for (const auto& [names, figures] : judgement.summary)
    summary.push_back(
        {names.at(0), names.at(1), {names.at(2), names.at(3)}, from_base64(figures), names.at(4)});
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
    store_.alerts.save(alert);
    events_.emit(AlertChanged{alert.raised_by, environment});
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
  if (!alert.is_live()) store_.runs.add_event(run, formatted("alert {} has recovered", alert.id));
  save(alert);
  return alert.is_live() ? std::nullopt : std::optional(alert);
}

Async<> AlertKeeper::judge(RunRow run, std::set<FollowUp> follow_up) {
  if (store_.runs.get(run.id).judged_epoch == run.epoch) co_return;
  const JudgeRun request{{host_.layout.database()}, run.id};
  Judgement judgement = co_await call_worker(request);
  std::vector<Alert> recovered;
  store_.transact([&] {
    store_.summaries.replace(run.id, summary_in(judgement));
    store_.runs.mark_judged(run.id, run.epoch);
    for (Alert& alert : judgement.alerts) {
      if (alert.id == 0) {
        alert.inquiries = inquiries_for(store_, alert, follow_up);
        save(alert);
      } else if (const auto ended = take_changes(alert, run.id)) {
        recovered.push_back(*ended);
      }
    }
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
  if (!alert.is_live()) {
    alert.inquiries.clear();
  } else if (inquiry == Inquiry::kExplain) {
    take_explanation(alert, explanation_views(store_, run).front(), trouble);
  } else if (!unbuilt.empty() && (!is_search || !trouble.empty())) {
    alert.inquiries.clear();
    alert.news.push_back(
        one_line(formatted("Run {} could not make the last good build again: {}", run, unbuilt), 1000));
  } else if (is_search) {
    take_bisection(alert, parse_json(store_.bisections.get(run).result).get<BisectionResult>(), run);
  } else if (!trouble.empty() && !comparison.has_worse_benchmark()) {
    alert.inquiries.clear();
    alert.news.push_back(one_line(formatted("Run {} could not confirm it: {}", run, trouble), 1000));
  } else {
    take_confirmation(alert, comparison);
  }
  save(alert);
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
    if (!obstacle.empty()) {
      alert.news.push_back(
          one_line(formatted("{}: {}.", what_cannot_be_done(alert.inquiries.front()), obstacle), 1000));
      alert.inquiries.erase(alert.inquiries.begin());
    }
    store_.transact([&] {
      alert.is_under_way = obstacle.empty();
      if (alert.is_under_way) alert.follow_ups.push_back(queue_.add_follow_up(context, run.spec));
      for (const EnvironmentRow& lock : run.locks) store_.environments.save(alert.follow_ups.back(), lock);
      save(alert);
    });
  }
}

Async<> AlertKeeper::conclude(RunContext& context, RunEnding& /*ending*/) {
  if (context.spec.purpose.alert != 0) {
    co_await take_outcome(context);
    co_return co_await follow_up(context, context.spec.purpose.alert);
  }
  if (context.run.is_follow_up) co_return;
  co_await await_imports();
  co_await judge(context.run, context.spec.follow_up);
  for (const Alert& alert : store_.alerts.raised_by(context.run.id)) co_await follow_up(context, alert.id);
}

void AlertKeeper::take_ended(RunId run) {
  if (!store_.runs.get(run).is_follow_up) return;
  Alert alert = store_.alerts.find(store_.runs.spec(run).purpose.alert).value_or(Alert());
  if (!waits_for(alert, run)) return;
  alert.is_under_way = false;
  alert.inquiries.clear();
  if (alert.is_live()) alert.news.push_back(formatted("Its follow-up, run {}, was cancelled.", run));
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
      co_await judge(store_.runs.get(imports_.front()), std::set<FollowUp>());
    } catch (const std::exception& error) {
      log_warning(formatted("run {}: cannot judge it for alerts: {}", imports_.front(), error.what()));
    }
    imports_.pop_front();
    activity_.set_busy("alerts", !imports_.empty());
    imports_changed_.notify();
  }
}

}  // namespace sweepd
