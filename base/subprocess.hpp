#pragma once

#include "base/process_handle.hpp"

namespace sweepd {

/// Strings laid out as execve() wants them.
class CStrings {
 public:
  explicit CStrings(Strings strings);
  explicit CStrings(const Variables& variables);
  CStrings(const CStrings&) = delete;
  CStrings& operator=(const CStrings&) = delete;
  [[nodiscard]] char* const* get() const { return pointers_.data(); }

 private:
  Strings strings_;
  std::vector<char*> pointers_;
};

struct Spawn {
  Strings argv;  ///< The first is a path.
  Variables variables;
  Path directory = "/";
  /// These become the child's 0, 1, 2 and so on; -1 gives /dev/null. It inherits no others.
  std::vector<int> descriptors = {-1, -1, -1};
  bool new_session = false;
  /// They stay pending until the child is ready for them.
  std::vector<int> blocked_signals;
};

struct Child {
  pid_t pid = -1;
  ProcessHandle process;
};
Child spawn(const Spawn& request);

struct Command {
  Strings argv;
  Variables variables;
  Path directory = "/";
  std::string input;
  /// Keep stdout apart, as `out`. Otherwise it is part of `messages`.
  bool capture = false;
  /// Copy messages to our stderr as they come.
  bool echo = false;
  std::optional<Seconds> timeout;
};

struct CommandResult {
  int status = 0;  ///< As a shell reports it: 128 plus the signal, for a killed command.
  std::string out;
  std::string messages;  ///< The end of them.
  [[nodiscard]] bool ok() const { return status == 0; }
};

/// A status from waitpid(), as a shell reports it.
int shell_status(int wait_status);

/// Blocks, so the daemon never calls it. Does not wait for what the command leaves in the background.
CommandResult run_command(const Command& command);

/// Where one of sweepd's own programs is, in a build folder or an installation.
Path own_program(const std::string& name);

}  // namespace sweepd
