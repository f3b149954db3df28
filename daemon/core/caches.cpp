#include "daemon/core/caches.hpp"

#include "base/format.hpp"
#include "base/units.hpp"
#include "daemon/core/log.hpp"
#include "daemon/core/workers.hpp"

namespace sweepd {

bool Caches::are_in_use() const {
  return std::any_of(users_.begin(), users_.end(), [](const auto& is_using) { return is_using(); });
}

Async<Trimmed> Caches::trim(Identity user, TrimCache request) const {
  request.cache = host_.layout.cache(user.uid);
  try {
    co_return co_await call_worker(user, request);
  } catch (const std::exception& error) {
    log_warning(formatted("cannot trim {}: {}", request.cache.string(), error.what()));
  }
  co_return Trimmed();
}

Async<> Caches::free_all(TrimCache request) {
  if (are_in_use()) co_return;
  for (const Identity& user : runs_.submitters()) {
    const Trimmed trimmed = co_await trim(user, request);
    if (trimmed.freed > 0)
      log_warning(formatted("disk space is short; freed {} of user {}'s cache", format_size(trimmed.freed),
                            user.uid));
  }
  doubt();
}

}  // namespace sweepd
