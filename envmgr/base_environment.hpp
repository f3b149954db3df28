#pragma once

#include <functional>

#include "envmgr/cache/cache.hpp"
#include "envmgr/cache/manifest.hpp"
#include "envmgr/environment.hpp"
#include "envmgr/workshop.hpp"

namespace sweepd {

/// The bare venv, or the conda environment, that `lock` starts from; made if it is absent or damaged.
/// No job runs in a base. Environments are linked copies of it, which takes milliseconds.
CacheItem ensure_base(Workshop& workshop, const Lock& lock);

/// Marks the files that spell out `key`, among those that `may_name_it` lets through.
void mark_files_naming(const std::string& key, const Path& root, Manifest& manifest,
                       const std::function<bool(const std::string&)>& may_name_it);

}  // namespace sweepd
