// Downloads and builds are not luck, so they last from round to round.
#pragma once

#include <cstdint>
#include <string_view>

#include <set>
#include "base/types.hpp"

namespace sweepd {

/// What a job's `keep` starts with to name a folder in the user's own cache.
constexpr std::string_view kUsersCachePrefix = "~/.cache/";

/// `XDG_CACHE_HOME`, or its default. Empty if there is no home either.
Path cache_home_in(const Variables& variables);

/// The folders there in which well-known tools keep what they have downloaded or built.
const Strings& lasting_caches();
/// The other entries there in which something has changed since then.
Strings caches_changed_since(const Path& cache_home, std::int64_t since_ns);

/// Whether a job only prepares for the later ones. Where none of those gives results, all are measured by
/// their wall time, and only its name can tell.
bool is_preparing(const std::string& job, const Strings& later_jobs,
                  const std::set<std::string>& with_results);

/// Whether it is what a package manager resolves once, anywhere in a checkout.
bool is_lock_file(std::string_view name);
/// Whether a folder of that name, anywhere in a checkout, is where a well-known tool downloads or builds.
bool is_lasting_folder(std::string_view name);

}  // namespace sweepd
