#pragma once

#include "base/types.hpp"

namespace sweepd {

/// The type, such as "nfs4", if the canonical `path` is on a network file system; else empty.
std::string network_file_system_of(const Path& path, std::string_view mountinfo);

}  // namespace sweepd
