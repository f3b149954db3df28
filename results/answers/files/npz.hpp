#pragma once

#include <optional>

#include "base/types.hpp"

namespace sweepd {

/// Writes a zip's members into the folder as 0, 1 and so on, and returns their names, which never become
/// paths. Writes nothing, and returns nothing, for a zip that is not all npy files. Throws an input error for
/// a broken one, and if they take more than `limit`.
std::optional<Strings> unpack_npz(const Path& zip, const Path& folder, Bytes limit);

}  // namespace sweepd
