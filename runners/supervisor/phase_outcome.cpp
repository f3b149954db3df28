#include "runners/supervisor/phase_outcome.hpp"

#include <sys/wait.h>

#include <cstring>

#include "base/format.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

std::string signal_name(int signal) {
  // As on x86 and Arm. glibc has had a function for it only since 2.32.
  const Strings names = split_words(
      "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN "
      "TTOU URG XCPU XFSZ VTALRM PROF WINCH POLL PWR SYS");
  if (signal < 1 || signal > std::ssize(names)) return formatted("signal {}", signal);
  return "SIG" + names[static_cast<std::size_t>(signal - 1)];
}

}  // namespace

PhaseOutcome outcome_of_status(int status, bool memory_was_short, const std::string& last_words) {
  PhaseOutcome outcome;
  if (WIFEXITED(status)) {
    outcome.exit_code = WEXITSTATUS(status);
  } else {
    outcome.signal = WTERMSIG(status);
  }
  if (outcome.exit_code == 0) return outcome;
  outcome.ending = Ending::kFailed;
  if (memory_was_short && (outcome.signal == SIGKILL || outcome.exit_code == 128 + SIGKILL)) {
    outcome.reason = "out of memory: killed by the kernel (OOM)";
    return outcome;
  }
  outcome.reason =
      outcome.signal ? "killed by " + signal_name(*outcome.signal) : formatted("exit {}", *outcome.exit_code);
  if (!last_words.empty()) outcome.reason += ": " + last_words;
  if (memory_was_short) outcome.reason += " (meanwhile the kernel killed a process: out of memory)";
  return outcome;
}

}  // namespace sweepd
