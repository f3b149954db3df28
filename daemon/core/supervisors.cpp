#include "daemon/core/supervisors.hpp"

#include "base/error.hpp"
#include "base/files.hpp"

namespace sweepd {

std::optional<Hold> Supervisors::claim_host() {
  const Path& file = host_.settings().lock;
  try {
    if (lock_.try_acquire(file)) return std::nullopt;
    return Hold{HoldKind::kHostLock, "another sweepd holds " + file.string()};
  } catch (const Error& error) {
    // Some containers have no /run/lock. A lock that the administrator chose must work.
    if (file == HostFile().lock && !is_folder(file.parent_path())) return std::nullopt;
    return Hold{HoldKind::kUnusableLock, formatted("{}; correct paths.lock", error.what())};
  }
}

void Supervisors::clear_away_survivors() {
  for (const Path& step : std::exchange(haunted_, {})) launcher_->end_remains(step);
}

}  // namespace sweepd
