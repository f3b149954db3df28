// What a run's jobs add to a checkout is theirs. It waits in the run's scratch folder while another run has
// the environment, or while that is built again.
#pragma once

#include "envmgr/cache/cache.hpp"

namespace sweepd {

/// One config of one run.
struct Holder {
  std::string name;
  Path aside;  ///< Where its files wait.
};

/// Clears the checkouts of the files that were `added`. They are kept if the item's last user has not ended.
void put_aside(const Cache& cache, const CacheItem& item, const Strings& added);
/// The same for all that its manifest does not list, before the item is thrown away.
void rescue_files(const Cache& cache, const CacheItem& item);
/// Also makes the holder's folder, which tells others that its run has not ended.
void bring_back(const Cache& cache, const std::string& key, const Holder& holder);

}  // namespace sweepd
