#include "daemon/core/activity.hpp"

#include <malloc.h>

namespace sweepd {

int IdleWatch::add_client(uid_t user) {
  changed_.notify();
  return ++clients_[user];
}

void IdleWatch::remove_client(uid_t user) {
  if (--clients_[user] == 0) clients_.erase(user);
  note_change();
}

void IdleWatch::set_busy(const std::string& reason, bool is_busy) {
  if (is_busy) {
    reasons_.insert(reason);
  } else {
    reasons_.erase(reason);
  }
  note_change();
}

void IdleWatch::note_change() {
  changed_.notify();
  // glibc would keep what the JSON of the largest run once took.
  if (is_idle()) malloc_trim(0);
}

Async<> IdleWatch::wait_until_idle_for(Seconds duration) {
  for (bool was_disturbed = true; was_disturbed || !is_idle();) {
    const Interest quiet{.timeout = is_idle() ? std::optional(duration) : std::nullopt};
    was_disturbed = co_await changed_.wait(quiet);
  }
}

}  // namespace sweepd
