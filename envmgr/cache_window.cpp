#include "envmgr/cache_window.hpp"

#include <algorithm>

namespace sweepd {

void CacheWindow::add(const Environment& environment) {
  keys_.push_back(environment.key);
  Bytes added = 0;
  for (const auto& part : environment.parts) added += parts_.insert(part).second ? part.second : 0;
  total_ += added;
  if (added > 0) last_added_ = added;
}

std::size_t CacheWindow::room(Bytes spare_disk) const {
  if (last_added_ == 0) return 1;  // Nothing to go by yet.
  return is_over_limit() ? 0 : std::min(limit_ - total_, spare_disk) / last_added_;
}

}  // namespace sweepd
