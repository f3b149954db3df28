#include "base/clock.hpp"
#include "base/text.hpp"
#include "daemon/api/messages.hpp"
#include "daemon/api/views.hpp"
#include "daemon/cli/command_line.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/place/messages.hpp"
#include "daemon/protocol/client.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/wire.hpp"
#include "daemon/run_cli/follow.hpp"
#include "daemon/run_cli/presenter.hpp"
#include "daemon/upload/feature.hpp"
#include "daemon/upload/messages.hpp"
#include "db/outbox.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {
namespace {

/// A CI job should not sit out an outage. The daemon goes on trying.
constexpr double kLongestWaitForATry = 90;

bool is_worth_waiting_for(const std::vector<UploadView>& uploads) {
  // One that has not been tried may be behind one that is stuck.
  bool is_any_stuck = false;
  for (const UploadView& upload : uploads) {
    const bool is_far_off = upload.next_try_at > iso_time(unix_time() + kLongestWaitForATry);
    is_any_stuck |= is_far_off || upload.state == UploadState::kWaiting;
    if (upload.state == UploadState::kQueued && !is_far_off &&
        !(is_any_stuck && upload.is_blocked.value_or(false)))
      return true;
  }
  return false;
}

bool is_settled_well(const UploadView& upload) {
  return upload.state == UploadState::kDelivered || upload.state == UploadState::kSkipped;
}

/// "upload to dashboard: delivered"
std::string describe_upload(const UploadView& upload) {
  return one_line(
      formatted(
          "upload to {}: {}{}{}{}{}", upload.target, name_of(upload.state),
          upload.state == UploadState::kDelivered && upload.partial.value_or(false) ? ", marked partial" : "",
          upload.next_try_at ? ", to be tried again at " + *upload.next_try_at : "",
          upload.reason ? ": " + *upload.reason : "",
          upload.may_have_duplicates
              ? "; a reply was lost, and Scribe cannot drop a duplicate, so a batch may be there twice"
              : ""),
      1200);
}

/// Follows a run's uploads, or just these `targets`, until each has ended, waits for credentials, or is not
/// to be tried again soon. It lends this process's credentials meanwhile. Returns them as they then stand.
std::vector<UploadView> await_uploads(Client& client, std::int64_t run, const Strings& targets = {}) {
  std::set<std::string> told;
  std::vector<UploadView> wanted;
  client.on_wait = [](bool /*is_connected*/) { return was_interrupted(); };
  for (WatchUploads request{.run = run_name(run)};;) {
    const Encoded<RunUploads> answer = client.call_encoded(request);
    if (answer.json.is_null()) break;
    const RunUploads reply = answer.decoded();
    request.seen = dump_json(reply.uploads);
    wanted = reply.uploads;
    std::erase_if(wanted, [&](const UploadView& upload) {
      return !targets.empty() && !is_listed(targets, upload.target);
    });
    if (!is_worth_waiting_for(wanted)) break;
    if (reply.is_behind_task.value_or(false) && told.insert("").second)
      tell("The upload waits for the end of the task that is being measured.");
    for (const UploadView& upload : wanted) {
      if (upload.state == UploadState::kQueued && upload.reason && told.insert(*upload.reason).second)
        tell(describe_upload(upload));
    }
  }
  client.on_wait = nullptr;
  return wanted;
}

/// A pod ends with its command, and the news of an alert goes with the run that raised it.
void await_all_of_ledger(Client& client, std::int64_t run) {
  for (const std::int64_t other : client.call(AskUndelivered{run_name(run)})) {
    for (const UploadView& upload : await_uploads(client, other)) {
      if (!is_settled_well(upload) && (upload.is_news || other != run))
        tell("warning: this is lost unless the host stays up: " + describe_upload(upload));
    }
  }
}

class UploadAccount : public Presenter {
 public:
  void add_options(CommandOptions& options, Asking asking) override {
    if (asking != Asking::kWaiting)
      options.flag("--upload", wish_.upload, "When the run ends, send it to the sweep's upload targets");
  }

  void add_fields(Sections& fields) override { fields.add(wish_); }

  bool settle(Client& client, const RunView& run) override {
    if (run.sections.get<PlaceSection>().history) {
      await_all_of_ledger(client, run.id);
      return true;
    }
    const std::vector<UploadView> uploads = run.sections.get<UploadsSection>().uploads;
    Strings open;
    for (const UploadView& upload : uploads) {
      if (!is_settled_well(upload) && !upload.is_news) open.push_back(upload.target);
    }
    if (open.empty()) return false;
    await_uploads(client, run.id, open);
    return true;
  }

  void present(const RunView& run, Presentation& shown) override {
    for (const UploadView& upload : run.sections.get<UploadsSection>().uploads) {
      shown.below += "The " + describe_upload(upload) + "\n";
      if (upload.state == UploadState::kDelivered)
        shown.markdown_items += "- " + markdown_text(describe_upload(upload)) + "\n";
      if (is_settled_well(upload) || upload.is_news || run.state == RunState::kRunning) continue;
      shown.failures.push_back(describe_upload(upload));
      shown.exit_status = 1;
    }
  }

  std::string describe_queue(const QueueView& queue) override {
    std::string text;
    for (const UploadView& upload : queue.sections.get<OutboxSection>().outbox)
      text += formatted("Run {}: {}\n", upload.run, describe_upload(upload));
    return text;
  }

 private:
  UploadWish wish_;
};

void print_v3(Session& session, const RunName& run) {
  const std::string lines = session.client().call(AskV3{.run = run});
  print(session.json ? "[" + join(split(lines, '\n'), ",\n") + "]\n" : lines);
}

int print_upload_plan(const Session& session, const UploadPlan& plan) {
  std::string text;
  bool has_problem = false;
  for (const UploadPlan::Planned& upload : plan.uploads) {
    has_problem |= upload.problem.has_value();
    const std::string remark = upload.problem.value_or("") + upload.note.value_or("");
    text += one_line(formatted("{} would get {}{}", upload.target, count_of(upload.parts.size(), "part"),
                               remark.empty() ? "" : ": " + remark),
                     1000) +
            "\n";
    for (const std::string& part : upload.parts) text += "  " + one_line(part, 2000) + "\n";
  }
  session.show(plan, text);
  return has_problem ? 1 : 0;
}

int command_upload(UploadRun& request, Session& session) {
  Client& client = session.client();
  if (request.dry_run) return print_upload_plan(session, client.call(PlanUploads{request}));
  const RunUploads asked = client.call(request);
  const RunUploads done{asked.run, await_uploads(client, asked.run, asked.targets.value_or(Strings()))};
  std::string text;
  for (const UploadView& upload : done.uploads) text += describe_upload(upload) + "\n";
  session.show(done, text);
  return std::all_of(done.uploads.begin(), done.uploads.end(), is_settled_well) ? 0 : 1;
}

}  // namespace

void add_upload_presenter(Presenters& presenters) {
  presenters.add<UploadAccount>();
  presenters.results_forms.push_back({"--v3", "As PyTorch v3 records, one a line", print_v3});
}

void add_upload_command(CommandLine& line) {
  auto [options, request] =
      line.add({"upload", "Deliver a run to upload targets, and wait; nothing goes twice",
                "upload last --to dashboard --dry-run"},
               command_upload);
  options.run(request.run)
      .repeated("--to", "TARGET", request.to,
                "An upload target of the host file; default the sweep's. Repeatable")
      .flag("--dry-run", request.dry_run, "Only say what would go where; it needs no credentials");
}

}  // namespace sweepd
