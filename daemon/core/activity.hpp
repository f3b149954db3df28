#pragma once

#include <set>

#include "daemon/core/loop.hpp"

namespace sweepd {

/// Whether the daemon has anything to stay awake for.
class IdleWatch {
 public:
  /// Returns how many connections that user now has.
  int add_client(uid_t user);
  void remove_client(uid_t user);
  void set_busy(const std::string& reason, bool is_busy);

  [[nodiscard]] bool is_idle() const { return clients_.empty() && reasons_.empty(); }
  /// Returns once it has been idle for that long.
  Async<> wait_until_idle_for(Seconds duration);

 private:
  void note_change();

  std::map<uid_t, int> clients_;
  std::set<std::string> reasons_;
  Signal changed_;
};

}  // namespace sweepd
