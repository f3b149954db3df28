#pragma once

#include <functional>
#include "envmgr/cache/cache.hpp"
#include "envmgr/cache/handover.hpp"

namespace sweepd {

struct Inspection {
  std::optional<CacheItem> item;  ///< Present if it can be used.
  std::string finding;            ///< What was wrong with it, if anything: "changed env/bin/python".
};

/// Checks an item against its manifest. Files added to its prefix are deleted. If any is changed or gone,
/// the item is dropped, and so is every other that shares the damage. `since_ns` is as for find_changes().
///
/// Jobs may leave new files in a checkout; with `user`, those of any other user are put aside. From an item
/// that `is_in_use`, nothing is taken. `see_added` gets the tops of those new files, before any is moved.
Inspection inspect_item(const Cache& cache, const std::string& key,
                        std::optional<std::int64_t> since_ns = std::nullopt,
                        const std::optional<Holder>& user = std::nullopt, bool is_in_use = false,
                        const std::function<void(const Strings&)>& see_added = {});

/// Makes conda unpack its downloads again.
void remove_unpacked_conda_packages(const Cache& cache);

}  // namespace sweepd
