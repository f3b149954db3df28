#include "daemon/protocol/client.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/identity.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "daemon/protocol/unix_socket.hpp"
#include "sweeps/spec/driver_path.hpp"

namespace sweepd {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Path user_path(const char* own, const char* xdg, const char* in_home, const char* name) {
  if (!variable(own).empty()) return std::filesystem::absolute(variable(own));
  if (variable("HOME").empty() && !variable(xdg).starts_with('/'))
    fail(Fault::kInput, "HOME is not set; set it, or {}", own);
  return users_folder(xdg, in_home) / name;
}

/// No credentials, or one CI job's token would reach the next; no RUNNER_TRACKING_ID, or the runner would
/// kill it.
Variables private_daemon_variables() {
  Variables variables = own_variables();
  std::erase_if(variables, [](const auto& entry) {
    return !is_one_of(entry.first, {"PATH", "HOME", "USER", "LANG", "TZ"});
  });
  add_to_library_path(variables, driver_folders_in(variable("LD_LIBRARY_PATH")));
  return variables;
}

CiInfo own_ci_info() {
  return read_ci_info(own_variables(), read_file_if_present(variable("GITHUB_EVENT_PATH")).value_or(""));
}

bool send_all(const Fd& connection, std::string_view data) {
  while (!data.empty()) {
    const ssize_t count = send(connection.get(), data.data(), data.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    data.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
  return true;
}

}  // namespace

Path users_folder(const char* name, const char* in_home) {
  if (variable(name).starts_with('/')) return variable(name);
  if (variable("HOME").empty()) fail(Fault::kInput, "HOME is not set; set it, or {}", name);
  return Path(variable("HOME")) / in_home;
}

Client::Client(const std::string& socket) : socket_(socket.empty() ? variable("SWEEPD_SOCKET") : socket) {
  if (!socket_.empty()) return;
  socket_ = kSystemSocket;
  if (access(kSystemSocket, F_OK) == 0 || errno == EACCES) return;
  state_dir_ = user_path("SWEEPD_STATE_DIR", "XDG_STATE_HOME", ".local/state", "sweepd");
  host_file_ = user_path("SWEEPD_CONFIG", "XDG_CONFIG_HOME", ".config", "sweepd/sweepd.yaml");
  socket_ = state_dir_ / "sweepd.sock";
  if (!variable("SWEEPD_CONFIG").empty() && !is_present(host_file_)) {
    fail(Fault::kInput, "SWEEPD_CONFIG names {}, which does not exist", host_file_.string());
  }
}

void Client::describe_caller(FromSubmitter& request) {
  const mode_t mask = umask(0);
  umask(mask);
  request = {{},   own_variables(), std::filesystem::current_path(),
             mask, random_token(),  dump_json(own_ci_info())};
}

void Client::start_private_daemon() const {
  constexpr int kLostTheRace = exit_status_for(Fault::kUnreachable);
  make_directories(state_dir_, 0700);
  const Path log_file = state_dir_ / "sweepd.log";
  const auto old_log = status_of(log_file);
  if (old_log && static_cast<Bytes>(old_log->st_size) > 8 * kMiB)
    rename(log_file.c_str(), (state_dir_ / "sweepd.log.old").c_str());
  const Fd log = open_file(log_file, O_WRONLY | O_CREAT | O_APPEND, 0600);
  const Child daemon = spawn({.argv = {own_program("sweepd"), "--private", "--state-dir", state_dir_,
                                       "--socket", socket_, "--config", host_file_},
                              .variables = private_daemon_variables(),
                              .descriptors = {-1, log.get(), log.get()},
                              .new_session = true});
  pollfd ended{daemon.process.fd(), POLLIN, 0};
  while (poll(&ended, 1, 2) <= 0) {
    if (connect_to_socket(socket_)) return;
  }
  int status = 0;
  waitpid(daemon.pid, &status, 0);
  if (WIFSIGNALED(status) || WEXITSTATUS(status) == kLostTheRace) return;
  const std::string said = last_line(read_file(log_file));
  constexpr std::string_view kLevel = " error ";
  fail(WEXITSTATUS(status) == exit_status_for(Fault::kInput) ? Fault::kInput : Fault::kUnreachable, "{}",
       contains(said, kLevel) ? said.substr(said.find(kLevel) + kLevel.size())
                              : "sweepd did not start: " + said);
}

bool Client::connect() {
  for (const Stopwatch clock; !(connection_ = connect_to_socket(socket_));) {
    const int error = errno;
    if (error == EACCES)
      fail(Fault::kDenied,
           "no permission to use {}; ask to be added to the socket's group, then log in again",
           socket_.string());
    if ((state_dir_.empty() && !has_connected_) || clock.elapsed() > patience) {
      fail(Fault::kUnreachable, "sweepd does not answer on {}: {}; start it, or correct the path",
           socket_.string(), errno_text(error));
    }
    if (!state_dir_.empty()) start_private_daemon();
    if (on_wait && on_wait(false)) return false;
    poll(nullptr, 0, poll_milliseconds(std::min(clock.elapsed() / 4, Seconds(0.5))));
  }
  has_connected_ = true;
  return true;
}

std::optional<Json> Client::exchange(const std::string& request, bool is_verbatim) {
  send_all(connection_, request);  // If that fails, a refusal may still be there to read.
  std::array<char, 64 * kKiB> buffer;
  std::string reply;
  while (!reply.ends_with('\n')) {
    std::array<pollfd, 2> ready{{{connection_.get(), POLLIN, 0}, {watched, POLLIN, 0}}};
    if (on_wait && on_wait(true)) {
      connection_ = {};
      return Json();
    }
    if (poll(ready.data(), ready.size(), on_wait ? 1000 : -1) <= 0 || ready[0].revents == 0) continue;
    const ssize_t count = read(connection_.get(), buffer.data(), buffer.size());
    if (count <= 0) return std::nullopt;
    reply.append(buffer.data(), static_cast<std::size_t>(count));
  }
  if (!is_verbatim) return decode_reply(parse_json(reply));
  return Json(result_text_in(reply));
}

std::optional<Verbatim> Client::forward(const std::string& command, Json request) {
  if (request.contains("environment")) {
    FromSubmitter own;
    describe_caller(own);
    overlay(own.environment, request.at("environment").get<Variables>());
    request.update({{"environment", own.environment}, {"umask", own.umask}});
  }
  if (request.erase("host_file") > 0 && !host_file_.empty()) request["host_file"] = host_file_;
  Json text = send(command, std::move(request), true);
  if (text.is_null()) return std::nullopt;
  return Verbatim{std::move(text.get_ref<std::string&>())};
}

Json Client::send(const std::string& command, Json fields, bool is_verbatim) {
  if (relay_ != nullptr) return relay_->send(command, std::move(fields), is_verbatim, *this);
  const std::string request = encode_request(command, std::move(fields));
  // A daemon that drops this request every time would otherwise be asked for ever.
  for (int quick_breaks = 0; quick_breaks < 50;) {
    if (!connection_ && !connect()) return nullptr;
    const Stopwatch clock;
    if (auto result = exchange(request, is_verbatim)) return std::move(*result);
    connection_ = {};
    quick_breaks = clock.elapsed() > patience / 10 ? 0 : quick_breaks + 1;
  }
  fail(Fault::kUnreachable, "sweepd keeps closing the connection on {}; see its log", socket_.string());
}

}  // namespace sweepd
