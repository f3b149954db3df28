#include "daemon/upload/courier.hpp"

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/identity.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "daemon/alerts/alert_text.hpp"
#include "daemon/alerts/alert_view.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/analysis/messages.hpp"
#include "daemon/core/commands.hpp"
#include "daemon/core/log.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/explain/messages.hpp"
#include "daemon/http/credentials.hpp"
#include "daemon/upload/comment_text.hpp"

namespace sweepd {
namespace {

/// A next try that is this near is waited for, or it would come after the next task, hours away.
constexpr double kWorthWaitingFor = 5;

AlertThread thread_of(const AlertView& alert) {
  AlertThread thread{alert.id,
                     formatted("Performance regression in {}: {}", alert.sweep, alerted_benchmarks(alert)),
                     alert_markdown(alert)};
  for (const std::string& news : alert.news) thread.comments.push_back(markdown_text(news));
  thread.is_closed = !is_open(alert.state);
  return thread;
}

Async<ComparisonView> compare_with_past(const Host& host, RunId run) {
  CompareRuns comparing{{host.layout.database()}, run};
  comparing.with_past = true;
  return call_worker(comparing);
}

/// A search's findings; or a run's regressions, against its baseline or the sweep's last good run. Runs with
/// the same title share an issue.
Async<> write_issue(const Host& host, Store& store, const RunViewer& viewer, DeliveryRequest& request) {
  RunStore& runs = store.runs;
  const RunRow run = runs.get(request.run);
  for (const AlertView& alert : alert_views(store, store.alerts.raised_by(run.id, WhichAlerts::kTold)))
    request.threads.push_back(thread_of(alert));
  // The host that measured it has filed the rest.
  if (run.presence != Presence::kOwn) co_return;
  Strings elsewhere;
  for (const Alert& alert : store.alerts.beside(run, WhichAlerts::kOpen))
    elsewhere.push_back(formatted("the issue of alert {} goes with run {}", alert.number, alert.raised_by));
  request.filed_elsewhere = join_some(elsewhere, 3);
  if (const auto findings = viewer.findings(run)) {
    request.issue_title = findings->title;
    if (findings->needs_attention) request.issue_body = findings->markdown;
    co_return;
  }
  const ComparisonView comparison = co_await compare_with_past(host, run.id);
  // The alerts say all that a comparison with the run before would.
  if (comparison.baseline_run && (!request.threads.empty() || !elsewhere.empty())) co_return;
  request.issue_title = "Performance regression in " + run.sweep;
  if (comparison.has_regression() && comparison.gate.state == GateState::kFailed)
    request.issue_body =
        gate_markdown(comparison.gate) +
        markdown_text(formatted("Run {} ({}) on {}{}.", run.id, run.label, host.name,
                                run.state == RunState::kSucceeded ? "" : ", which is partial")) +
        "\n\n" + comparison_markdown(comparison, false);
}

Async<> write_comment(const Host& host, RunStore& runs, const RunViewer& viewer, DeliveryRequest& request) {
  const RunRow run = runs.get(request.run);
  if (const auto findings = viewer.findings(run)) {
    request.issue_body = whole_lines_within(findings->markdown, kLongestGitHubText);
    co_return;
  }
  const ComparisonView comparison = co_await compare_with_past(host, run.id);
  const RunView view = viewer.view(run.id);
  request.issue_body = comment_text(view, comparison);
  for (const ExplanationView& one : view.sections.get<ExplanationsSection>().explanations) {
    if (has_ended(one.state)) request.explained_by = one.run;
  }
}

}  // namespace

void require_user_of(const UploadTarget& target, const Call& call) {
  if (!target.users.empty() && !call.is_among(target.users))
    fail(Fault::kDenied,
         "the upload target {} is only for {}; ask to be added to its 'users' in the host file", target.name,
         join_some(target.users, 5));
}

Async<DeliveryReply> Courier::call_transfer(UploadRow upload, UploadTarget target) {
  try {
    DeliveryRequest request = co_await describe_delivery(upload, target);
    Variables lent = lent_[upload.run];
    const uid_t owner = store_.runs.get(upload.run).submitter.identity.uid;
    const bool may_use_own = upload.is_authorised || is_among(owner, target.users);
    request.credentials = choose_credentials(lent, may_use_own ? own_credentials() : Variables());
    if (target.type == TargetType::kWebhook) {
      lent = lent_for_news_[owner];
      if (may_use_own || target.url_env.empty()) request.address = own_address_of(target);
      if (request.address.empty() || host_.is_private())
        request.address = value_or(lent, target.url_env, request.address);
    }
    // A private daemon has no proxies or certificates of its own.
    request.network = select_network_settings(host_.is_private() ? lent : own_variables());
    Worker worker(own_identity(), request);
    worker.on_part([&](const DeliveryRequest::Part& part) {
      store_.outbox.save_part(upload.id, part.first, part.second);
    });
    co_return co_await worker.answer();
  } catch (const Error& error) {
    DeliveryReply failure{.outcome = Outcome::kPassingFailure, .reason = error.what(), .is_in_doubt = true};
    co_return failure;
  }
}

Async<> Courier::try_upload(UploadRow upload) {
  const RunRow run = store_.runs.get(upload.run);
  const UploadTarget* known = find_target(host_.settings().uploads, upload.target);
  if (!rule_out(upload, known, store_.outbox.of_run(run.id), run.state, store_.runs.spec(run.id).upload)) {
    const UploadTarget target = *known;
    const Variables lent_before = lent_[run.id];
    renewed_.erase(upload.id);
    begin_try(upload, target.type, unix_time());
    store_.outbox.update(upload);
    const DeliveryReply reply = co_await call_transfer(upload, target);
    end_try(upload, reply, unix_time(), static_cast<double>(random_number() >> 11) * 0x1p-53);
    if (upload.state == UploadState::kQueued) store_.outbox.put_off_others(upload);
    const bool has_new_credentials = upload.state == UploadState::kWaiting && lent_[run.id] != lent_before;
    if (renewed_.contains(upload.id) || has_new_credentials || store_.runs.get(run.id).epoch != run.epoch)
      upload.state = UploadState::kQueued;
  }
  store_.outbox.update(upload);
  log_info(
      formatted("run {}: upload to {}: {} {}", run.id, upload.target, name_of(upload.state), upload.reason));
  return_credentials_if_done(run.id);
  changed_.notify();
}

Async<> Courier::deliver_due_uploads() {
  const Finally done([&] {
    is_delivering_ = false;
    outbox_changed_.notify();
  });
  Seconds wasted{0};
  for (auto upload = next(); upload && upload->next_try_at < unix_time() + kWorthWaitingFor;
       upload = next()) {
    // A receiver that is down must not cost a waiting run its host time.
    if (wasted.count() > kWorthWaitingFor && !store_.runs.queue(1).empty()) break;
    const Stopwatch clock;
    const Interest its_time{.timeout = Seconds(upload->next_try_at - unix_time())};
    if (*its_time.timeout > Seconds::zero()) {
      co_await outbox_changed_.wait(its_time);
    } else {
      co_await try_upload(*upload);
    }
    if (store_.outbox.get(upload->id).state == UploadState::kQueued) wasted += clock.elapsed();
  }
}

std::optional<double> Courier::look_at_outbox() {
  const auto upload = next();
  activity_.set_busy("outbox", upload.has_value());
  if (!upload) return std::nullopt;
  if (upload->next_try_at <= unix_time() && !std::exchange(is_delivering_, true))
    chores_.add({[this] { return deliver_due_uploads(); }, true});
  return upload->next_try_at;
}

void Courier::plan_deliveries() {
  try {
    look_at_outbox();
  } catch (const Error& error) {
    log_warning(formatted("cannot read the outbox: {}", error.what()));
  }
  outbox_changed_.notify();
}

Async<> Courier::run_for_ever() {
  for (bool has_woken_waiting = false;;) {
    Interest due;
    try {
      // This daemon may have credentials that the last one lacked.
      if (!has_woken_waiting) store_.outbox.wake_waiting(std::nullopt);
      has_woken_waiting = true;
      if (const auto at = look_at_outbox(); at && !is_delivering_) due.timeout = Seconds(*at - unix_time());
    } catch (const std::exception& error) {
      log_warning(formatted("cannot read the outbox: {}", error.what()));
      due.timeout = Seconds(10);
    }
    co_await outbox_changed_.wait(due);
  }
}

void Courier::return_credentials_if_done(RunId run) {
  const std::vector<UploadRow> all = store_.outbox.of_run(run);
  const std::vector<Alert> alerts = store_.alerts.raised_by(run, WhichAlerts::kAll);
  const bool has_issue_to_follow =
      std::any_of(all.begin(), all.end(),
                  [&](const UploadRow& upload) { return goes_to(TargetType::kGitHubIssue, upload); }) &&
      std::any_of(alerts.begin(), alerts.end(), [](const Alert& alert) { return alert.is_live(); });
  if (!has_issue_to_follow && !store_.explanations.is_awaited(run) &&
      std::none_of(all.begin(), all.end(), is_open_upload))
    lent_.erase(run);
}

bool Courier::goes_to(TargetType type, const UploadRow& upload) const {
  const UploadTarget* target = find_target(host_.settings().uploads, upload.target);
  return target != nullptr && target->type == type && upload.state != UploadState::kSkipped;
}

void Courier::renew(const UploadRow& upload) {
  store_.outbox.renew(upload.id);
  renewed_.insert(upload.id);
}

bool Courier::renew_all(RunId run, TargetType type) {
  bool has_any = false;
  for (const UploadRow& upload : store_.outbox.of_run(run)) {
    if (!goes_to(type, upload)) continue;
    renew(upload);
    has_any = true;
  }
  if (has_any) plan_deliveries();
  return has_any;
}

void Courier::renew_issues(RunId run, const Variables& environment) {
  if (renew_all(run, TargetType::kGitHubIssue)) lend_credentials(run, environment);
}

void Courier::lend_addresses(uid_t user, const Variables& environment) {
  Variables lent;
  for (const UploadTarget& target : host_.settings().uploads) {
    const std::string address(trim(value_or(environment, target.url_env)));
    if (!address.empty()) lent[target.url_env] = address;
  }
  if (lent.empty() && !host_.is_private()) return;
  lent.merge(select_network_settings(environment));
  Variables& held = lent_for_news_[user];
  const Variables before = held;
  overlay(held, lent);
  if (held == before) return;
  for (const UploadRow& upload : store_.outbox.backlog()) {
    if (goes_to(TargetType::kWebhook, upload) && upload.state == UploadState::kWaiting) renew(upload);
  }
  plan_deliveries();
}

void Courier::renew_comments(RunId run) {
  for (const UploadRow& upload : store_.outbox.of_run(run)) {
    if (!goes_to(TargetType::kGitHubComment, upload) || upload.ci.pull_request == 0) continue;
    renew(upload);
    plan_deliveries();
  }
  return_credentials_if_done(run);
}

void Courier::lend_credentials(RunId run, const Variables& environment) {
  Variables lent = select_credentials(environment);
  if (lent.empty() && !host_.is_private()) return;
  // What an earlier client lent for other services stays.
  Variables& held = lent_[run];
  lent = choose_credentials(lent, held);
  lent.merge(select_network_settings(environment));
  if (std::exchange(held, lent) == lent) return;
  store_.outbox.wake_waiting(run);
  plan_deliveries();
}

Async<DeliveryRequest> Courier::describe_delivery(UploadRow upload, UploadTarget target) const {
  DeliveryRequest request{host_.layout.root, host_.settings().access,           upload.run, upload.id, target,
                          upload.ci,         upload.stamp.value_or(unix_time())};
  if (target.type == TargetType::kGitHubIssue) co_await write_issue(host_, store_, viewer_, request);
  if (target.type == TargetType::kGitHubComment) co_await write_comment(host_, store_.runs, viewer_, request);
  co_return request;
}

}  // namespace sweepd
