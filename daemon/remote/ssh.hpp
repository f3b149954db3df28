#pragma once

#include <csignal>

#include "base/subprocess.hpp"
#include "daemon/remote/channel.hpp"

namespace sweepd {

/// The user's own ssh, with `sh` at its far end. What ssh has to ask or to say goes to the user's terminal.
class SshSession {
 public:
  explicit SshSession(const std::string& host);
  SshSession(const SshSession&) = delete;
  SshSession& operator=(const SshSession&) = delete;
  ~SshSession();

  /// For as long as one lives, an interrupt ends ssh and this process, and cancels nothing.
  class Interruptible {
   public:
    explicit Interruptible(const SshSession& session);
    Interruptible(const Interruptible&) = delete;
    Interruptible& operator=(const Interruptible&) = delete;
    ~Interruptible();

   private:
    std::array<struct sigaction, 2> before_{};
  };

 private:
  Fd socket_;
  Child ssh_;

 public:
  SshChannel channel;
};

/// Replaces this process with one that runs `program` there, on this terminal. No shell sees the words.
[[noreturn]] void become_ssh(const std::string& host, const std::string& program, const Strings& words,
                             bool wants_terminal);

/// One word of `sh`, whatever it holds.
std::string in_single_quotes(std::string_view text);

}  // namespace sweepd
