#include "daemon/core/caches.hpp"

#include "base/clock.hpp"
#include "base/format.hpp"
#include "base/units.hpp"
#include "daemon/core/log.hpp"
#include "daemon/core/workers.hpp"

namespace sweepd {

bool Caches::are_in_use() const {
  return std::any_of(users_.begin(), users_.end(), [](const auto& is_using) { return is_using(); });
}

Finally Caches::spare_new_snapshots() {
  return Finally([this, entry = submissions_.insert(unix_time())] { submissions_.erase(entry); });
}

Async<Trimmed> Caches::trim(Identity user, TrimCache request, RunId asker) const {
  constexpr double kLagOfFileClock = 0.02;
  request.cache = host_.layout.cache(user.uid);
  try {
    append(request.keep, store_.environments.keys_in_use(user.uid, asker));
    request.snapshots.needed = store_.runs.pending_commits(user.uid);
    request.snapshots.spared_after =
        (submissions_.empty() ? unix_time() : *submissions_.begin()) - kLagOfFileClock;
    co_return co_await call_worker(user, request);
  } catch (const std::exception& error) {
    log_warning(formatted("cannot trim {}: {}", request.cache.string(), error.what()));
  }
  co_return Trimmed();
}

Async<> Caches::free_all(TrimCache request, RunId asker) {
  if (are_in_use()) co_return;
  for (const Identity& user : store_.runs.submitters()) {
    const Trimmed trimmed = co_await trim(user, request, asker);
    if (trimmed.freed > 0)
      log_warning(formatted("disk space is short; freed {} of user {}'s cache", format_size(trimmed.freed),
                            user.uid));
  }
  doubt();
}

}  // namespace sweepd
