#pragma once

#include "daemon/protocol/client.hpp"
#include "daemon/remote/packing.hpp"
#include "daemon/remote/sent_sweeps.hpp"
#include "daemon/remote/ssh.hpp"

namespace sweepd {

/// The daemon of another host, through one ssh session. Once that is lost, every call throws.
class FarHost : public Relay {
 public:
  /// `socket` is the value of --socket, and so a path there.
  FarHost(std::string host, std::string socket)
      : host_(std::move(host)), socket_(std::move(socket)), ssh_(host_) {}

  Json send(const std::string& command, Json request, bool is_verbatim, const Client& client) override;
  /// Returns the copy of a run's published folder.
  Path bring_back(const Path& published);

  const std::string& program();

 private:
  /// Waits for the login the first time, so that files can be listed meanwhile.
  const Path& root();
  SentSweeps sent_sweeps() { return {host_, root()}; }
  PackedRequest pack(const std::string& command, Json request, const Client& client);
  Json send_packed(const std::string& command, PackedRequest packed, bool is_verbatim, const Client& client);
  /// Nothing if the client has abandoned it.
  std::optional<std::string> ask_daemon(const std::string& command, Json request, const Client& client);
  void pass_over_abandoned();
  void fetch_output(const Path& from, const Path& to);
  /// With this machine's paths in place of their copies'.
  [[nodiscard]] std::string as_seen_here(const std::string& text) const;
  [[noreturn]] void fail_lost() const;

  std::string host_;
  std::string socket_;
  SshSession ssh_;
  std::string program_;
  Path root_;
  bool is_reply_owed_ = false;
  bool may_have_queued_ = false;
  std::string run_;  ///< The one that is being followed.
};

}  // namespace sweepd
