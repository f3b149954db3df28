#pragma once

#include <functional>

#include "base/identity.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/wire.hpp"

namespace sweepd {

/// Operations that need libraries which are slow to load name this as their `kProgram`.
constexpr const char* kTransferProgram = "sweepd-transfer";
constexpr const char* kWorkerProgram = "sweepd-worker";

/// Who a worker becomes. A daemon that outlives an upgrade starts workers that would misread its requests.
struct WorkerGreeting {
  static constexpr int kVersion = 3;
  int version = 0;
  Identity user;
  /// The process that starts it. The worker cannot ask: by then that one may have died, and init be its
  /// parent.
  pid_t parent = 0;
  SWEEPD_FIELDS(version, user, parent);
};

/// What a worker program can do. Its arguments are an operation's name and one more word.
class Operations {
 public:
  /// For the daemon. The word is a WorkerGreeting, the request is on stdin, and the answer goes to
  /// stdout.
  template <typename Op>
  void add(typename Op::Reply (*perform)(const Op&)) {
    table_[Op::kName] = [perform](const std::string& identity) {
      return answer_daemon(
          identity, [perform](const Json& request) { return encode_result(perform(request.get<Op>())); });
    };
  }

  template <typename Op>
  void add_verbatim(Verbatim (*perform)(const Op&)) {
    table_[Op::kName] = [perform](const std::string& identity) {
      return answer_daemon(
          identity, [perform](const Json& request) { return encode_verbatim(perform(request.get<Op>())); });
    };
  }

  /// For one that has its own use for stdin and stdout. The word is the descriptor with the request, or else
  /// 0.
  template <typename Op>
  void add_standalone(int (*perform)(const Op&)) {
    table_[Op::kName] = [perform](const std::string& descriptor) {
      return perform(read_request(descriptor).get<Op>());
    };
  }

  /// Returns the exit status.
  [[nodiscard]] int run(const Strings& words) const;

 private:
  static Json read_request(const std::string& descriptor);
  static int answer_daemon(const std::string& identity,
                           const std::function<std::string(const Json&)>& perform);

  std::map<std::string, std::function<int(const std::string&)>> table_;
};

/// For a worker that has read the database, and closed it: gives up the daemon's rights for good.
void go_on_as(const Identity& user);

/// The line that carries a part of an answer, ahead of the result.
std::string encode_part(const Json& part);
std::string encode_part_text(std::string_view json);
void send_to_daemon(const std::string& line);

[[noreturn]] void become_program(const char* program, const char* operation, const Json& request);
/// Replaces this process with a worker, for work that is done on the caller's terminal.
template <typename Op>
[[noreturn]] void become_worker(const Op& operation, const char* program = kWorkerProgram) {
  become_program(program, Op::kName, operation);
}

Json ask_program(const char* program, const char* operation, const Json& request);

/// For a client: has a worker do it with this process's rights, and waits. Throws the worker's error.
template <typename Op>
typename Op::Reply ask_worker(const Op& operation, const char* program = kWorkerProgram) {
  return ask_program(program, Op::kName, operation).template get<typename Op::Reply>();
}

/// The base of an operation that reads the database, on a connection of its own.
struct DatabaseReading {
  static constexpr Seconds kTimeout{600};
  static constexpr bool kMayRepeat = true;
  Path database;
  SWEEPD_FIELDS(database);
};

}  // namespace sweepd
