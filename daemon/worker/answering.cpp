#include "daemon/worker/answering.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "base/fd.hpp"
#include "base/identity.hpp"
#include "base/json.hpp"
#include "daemon/protocol.hpp"

namespace sweepd {
namespace {

void take_on_identity(const std::string& text) {
  const pid_t daemon = getppid();
  if (!become(parse_json(text).get<Identity>())) fail_errno("become", "the submitter");
  // A restarted daemon repeats the operation, and must not race with this one. Changing user clears the
  // setting.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != daemon) _exit(1);
}

}  // namespace

Json read_request(int fd) { return parse_json(read_up_to(fd, kGiB, "the request")); }

int answer_daemon(Operation operation, const std::string& identity, Json (*perform)(Operation, const Json&)) {
  std::string answer;
  try {
    take_on_identity(identity);
    answer = encode_result(perform(operation, read_request(STDIN_FILENO)));
  } catch (const std::exception& error) {
    answer = encode_error(fault_of(error), error.what());
  }
  return try_write_all(STDOUT_FILENO, answer) ? 0 : 1;
}

std::string encode_part(const Json& part) { return "{\"part\":" + dump_json(part) + "}\n"; }

void send_to_daemon(const std::string& line) { write_all(STDOUT_FILENO, line, "to sweepd"); }

}  // namespace sweepd
