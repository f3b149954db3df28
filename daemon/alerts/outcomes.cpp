#include "daemon/alerts/outcomes.hpp"

#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/alerts/answer_alerts.hpp"
#include "daemon/alerts/findings.hpp"
#include "daemon/alerts/inquiries.hpp"
#include "daemon/explain/explanation_views.hpp"

namespace sweepd {
namespace {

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

/// Those that are to be confirmed, and those that have lasted.
std::vector<Alert> suspicions_to_keep(Store& store, RunId run, std::vector<Alert> suspicions,
                                      Seconds budget) {
  if (suspicions.empty()) return {};
  const RunSpec spec = store.runs.spec(run);
  std::vector<Alert*> to_confirm;
  for (Alert& alert : suspicions) {
    alert.inquiries = inquiries_for(store, alert, spec.follow_up);
    if (std::ranges::count(alert.inquiries, Inquiry::kConfirm) > 0) to_confirm.push_back(&alert);
  }
  if (!to_confirm.empty()) share_budget(to_confirm, budget, cost_of_confirming(store, run, spec));
  std::vector<Alert> kept;
  for (Alert& alert : suspicions) {
    if (alert.budget == Seconds::zero()) {
      // The next night judges it afresh, and may be able to confirm it.
      if (!alert.has_lasted) continue;
      const bool is_too_dear = std::ranges::count(to_confirm, &alert) > 0;
      leave_unconfirmed(
          alert,
          is_too_dear ? formatted("Confirming it would pass the budget of {}.", format_elapsed(budget)) : "");
    }
    kept.push_back(alert);
  }
  return kept;
}

/// `parts`, after any stored alert that one of them has joined.
std::vector<Alert> with_steps_of_host(Store& store, std::vector<Alert> parts) {
  std::vector<Alert> changed;
  for (Alert& known : store.alerts.beside(store.runs.get(parts.front().raised_by), WhichAlerts::kTold)) {
    bool has_grown = false;
    for (Alert& part : parts) has_grown |= join_step_of_host(part, known);
    if (has_grown) changed.push_back(known);
  }
  append(changed, parts);
  return changed;
}

}  // namespace

void give_up(Alert& alert, const std::string& why) {
  alert.inquiries.clear();
  if (alert.state == AlertState::kSuspected) return leave_unconfirmed(alert, why);
  alert.news.push_back(one_line(why, 1000));
}

void pass_over(Alert& alert, const std::string& obstacle) {
  const std::string why = formatted("{}: {}.", what_cannot_be_done(alert.inquiries.front()), obstacle);
  alert.inquiries.erase(alert.inquiries.begin());
  if (alert.state == AlertState::kSuspected) return leave_unconfirmed(alert, why);
  alert.news.push_back(one_line(why, 1000));
}

std::vector<Alert> alerts_after_night(Store& store, RunId run, const std::vector<Alert>& judged,
                                      Seconds budget) {
  std::vector<Alert> changed;
  std::vector<Alert> suspicions;
  for (const Alert& one : judged) {
    if (one.id == 0) {
      suspicions.push_back(one);
    } else if (Alert alert = store.alerts.find(one.id).value(); alert.is_live()) {
      update_alert(alert, one, run);
      changed.push_back(std::move(alert));
    }
  }
  append(changed, suspicions_to_keep(store, run, std::move(suspicions), budget));
  return changed;
}

std::vector<Alert> alerts_after_follow_up(const RunContext& context, Alert alert,
                                          const ComparisonView& comparison) {
  Store& store = context.store;
  const RunId run = context.run.id;
  const Inquiry inquiry = alert.inquiries.front();
  const bool is_search = inquiry == Inquiry::kCommits || inquiry == Inquiry::kPackages;
  alert.is_under_way = false;
  alert.inquiries.erase(alert.inquiries.begin());
  const std::string unbuilt = unbuilt_baseline(context);
  const std::string trouble = store.runs.get(run).reason;
  std::vector<Alert> parts;
  if (!alert.is_live()) {
    alert.inquiries.clear();
  } else if (inquiry == Inquiry::kExplain) {
    take_explanation(alert, explanation_views(store, run).front(), trouble);
  } else if (!unbuilt.empty() && (!is_search || !trouble.empty())) {
    give_up(alert, formatted("Run {} could not make the last good build again: {}", run, unbuilt));
  } else if (is_search) {
    take_bisection(alert, parse_json(store.bisections.get(run).result).get<BisectionResult>(), run);
  } else if (!trouble.empty() && comparison.comparisons.empty()) {
    give_up(alert, formatted("Run {} could not confirm it: {}", run, trouble));
  } else if (alert.is_of_answers) {
    take_confirmation_of_answers(alert, comparison);
  } else {
    // What is left is for a second confirmation.
    alert.budget = std::max(alert.budget - context.time_spent(), Seconds(1));
    parts = take_confirmation(alert, comparison);
  }
  parts.insert(parts.begin(), alert);
  return with_steps_of_host(store, std::move(parts));
}

void keep_own_follow_up(Alert& arrived, const Alert& known) {
  if (!known.is_under_way || !arrived.is_live() || arrived.inquiries != known.inquiries ||
      arrived.last_good_run != known.last_good_run || arrived.follow_ups.size() >= known.follow_ups.size())
    return;
  arrived.follow_ups = known.follow_ups;
  arrived.is_under_way = true;
}

}  // namespace sweepd
