#include "daemon/protocol/operations.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <csignal>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/identity.hpp"
#include "base/json.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "daemon/protocol/wire.hpp"

namespace sweepd {
namespace {

void become_child_of(pid_t parent, const Identity& user) {
  if (!become(user)) fail_errno("become", "the submitter");
  // A restarted daemon repeats the operation, and must not race with this one. Changing user clears the
  // setting.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
}

void take_on_identity(const std::string& text) {
  const auto greeting = parse_json(text).get<WorkerGreeting>();
  if (greeting.version != WorkerGreeting::kVersion)
    fail(Fault::kUnreachable, "sweepd has been upgraded; restart it");
  become_child_of(greeting.parent, greeting.user);
}

}  // namespace

void go_on_as(const Identity& user) { become_child_of(getppid(), user); }

Json Operations::read_request(const std::string& descriptor) {
  const int number = static_cast<int>(parse_integer(descriptor).value_or(STDIN_FILENO));
  const Fd owned(number == STDIN_FILENO ? -1 : number);
  return parse_json(read_up_to(number, kGiB, "the request"));
}

int Operations::answer_daemon(const std::string& identity,
                              const std::function<std::string(const Json&)>& perform) {
  std::string answer;
  try {
    take_on_identity(identity);
    answer = perform(read_request(""));
  } catch (const std::exception& error) {
    answer = encode_error(fault_of(error), error.what());
  }
  return try_write_all(STDOUT_FILENO, answer) ? 0 : 1;
}

int Operations::run(const Strings& words) const try {
  const auto found = table_.find(words.size() == 2 || words.size() == 3 ? words[1] : "");
  if (found == table_.end()) fail(Fault::kInput, "this program is started by sweepd; use sweepctl");
  return found->second(words.size() == 3 ? words[2] : "");
} catch (const std::exception& error) {
  try_write_all(STDERR_FILENO, formatted("{}: {}\n",
                                         words.size() == 3 && parse_integer(words[2])
                                             ? "sweepctl"
                                             : Path(words.at(0)).filename().string(),
                                         error.what()));
  return exit_status_for(fault_of(error));
}

std::string encode_part(const Json& part) { return encode_part_text(dump_json(part)); }

std::string encode_part_text(std::string_view json) {
  return std::string("{\"part\":").append(json).append("}\n");
}

void send_to_daemon(const std::string& line) { write_all(STDOUT_FILENO, line, "to sweepd"); }

Json ask_program(const char* program, const char* operation, const Json& request) {
  const std::string greeting = dump_json(WorkerGreeting{WorkerGreeting::kVersion, own_identity(), getpid()});
  const CommandResult result = run_command({.argv = {own_program(program), operation, greeting},
                                            .directory = ".",
                                            .input = dump_json(request),
                                            .capture = true});
  if (!result.ok())
    fail(Fault::kFailure, "{} ended with status {}: {}", program, result.status, result.messages);
  return decode_reply(parse_json(result.out));
}

void become_program(const char* program, const char* operation, const Json& request) {
  const Fd input = memory_file(dump_json(request));
  fcntl(input.get(), F_SETFD, 0);
  const CStrings argv(Strings{own_program(program), operation, std::to_string(input.get())});
  execv(argv.get()[0], argv.get());
  fail_errno("start", argv.get()[0]);
}

}  // namespace sweepd
