#include "daemon/remote/far_host.hpp"

#include <unistd.h>

#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "daemon/api/messages.hpp"
#include "daemon/bisect/messages.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/explain/messages.hpp"
#include "daemon/remote/fetching.hpp"
#include "daemon/remote/installing.hpp"
#include "daemon/remote/laptop_variables.hpp"
#include "daemon/remote/sending.hpp"
#include "results/answers/content_hash.hpp"

namespace sweepd {
namespace {

/// Not its host name if that can be helped, since a laptop's changes with its network.
std::string name_of_laptop() {
  std::string machine(trim(read_file_if_present("/etc/machine-id").value_or("")));
  std::array<char, 256> name{};
  if (machine.empty() && gethostname(name.data(), name.size() - 1) == 0) machine = name.data();
  return content_hash(formatted("sweepd {} {}", machine, getuid())).substr(0, 8);
}

}  // namespace

const Path& FarHost::root() {
  if (!root_.empty()) return root_;
  const SshSession::Interruptible until_connected(ssh_);
  try {
    program_ = start_agent(ssh_.channel, host_);
    root_ = ssh_.channel.call(Introduction{name_of_laptop(), socket_});
  } catch (const ChannelClosed&) {
    fail(
        Fault::kUnreachable,
        "cannot reach {0}, or the connection was lost; check that 'ssh {0}' gives you a shell, and try again",
        host_);
  }
  return root_;
}

const std::string& FarHost::program() {
  root();
  return program_;
}

void FarHost::fail_lost() const {
  if (!run_.empty())
    fail(Fault::kUnreachable,
         "the connection to {0} was lost; run {1} is not cancelled, and 'sweepctl wait {1}' attaches again",
         host_, run_);
  fail(Fault::kUnreachable, "the connection to {} was lost; {}", host_,
       may_have_queued_ ? "if 'sweepctl list' shows the run, 'sweepctl wait last' attaches to it"
                        : "try again");
}

std::string FarHost::as_seen_here(const std::string& text) const {
  if (root_.empty()) return text;
  return replace_all(replace_all(text, (root_ / kInputFolder).string(), ""), root_.string() + "/", "/");
}

void FarHost::pass_over_abandoned() {
  if (!std::exchange(is_reply_owed_, false)) return;
  const SshSession::Interruptible until_read(ssh_);
  ssh_.channel.read_line();
}

std::optional<std::string> FarHost::ask_daemon(const std::string& command, Json request,
                                               const Client& client) {
  root();
  SshChannel& channel = ssh_.channel;
  channel.ask(Forward{command, std::move(request), client.patience});
  channel.flush();
  while (client.on_wait) {
    if (client.on_wait(true)) {
      channel.write("\n");
      is_reply_owed_ = true;
      return std::nullopt;
    }
    if (channel.has_input(Seconds(1))) break;
  }
  return channel.read_line();
}

void FarHost::fetch_output(const Path& from, const Path& to) {
  if (from.filename() != "saved") {
    fetch_from_host(ssh_.channel, from, to);
    return;
  }
  // It is a sweep, which names its repository.
  make_directories(to);
  fetch_from_host(ssh_.channel, from / "sweep.yaml", to / "sweep.yaml");
  replace_file(to / "sweep.yaml", as_seen_here(read_file(to / "sweep.yaml")), Durability::kOnDisk);
}

Json FarHost::send_packed(const std::string& command, PackedRequest packed, bool is_verbatim,
                          const Client& client) {
  if (packed.request.contains("environment")) {
    const Variables own = own_variables();
    packed.request["environment"] = variables_to_take(own, packed.variables);
    if (packed.starts_run)
      tell_warnings(
          warnings_of_variables_left(own, packed.variables, packed.request.value("var", Strings()), host_));
  }
  if (!packed.luggage.tops.empty() || !packed.luggage.stamps.empty()) {
    root();
    const SshSession::Interruptible until_sent(ssh_);
    if (!packed.sweep.empty()) sent_sweeps().add(packed.sweep);
    send_luggage(ssh_.channel, packed.luggage, host_);
  }
  may_have_queued_ |= packed.request.contains("label");
  if (command == WatchRun::kName) run_ = text_member(packed.request, "run");
  const std::optional<std::string> line = ask_daemon(command, std::move(packed.request), client);
  if (!line) return nullptr;
  if (is_verbatim) return result_text_in(*line + "\n");
  Json result = decode_reply(parse_json(*line));
  if (packed.starts_run && result.contains("id")) run_ = text_member(result, "id");
  // A bisection's folder is written from it.
  if (const Json& folder = member(result, "directory"); folder.is_string())
    result["directory"] = as_seen_here(folder);
  if (packed.output) fetch_output(packed.output->first, packed.output->second);
  if (packed.output && result.contains("file")) result["file"] = packed.output->second;
  if (!packed.spent.empty()) ssh_.channel.call(ForgetOnHost{packed.spent});
  return result;
}

PackedRequest FarHost::pack(const std::string& command, Json request, const Client& client) {
  // A follower has an interrupt cancel its run, and its requests have nothing to pack.
  if (command == WatchRun::kName) return {std::move(request)};
  const SshSession::Interruptible until_packed(ssh_);
  if (is_one_of(command,
                {RetryRun::kName, ExplainRun::kName, BisectPackages::kName, BisectBetweenConfigs::kName})) {
    const Json run = decode_reply(
        parse_json(ask_daemon(ShowRun::kName, {{"run", request.at("run")}}, client).value_or("{}")));
    if (const auto sweep = sent_sweeps().original_of(text_member(run, "directory")))
      return pack_request_about(*sweep, std::move(request), root());
  }
  return pack_request(command, std::move(request), [this] { return root(); });
}

Json FarHost::send(const std::string& command, Json request, bool is_verbatim, const Client& client) {
  try {
    pass_over_abandoned();
    return send_packed(command, pack(command, std::move(request), client), is_verbatim, client);
  } catch (const ChannelClosed&) {
    fail_lost();
  } catch (const Error& error) {
    throw Error(error.fault(), as_seen_here(error.what()));
  }
}

Path FarHost::bring_back(const Path& published) {
  try {
    pass_over_abandoned();
    const SshSession::Interruptible until_fetched(ssh_);
    return fetch_published(ssh_.channel, host_, sent_sweeps(), published);
  } catch (const ChannelClosed&) {
    fail_lost();
  }
}

}  // namespace sweepd
