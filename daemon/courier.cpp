#include "daemon/courier.hpp"

#include "base/clock.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "daemon/credentials.hpp"
#include "daemon/issue_text.hpp"
#include "daemon/upload_rules.hpp"
#include "daemon/workers.hpp"

namespace sweepd {
namespace {

/// A next try that is this near is waited for, or it would come after the next task, hours away.
constexpr double kWorthWaitingFor = 5;

/// The upload that is to be tried next, whether or not it is due.
std::optional<UploadRow> next_upload(Daemon& daemon) {
  const std::vector<UploadRow> backlog = daemon.store.outbox.backlog();
  std::optional<UploadRow> next;
  for (const UploadRow& upload : backlog) {
    const UploadTarget* target = find_target(daemon.host.uploads, upload.target);
    const auto is_needed = [&](const UploadRow& other) {
      return other.run == upload.run && is_listed(target->needs, other.target);
    };
    if (upload.state != UploadState::kQueued ||
        (target != nullptr && std::any_of(backlog.begin(), backlog.end(), is_needed)))
      continue;
    if (!next || upload.next_try_at < next->next_try_at) next = upload;
  }
  return next;
}

Async<DeliveryReply> call_transfer(Daemon& daemon, UploadRow upload, UploadTarget target) {
  try {
    DeliveryRequest request = co_await describe_delivery(daemon, upload, target);
    const Variables lent = daemon.lent_credentials[upload.run];
    request.credentials = choose_credentials(lent, own_credentials());
    request.network = network_settings(daemon, lent);
    WorkerCall call{own_identity(), Operation::kDeliver, request, Seconds(24 * 3600)};
    call.on_part = [&](const Json& part) {
      daemon.store.outbox.save_part(upload.id, part.at(0), part.at(1));
    };
    const Json answer = co_await call_worker(daemon, call);
    co_return answer.get<DeliveryReply>();
  } catch (const Error& error) {
    DeliveryReply failure{.outcome = Outcome::kPassingFailure, .reason = error.what(), .is_in_doubt = true};
    co_return failure;
  }
}

Async<> try_upload(Daemon& daemon, UploadRow upload) {
  Store& store = daemon.store;
  const RunRow run = store.runs.get(upload.run);
  const UploadTarget* known = find_target(daemon.host.uploads, upload.target);
  if (!rule_out(upload, known, store.outbox.of_run(run.id), run.state, store.runs.spec(run.id).upload)) {
    const UploadTarget target = *known;
    const Variables lent_before = daemon.lent_credentials[run.id];
    begin_try(upload, target.type, unix_time());
    store.outbox.update(upload);
    const DeliveryReply reply = co_await call_transfer(daemon, upload, target);
    end_try(upload, reply, unix_time(), static_cast<double>(random_number() >> 11) * 0x1p-53);
    if (upload.state == UploadState::kQueued) store.outbox.put_off_others(upload);
    const bool has_new_credentials =
        upload.state == UploadState::kWaiting && daemon.lent_credentials[run.id] != lent_before;
    if (has_new_credentials || store.runs.get(run.id).epoch != run.epoch) upload.state = UploadState::kQueued;
  }
  store.outbox.update(upload);
  log_info(
      formatted("run {}: upload to {}: {} {}", run.id, upload.target, name_of(upload.state), upload.reason));
  const std::vector<UploadRow> all = store.outbox.of_run(run.id);
  if (std::none_of(all.begin(), all.end(), is_open_upload)) daemon.lent_credentials.erase(run.id);
  daemon.changed.notify();
}

Async<> deliver_due_uploads(Daemon& daemon) {
  const Finally done([&] {
    daemon.is_delivering = false;
    daemon.outbox_changed.notify();
  });
  Seconds wasted{0};
  for (auto upload = next_upload(daemon); upload && upload->next_try_at < unix_time() + kWorthWaitingFor;
       upload = next_upload(daemon)) {
    // A receiver that is down must not cost a waiting run its host time.
    if (wasted.count() > kWorthWaitingFor && !daemon.store.runs.queue(1).empty()) break;
    const Stopwatch clock;
    const Interest its_time{.timeout = Seconds(upload->next_try_at - unix_time())};
    if (*its_time.timeout > Seconds::zero()) {
      co_await daemon.outbox_changed.wait(its_time);
    } else {
      co_await try_upload(daemon, *upload);
    }
    if (daemon.store.outbox.get(upload->id).state == UploadState::kQueued) wasted += clock.elapsed();
  }
}

void look_at_outbox(Daemon& daemon) {
  const auto upload = next_upload(daemon);
  daemon.next_delivery_at = upload ? std::optional(upload->next_try_at) : std::nullopt;
  daemon.note_busyness();
  if (!upload || upload->next_try_at > unix_time() || std::exchange(daemon.is_delivering, true)) return;
  daemon.chores.push_back({[&daemon] { return deliver_due_uploads(daemon); }, true});
  daemon.changed.notify();
}

}  // namespace

void skip_unwanted_uploads(Store& store, RunId id) {
  for (UploadRow& upload : store.outbox.of_run(id)) {
    if (is_open_upload(upload) &&
        skip_if_unwanted(upload, store.runs.get(id).state, store.runs.spec(id).upload))
      store.outbox.update(upload);
  }
}

void plan_deliveries(Daemon& daemon) {
  look_at_outbox(daemon);
  daemon.outbox_changed.notify();
}

Async<> run_courier(Daemon& daemon) {
  for (bool has_woken_waiting = false;;) {
    Interest due;
    try {
      // This daemon may have credentials that the last one lacked.
      if (!has_woken_waiting) daemon.store.outbox.wake_waiting(std::nullopt);
      has_woken_waiting = true;
      look_at_outbox(daemon);
      if (daemon.next_delivery_at && !daemon.is_delivering)
        due.timeout = Seconds(*daemon.next_delivery_at - unix_time());
    } catch (const Error& error) {
      log_warning(formatted("cannot read the outbox: {}", error.what()));
      due.timeout = Seconds(10);
    }
    co_await daemon.outbox_changed.wait(due);
  }
}

void lend_credentials(Daemon& daemon, RunId run, const Variables& environment) {
  Variables lent = select_credentials(environment);
  if (lent.empty() && !daemon.options.is_private) return;
  // What an earlier client lent for other services stays.
  Variables& held = daemon.lent_credentials[run];
  lent = choose_credentials(lent, held);
  lent.merge(select_network_settings(environment));
  if (std::exchange(held, lent) == lent) return;
  daemon.store.outbox.wake_waiting(run);
  plan_deliveries(daemon);
}

Variables network_settings(const Daemon& daemon, const Variables& clients_environment) {
  return select_network_settings(daemon.options.is_private ? clients_environment : own_variables());
}

Async<DeliveryRequest> describe_delivery(Daemon& daemon, UploadRow upload, UploadTarget target) {
  DeliveryRequest request{daemon.layout.root,
                          daemon.host.access,
                          upload.run,
                          upload.id,
                          target,
                          upload.ci,
                          upload.stamp.value_or(unix_time())};
  if (target.type != TargetType::kGitHubIssue) co_return request;
  const IssueText issue = co_await issue_text_of(daemon, upload.run);
  request.issue_title = issue.title;
  request.issue_body = issue.body;
  co_return request;
}

}  // namespace sweepd
