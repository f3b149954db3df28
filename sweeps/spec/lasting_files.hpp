// Downloads and builds are not luck, so they last from round to round.
#pragma once

#include <cstdint>
#include <string_view>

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

/// Whether a folder of that name, anywhere in a checkout, is where a well-known tool downloads or builds.
bool is_lasting_folder(std::string_view name);

}  // namespace sweepd
