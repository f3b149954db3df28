#include "daemon/cli/uploading.hpp"

#include <set>
#include "base/clock.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/follow.hpp"
#include "daemon/cli/output.hpp"

namespace sweepd {
namespace {

/// A CI job should not sit out an outage. The daemon goes on trying.
constexpr double kLongestWaitForATry = 90;

bool is_worth_waiting_for(const Json& uploads) {
  // One that has not been tried may be behind one that is stuck.
  bool is_any_stuck = false;
  for (const Json& upload : uploads) {
    const bool is_far_off = !upload.at("next_try_at").is_null() &&
                            shown(upload.at("next_try_at")) > iso_time(unix_time() + kLongestWaitForATry);
    is_any_stuck |= is_far_off || upload.at("state") == "waiting";
    if (upload.at("state") == "queued" && !is_far_off && !(is_any_stuck && upload.at("is_blocked") == true))
      return true;
  }
  return false;
}

int print_upload_plan(const Arguments& arguments, const Json& plan) {
  std::string text;
  bool has_problem = false;
  for (const Json& upload : plan.at("uploads")) {
    has_problem |= !upload.at("problem").is_null();
    const std::string remark = shown(upload.at("problem")) + upload.value("note", "");
    text +=
        one_line(formatted("{} would get {}{}", shown(upload.at("target")),
                           count_of(upload.at("parts").size(), "part"), remark.empty() ? "" : ": " + remark),
                 1000) +
        "\n";
    for (const Json& part : upload.at("parts")) text += "  " + one_line(shown(part), 2000) + "\n";
  }
  arguments.json ? print_json(plan) : print(text);
  return has_problem ? 1 : 0;
}

}  // namespace

std::string describe_upload(const Json& upload) {
  const bool is_delivered = upload.at("state") == "delivered";
  return one_line(
      formatted("upload to {}: {}{}{}{}{}", shown(upload.at("target")), shown(upload.at("state")),
                is_delivered && upload.value("partial", false) ? ", marked partial" : "",
                upload.at("next_try_at").is_null()
                    ? ""
                    : ", to be tried again at " + shown(upload.at("next_try_at")),
                upload.at("reason").is_null() ? "" : ": " + shown(upload.at("reason")),
                upload.at("may_have_duplicates") == true
                    ? "; a reply was lost, and Scribe cannot drop a duplicate, so a batch may be there twice"
                    : ""),
      1200);
}

Json await_uploads(Client& client, const Json& run, const Strings& targets) {
  std::set<std::string> told;
  Json wanted = Json::array();
  client.on_wait = [](bool /*is_connected*/) { return was_interrupted(); };
  for (std::string seen;;) {
    const Json reply = client.call("watch-uploads", client.with_submitter({{"run", run}, {"seen", seen}}));
    if (reply.is_null()) break;
    seen = dump_json(reply.at("uploads"));
    wanted = Json::array();
    std::copy_if(reply.at("uploads").begin(), reply.at("uploads").end(), std::back_inserter(wanted),
                 [&](const Json& upload) {
                   return targets.empty() || is_listed(targets, shown(upload.at("target")));
                 });
    if (!is_worth_waiting_for(wanted)) break;
    if (reply.value("is_behind_task", false) && told.insert("").second)
      tell("The upload waits for the end of the task that is being measured.");
    for (const Json& upload : wanted) {
      if (upload.at("state") == "queued" && !upload.at("reason").is_null() &&
          told.insert(upload.at("reason")).second)
        tell(describe_upload(upload));
    }
  }
  client.on_wait = nullptr;
  return wanted;
}

bool are_all_delivered(const Json& uploads) {
  return std::all_of(uploads.begin(), uploads.end(), [](const Json& upload) {
    return upload.at("state") == "delivered" || upload.at("state") == "skipped";
  });
}

int command_upload(const Arguments& arguments) {
  Client client(arguments.socket);
  const Json asked = client.call(
      "upload",
      client.with_submitter({{"run", arguments.run}, {"to", arguments.to}, {"dry_run", arguments.dry_run}}));
  if (arguments.dry_run) return print_upload_plan(arguments, asked);
  const Json uploads = await_uploads(client, asked.at("run"), asked.at("targets"));
  std::string text;
  for (const Json& upload : uploads) text += describe_upload(upload) + "\n";
  arguments.json ? print_json({{"run", asked.at("run")}, {"uploads", uploads}}) : print(text);
  return are_all_delivered(uploads) ? 0 : 1;
}

}  // namespace sweepd
