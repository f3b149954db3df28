#pragma once

#include <deque>
#include <functional>

#include "daemon/core/caches.hpp"
#include "daemon/core/loop.hpp"

namespace sweepd {

struct Chore {
  std::function<Async<>()> work;
  /// Then it need not wait for tasks elsewhere that use the cache.
  bool leaves_cache_alone = false;
};

/// Work that must wait until nothing is measured. The scheduler does it between two steps.
class Chores {
 public:
  Chores(Caches& caches, Signal& changed) : caches_(caches), changed_(changed) {}

  void add(Chore chore);
  [[nodiscard]] bool empty() const { return chores_.empty(); }
  [[nodiscard]] bool is_any_due() { return next_due() != chores_.end(); }
  Async<> run_due();

 private:
  std::deque<Chore>::iterator next_due();

  Caches& caches_;
  Signal& changed_;
  std::deque<Chore> chores_;
};

}  // namespace sweepd
