#include "base/clock.hpp"
#include "base/json.hpp"
#include "daemon/commands/commands.hpp"
#include "daemon/courier.hpp"
#include "daemon/upload_rules.hpp"
#include "daemon/views.hpp"
#include "daemon/workers.hpp"

namespace sweepd {
namespace {

/// The run's own CI job; for a run from outside CI, the caller's.
CiInfo filing_of(const Call& call, const RunSpec& spec) {
  return spec.ci.provider.empty() ? ci_of(call.request) : spec.ci;
}

Strings targets_of(const Call& call, const RunSpec& spec) {
  return delivery_order(call.daemon.host.uploads,
                        call.request.texts("to").empty() ? spec.upload.to : call.request.texts("to"));
}

Async<Json> plan_uploads(const Call& call) {
  Daemon& daemon = call.daemon;
  const RunRow run = call.run();
  const RunSpec spec = daemon.store.runs.spec(run.id);
  const Strings names = targets_of(call, spec);
  const std::vector<UploadTarget> targets = daemon.host.uploads;
  Json plans = Json::array();
  for (const std::string& name : names) {
    UploadRow upload{.run = run.id, .target = name, .ci = filing_of(call, spec)};
    for (const UploadRow& asked : daemon.store.outbox.of_run(run.id))
      upload = asked.target == name ? asked : upload;
    upload.is_forced = !call.request.texts("to").empty() || !has_ended(run.state);
    Json plan{{"target", name},
              {"type", find_target(targets, name)->type},
              {"parts", Json::array()},
              {"problem", nullptr}};
    if (rule_out(upload, find_target(targets, name), {}, run.state, spec.upload)) {
      plan["note"] = upload.reason;
    } else {
      DeliveryRequest request = co_await describe_delivery(daemon, upload, *find_target(targets, name));
      request.is_dry_run = true;
      const WorkerCall planning{own_identity(), Operation::kDeliver, request};
      const Json answer = co_await call_worker(daemon, planning);
      plan["parts"] = answer.at("planned");
      plan[answer.at("outcome") == "delivered" ? "note" : "problem"] = answer.at("reason");
    }
    plans.push_back(std::move(plan));
  }
  Json reply{{"run", run.id}, {"dry_run", true}, {"uploads", std::move(plans)}};
  co_return reply;
}

}  // namespace

CiInfo ci_of(const Request& request) {
  try {
    return request.has("ci") ? parse_json(request.text("ci")).get<CiInfo>() : CiInfo();
  } catch (const Json::exception&) {
    fail(Fault::kInput, "the field 'ci' is not the description of a CI job");
  }
}

void ask_for_uploads(const Call& call, RunId run) {
  Store& store = call.daemon.store;
  const RunSpec spec = store.runs.spec(run);
  const Strings names = targets_of(call, spec);
  store.transact([&] {
    for (const std::string& name : names)
      store.outbox.ask(run, name, filing_of(call, spec), !call.request.texts("to").empty());
  });
  lend_credentials(call.daemon, run, call.request.text_map("environment"));
  plan_deliveries(call.daemon);
}

Async<Json> handle_upload(const Call& call) {
  if (call.request.flag("dry_run")) co_return co_await plan_uploads(call);
  const RunRow run = call.own_run();
  ask_for_uploads(call, run.id);
  Json reply{{"run", run.id},
             {"targets", targets_of(call, call.daemon.store.runs.spec(run.id))},
             {"uploads", uploads_view(call.daemon, run.id)}};
  co_return reply;
}

Async<Json> handle_watch_uploads(const Call& call) {
  Daemon& daemon = call.daemon;
  const RunRow run = call.run();
  const std::vector<UploadRow> uploads = daemon.store.outbox.of_run(run.id);
  // Again with each request, as a daemon that has restarted has forgotten them.
  if (run.submitter.identity.uid == call.caller.identity.uid &&
      std::any_of(uploads.begin(), uploads.end(), is_open_upload))
    lend_credentials(daemon, run.id, call.request.text_map("environment"));
  const Interest a_while{.hung_up = call.caller.connection, .timeout = Seconds(10)};
  if (dump_json(uploads_view(daemon, run.id)) == call.request.text("seen"))
    co_await daemon.changed.wait(a_while);
  Json reply{{"run", run.id},
             {"uploads", uploads_view(daemon, run.id)},
             {"is_behind_task", daemon.current_step.has_value()}};
  co_return reply;
}

Async<Json> handle_v3(const Call& call) {
  const RunRow run = call.run();
  // It reads the run's files, which are their owner's.
  if (run.submitter.identity.uid != call.caller.identity.uid && !call.is_administrator())
    fail(Fault::kDenied, "only {} or root may export run {}", run.submitter.name, run.id);
  const DeliveryRequest request{.state_dir = call.daemon.layout.root,
                                .host = call.daemon.host.access,
                                .run = run.id,
                                .ci = filing_of(call, call.daemon.store.runs.spec(run.id)),
                                .stamp = unix_time(),
                                .is_dry_run = true};
  const WorkerCall writing{own_identity(), Operation::kWriteV3, request};
  co_return co_await call_worker(call.daemon, writing);
}

}  // namespace sweepd
