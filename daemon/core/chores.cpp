#include "daemon/core/chores.hpp"

namespace sweepd {

void Chores::add(Chore chore) {
  chores_.push_back(std::move(chore));
  changed_.notify();
}

std::deque<Chore>::iterator Chores::next_due() {
  return std::find_if(chores_.begin(), chores_.end(),
                      [&](const Chore& chore) { return chore.leaves_cache_alone || !caches_.are_in_use(); });
}

Async<> Chores::run_due() {
  for (auto due = next_due(); due != chores_.end(); due = next_due()) {
    const Chore chore = std::move(*due);
    chores_.erase(due);
    co_await chore.work();
    if (!chore.leaves_cache_alone) caches_.doubt();
  }
}

}  // namespace sweepd
