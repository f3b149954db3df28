#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/alerts/events.hpp"
#include "daemon/api/worker_messages.hpp"
#include "daemon/core/activity.hpp"
#include "daemon/core/chores.hpp"
#include "daemon/core/commands.hpp"
#include "daemon/core/host.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/core/workers.hpp"
#include "daemon/explain/events.hpp"
#include "daemon/http/credentials.hpp"
#include "daemon/http/outcome.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/wire.hpp"
#include "daemon/queue/active_runs.hpp"
#include "daemon/queue/run_viewer.hpp"
#include "daemon/queue/wiring.hpp"
#include "daemon/run/extension.hpp"
#include "daemon/score/events.hpp"
#include "daemon/upload/courier.hpp"
#include "daemon/upload/feature.hpp"
#include "daemon/upload/messages.hpp"
#include "daemon/upload/notifier.hpp"
#include "daemon/upload/upload_rules.hpp"
#include "db/database.hpp"
#include "db/outbox.hpp"
#include "db/run_store.hpp"
#include "db/store.hpp"
#include "sweeps/read/upload_sections.hpp"
#include "sweeps/spec/ci.hpp"
#include "sweeps/spec/spec.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {
namespace {

/// The run's own CI job; for a run from outside CI, the caller's.
CiInfo filing_of(const FromSubmitter& request, const RunSpec& spec) {
  return spec.origin.ci.provider.empty() ? request.ci_info() : spec.origin.ci;
}

bool is_to_be_uploaded(const RunSpec& spec, const Request& request) {
  const bool is_always =
      spec.upload.always && spec.purpose.explained_run() == 0 && !spec.origin.fills_history;
  return is_always || request.as<UploadWish>().upload;
}

UploadView upload_view(const UploadRow& upload) {
  const bool has_next_try = upload.state == UploadState::kQueued && upload.next_try_at > 0;
  return {upload.run,
          upload.target,
          upload.state,
          unless_empty(upload.reason),
          upload.tries,
          has_next_try ? iso_time(upload.next_try_at) : Text(),
          upload.may_have_repeated};
}

class Uploading : public RunExtension {
 public:
  Uploading(const Host& host, Store& store, Signal& changed, Chores& chores, IdleWatch& activity,
            const RunViewer& viewer)
      : courier(host, store, changed, chores, activity, viewer), host_(host), store_(store) {}

  void amend(Submission& submission, const Call& call) override {
    if (is_to_be_uploaded(submission.spec, call.request))
      require_credentials(targets_of({}, submission.spec, call), call.request.as<FromSubmitter>(), call);
  }

  /// Skips the uploads that a run in its state does not want, and starts the rest.
  void take_ended(RunId run) {
    courier.plan_deliveries();  // First, as it cannot fail. They start later.
    for (UploadRow& upload : store_.outbox.of_run(run)) {
      if (is_open_upload(upload) &&
          skip_if_unwanted(upload, store_.runs.get(run).state, store_.runs.spec(run).upload))
        store_.outbox.update(upload);
    }
    courier.return_credentials_if_done(run);
  }

  bool needs_files_of(RunId run) override {
    const std::vector<UploadRow> uploads = store_.outbox.of_run(run);
    return std::any_of(uploads.begin(), uploads.end(), is_open_upload);
  }

  [[nodiscard]] Strings targets_of(const UploadRun& request, const RunSpec& spec, const Call& call) const {
    if (const RunId subject = spec.purpose.explained_run(); subject != 0)
      fail(Fault::kInput,
           "profiled launches are no measurements, and their files stay on this host; upload run {}",
           subject);
    Strings names =
        delivery_order(host_.settings().uploads, request.to.empty() ? spec.upload.to : request.to);
    for (const std::string& name : names) require_user_of(*find_target(host_.settings().uploads, name), call);
    return names;
  }

  /// Refuses at once what only the daemon's own credentials could deliver, if those are not for this caller.
  void require_credentials(const Strings& names, const FromSubmitter& request, const Call& call) const {
    for (const std::string& name : names) {
      const UploadTarget& target = *find_target(host_.settings().uploads, name);
      if (!call.is_among(target.users) && has_credentials_for(target, own_credentials()) &&
          !has_credentials_for(target, select_credentials(request.environment)))
        fail(Fault::kDenied,
             "the upload target {} would use sweepd's own credentials, which serve only root and its "
             "'users'; set "
             "credentials of your own, or ask to be added to its 'users' in the host file",
             name);
    }
  }

  /// Puts the run in the outbox, and returns the targets. It joins a transaction under way.
  Strings ask(RunId run, const UploadRun& request, const Call& call) {
    const RunSpec spec = store_.runs.spec(run);
    Strings names = targets_of(request, spec, call);
    require_credentials(names, request, call);
    const std::vector<Alert> alerts = store_.alerts.beside(store_.runs.get(run), WhichAlerts::kAll);
    const auto ask_for = [&](RunId of_run, const std::string& name, bool is_forced) {
      store_.outbox.ask(of_run, name, filing_of(request, store_.runs.spec(of_run)), is_forced);
      store_.outbox.set_authorised(of_run, name, call.is_administrator());
    };
    store_.transact([&] {
      for (const std::string& name : names) {
        // An alert's issue goes with the run that raised it, which may not have been uploaded.
        const bool files_issues =
            find_target(host_.settings().uploads, name)->type == TargetType::kGitHubIssue;
        for (const Alert& alert : alerts) {
          if (files_issues && alert.is_live() && alert.raised_by != run) ask_for(alert.raised_by, name, true);
        }
        ask_for(run, name, !request.to.empty());
      }
    });
    // A CI job's token dies with the job, so the issues of earlier nights need tonight's.
    for (const Alert& alert : alerts) {
      if (alert.is_live()) courier.renew_issues(alert.raised_by, request.environment);
    }
    courier.lend_addresses(call.identity.uid, request.environment);
    courier.lend_credentials(run, request.environment);
    courier.return_credentials_if_done(run);
    courier.plan_deliveries();
    return names;
  }

  [[nodiscard]] std::vector<UploadView> of_run(RunId run) const {
    std::vector<UploadView> views;
    const RunState state = store_.runs.get(run).state;
    for (const UploadRow& upload : store_.outbox.of_run(run)) {
      const UploadTarget* target = find_target(host_.settings().uploads, upload.target);
      UploadView view = upload_view(upload);
      view.is_blocked =
          target != nullptr && std::any_of(views.begin(), views.end(), [&](const UploadView& earlier) {
            return is_listed(target->needs, earlier.target) && earlier.state != UploadState::kDelivered;
          });
      view.is_news = target != nullptr && target->type == TargetType::kWebhook;
      view.partial = has_ended(state) && state != RunState::kSucceeded && !view.is_news;
      views.push_back(std::move(view));
    }
    return views;
  }

  Courier courier;

 private:
  const Host& host_;
  Store& store_;
};

class UploadsDescriber : public RunDescriber {
 public:
  UploadsDescriber(const Uploading& uploading, Outbox& outbox) : uploading_(uploading), outbox_(outbox) {}

  void describe_run(const RunRow& run, const RunSpec& /*spec*/, Sections& sections) override {
    sections.add(UploadsSection{uploading_.of_run(run.id)});
  }

  void describe_queue(Sections& sections) override {
    OutboxSection section;
    for (const UploadRow& upload : outbox_.backlog()) section.outbox.push_back(upload_view(upload));
    sections.add(section);
  }

 private:
  const Uploading& uploading_;
  Outbox& outbox_;
};

void listen_for_uploads(Events& events, Uploading& uploading, Notifier& notifier, Store& store) {
  Outbox& outbox = store.outbox;
  events.on<RunRequested>([&uploading, &store](const RunRequested& event) {
    const Request& request = event.call.request;
    uploading.courier.lend_addresses(event.call.identity.uid, request.as<FromSubmitter>().environment);
    if (is_to_be_uploaded(store.runs.spec(event.run), request))
      uploading.ask(event.run, request.as<UploadRun>(), event.call);
  });
  events.on<RunEnded>([&uploading](const RunEnded& event) { uploading.take_ended(event.run); });
  events.on<RunEnded>([&notifier](const RunEnded& event) { notifier.take_ended(event.run); });
  events.on<RunRetried>([&outbox](const RunRetried& event) { outbox.reopen(event.run); });
  events.on<RunScored>([&outbox](const RunScored& event) { outbox.mark_outdated(event.run); });
  events.on<AlertChanged>([&uploading, &notifier, &store](const AlertChanged& event) {
    if (event.alert.is_suspicion())
      return uploading.courier.return_credentials_if_done(event.alert.raised_by);
    uploading.courier.lend_addresses(store.runs.get(event.alert.raised_by).submitter.identity.uid,
                                     event.environment);
    uploading.courier.renew_issues(event.alert.raised_by, event.environment);
    notifier.take_change(event);
  });
  events.on<RunExplained>(
      [&uploading](const RunExplained& event) { uploading.courier.renew_comments(event.run); });
}

Async<UploadPlan> plan_uploads(const UploadRun& request, const Call& call, const Host& host, Store& store,
                               const Uploading& uploading) {
  const RunRow run = find_own_run(store, request.run, call);
  const RunSpec spec = store.runs.spec(run.id);
  const std::vector<UploadTarget> targets = host.settings().uploads;
  UploadPlan plan{run.id};
  for (const std::string& name : uploading.targets_of(request, spec, call)) {
    const UploadTarget* target = find_target(targets, name);
    UploadRow upload{.run = run.id, .target = name, .ci = filing_of(request, spec)};
    for (const UploadRow& asked : store.outbox.of_run(run.id)) upload = asked.target == name ? asked : upload;
    upload.is_forced = !request.to.empty() || !has_ended(run.state);
    UploadPlan::Planned& planned = plan.uploads.emplace_back(UploadPlan::Planned{name, target->type});
    if (rule_out(upload, target, {}, run.state, spec.upload)) {
      planned.note = upload.reason;
      continue;
    }
    DeliveryRequest delivery = co_await uploading.courier.describe_delivery(upload, *target);
    delivery.is_dry_run = true;
    const DeliveryReply reply = co_await call_worker(delivery);
    planned.parts = reply.planned;
    if (reply.outcome == Outcome::kDelivered) planned.note = reply.reason;
    if (reply.outcome != Outcome::kDelivered) planned.problem = reply.reason;
  }
  co_return plan;
}

/// `upload` is two requests under one name.
struct UploadOrPlan : UploadRun {
  using Reply = Json;
};

Async<Json> answer_upload(const UploadOrPlan& request, const Call& call, const Host& host, Store& store,
                          Uploading& uploading) {
  if (request.dry_run) {
    const UploadPlan plan = co_await plan_uploads(request, call, host, store, uploading);
    co_return Json(plan);
  }
  RunUploads reply{find_own_run(store, request.run, call).id};
  reply.targets = uploading.ask(reply.run, request, call);
  reply.uploads = uploading.of_run(reply.run);
  co_return Json(reply);
}

Async<RunUploads> answer_watch_uploads(const WatchUploads& request, const Call& call, Store& store,
                                       Signal& changed, const ActiveRuns& active, Uploading& uploading) {
  const RunRow run = find_run(store, request.run);
  // Again with each request, as a daemon that has restarted has forgotten them.
  if (call.is_owner_of(run) && uploading.needs_files_of(run.id))
    uploading.courier.lend_credentials(run.id, request.environment);
  const Interest a_while{.hung_up = call.connection, .timeout = Seconds(10)};
  if (dump_json(uploading.of_run(run.id)) == request.seen) co_await changed.wait(a_while);
  const RunUploads reply{
      .run = run.id, .uploads = uploading.of_run(run.id), .is_behind_task = active.is_any_step_in_flight()};
  co_return reply;
}

Async<std::string> answer_v3(const AskV3& request, const Call& call, const Host& host, Store& store) {
  const RunRow run = find_run(store, request.run);
  // It reads the run's files, which are their owner's.
  if (!call.may_change(run))
    fail(Fault::kDenied, "only {} or root may export run {}", run.submitter.name, run.id);
  return call_worker(WriteV3{{.state_dir = host.layout.root,
                              .host = host.settings().access,
                              .run = run.id,
                              .ci = filing_of(request, store.runs.spec(run.id)),
                              .stamp = unix_time(),
                              .is_dry_run = true}});
}

}  // namespace

void install_upload(Wiring& daemon) {
  auto& uploading = daemon.extensions.add<Uploading>(daemon.host, daemon.store, daemon.changed, daemon.chores,
                                                     daemon.activity, daemon.viewer);
  daemon.describers.add<UploadsDescriber>(uploading, daemon.store.outbox);
  auto& notifier = daemon.extensions.add<Notifier>(daemon.host, daemon.store, uploading.courier);
  listen_for_uploads(daemon.events, uploading, notifier, daemon.store);
  daemon.loop.start(uploading.courier.run_for_ever());
  daemon.commands.add(Lane::kSubmissions, answer_upload, daemon.host, daemon.store, uploading);
  daemon.commands.add(answer_watch_uploads, daemon.store, daemon.changed, daemon.active, uploading);
  daemon.commands.add(Lane::kReports, answer_v3, daemon.host, daemon.store);
}

}  // namespace sweepd
