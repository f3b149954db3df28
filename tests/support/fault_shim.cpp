// Preloaded into the daemon by test_faults.py. While the file FAULT_LOG exists, each database call and each
// start of a worker is listed there, and the FAULT_TURN-th of those called FAULT_CALL fails.

#include <dlfcn.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>

namespace {

std::string setting(const char* name) {
  const char* value = secure_getenv(name);
  return value == nullptr ? "" : value;
}

bool must_fail(std::string call) {
  static int turn = 0;
  const int log = open(setting("FAULT_LOG").c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (log < 0) return false;
  std::replace(call.begin(), call.end(), '\n', ' ');
  const bool fails = call == setting("FAULT_CALL") && std::to_string(++turn) == setting("FAULT_TURN");
  const std::string line = (fails ? "FAILED" : call) + "\n";
  if (write(log, line.data(), line.size()) < 0) std::abort();
  close(log);
  return fails;
}

template <typename Function>
Function* original(Function* /*own*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int sqlite3_step(sqlite3_stmt* statement) {
  const char* text = sqlite3_sql(statement);
  if (text != nullptr && sqlite3_stmt_busy(statement) == 0 && must_fail(text)) return SQLITE_IOERR;
  return original(sqlite3_step, "sqlite3_step")(statement);
}

extern "C" int execve(const char* program, char* const* words, char* const* variables) noexcept {
  auto* const start = original(execve, "execve");
  const std::string path = program;
  if (!path.ends_with("-worker") && !path.ends_with("-transfer")) return start(program, words, variables);
  if (must_fail(std::string("worker dies at once: ") + words[1])) _exit(1);
  if (!must_fail(std::string("worker dies with its work done: ") + words[1]))
    return start(program, words, variables);
  std::string shell = "/bin/sh";
  std::string flag = "-c";
  std::string script = R"("$0" "$@" > /dev/null; exit 1)";
  const std::array<char*, 7> mute{shell.data(), flag.data(), script.data(), words[0], words[1], words[2]};
  return start(shell.c_str(), mute.data(), variables);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
