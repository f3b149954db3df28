#include "daemon/upload/notifier.hpp"

#include "base/text.hpp"
#include "daemon/alerts/alert_view.hpp"
#include "daemon/http/credentials.hpp"
#include "daemon/upload/notice_text.hpp"

namespace sweepd {
namespace {

void require_usable(const UploadTarget& target, const Location& file, const Call& call) {
  if (target.type != TargetType::kWebhook)
    reject(file, "'notify' takes webhooks, and {} is none; name it under 'upload'", target.name);
  require_user_of(target, call);
  const bool has_own = !value_or(call.request.as<FromSubmitter>().environment, target.url_env).empty();
  if (!target.url_env.empty() && !has_own && !call.is_among(target.users) && !own_address_of(target).empty())
    fail(
        Fault::kDenied,
        "the webhook {} would use sweepd's own {}, which serves only root and its 'users'; set that variable "
        "yourself, or ask to be added to its 'users' in the host file",
        target.name, target.url_env);
}

std::string first_failure(Store& store, const RunRow& run) {
  if (!run.reason.empty()) return run.reason;
  for (const TaskRow& task : store.tasks.list(run.id)) {
    if (task.state != TaskState::kSucceeded && !task.reason.empty())
      return formatted("{} of {}: {}", task.plan.job, task.plan.config, task.reason);
  }
  return "";
}

/// As its sweep is now, since an alert may be older than its `notify`. An import has read no sweep file.
Strings targets_for(Store& store, const Alert& alert) {
  std::vector<RunId> runs =
      ids_of(store.runs.of_line(store.runs.get(alert.raised_by).sweep_identity(), alert.line));
  std::ranges::sort(runs, std::greater());
  for (const RunId run : runs) {
    const RunSpec spec = store.runs.spec(run);
    if (!spec.purpose.traits().launches_are_files) return spec.notify;
  }
  return {};
}

}  // namespace

void Notifier::amend(Submission& submission, const Call& call) {
  const RunSpec& spec = submission.spec;
  const Location file{spec.recipe.sweep_dir / "sweep.yaml"};
  const std::vector<UploadTarget>& targets = host_.settings().uploads;
  for (const std::string& name : spec.upload.to) {
    if (const UploadTarget* target = find_target(targets, name);
        target != nullptr && target->type == TargetType::kWebhook)
      reject(file, "{} is a webhook, which takes news and no results; name it under 'notify'", name);
  }
  if (spec.notify.empty()) return;
  for (const std::string& name : delivery_order(targets, spec.notify)) {
    const UploadTarget& target = *find_target(targets, name);
    require_usable(target, file, call);
    if (own_address_of(target).empty() &&
        value_or(call.request.as<FromSubmitter>().environment, target.url_env).empty())
      submission.warnings.push_back(formatted(
          "{} is not set, for you or for sweepd, so messages to {} will wait for it", target.url_env, name));
  }
}

void Notifier::post(RunId run, const Strings& targets, const std::string& notice) {
  if (targets.empty()) return;
  store_.transact([&] {
    store_.outbox.add_notice(run, notice);
    for (const std::string& target : targets) {
      store_.outbox.ask(run, target, {}, true);
      store_.outbox.set_authorised(run, target, false);
    }
    courier_.renew_all(run, TargetType::kWebhook);
  });
}

void Notifier::take_change(const AlertChanged& change) {
  if (!change.event) return;
  const Alert& alert = change.alert;
  Strings targets = targets_for(store_, alert);
  // A run of another host has named its own, and this host has not vetted them.
  const RunRow raising = store_.runs.get(alert.raised_by);
  std::erase_if(targets, [&](const std::string& name) {
    const UploadTarget* target = find_target(host_.settings().uploads, name);
    return raising.ledger != 0 &&
           (target == nullptr || target->type != TargetType::kWebhook ||
            (!target->users.empty() && !is_among(raising.submitter.identity.uid, target->users)));
  });
  post(alert.raised_by, targets, notice_of(*change.event, alert_views(store_, {alert}).front(), host_.name));
}

void Notifier::take_ended(RunId id) {
  const RunRow run = store_.runs.get(id);
  if (run.state != RunState::kFailed || !run.is_night()) return;
  post(id, store_.runs.spec(id).notify, notice_of_failure(run, first_failure(store_, run), host_.name));
}

}  // namespace sweepd
