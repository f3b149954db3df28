#pragma once

// Builds that leave their product among the sources, where all configs share it.

#include "envmgr/environment.hpp"

namespace sweepd {

/// The programs and modules that were written since `since_ns` into an editable project or the working
/// folder, outside `home`. Each has its stamp.
StringMap files_built_in_place(const Environment& environment, const Recipe& recipe, const Path& home,
                               std::int64_t since_ns);

/// Whether no other build has replaced them.
bool are_still_in_place(const StringMap& stamps);

}  // namespace sweepd
