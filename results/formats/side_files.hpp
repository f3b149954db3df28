#pragma once

#include "base/types.hpp"

namespace sweepd {

/// The files among these that a harness leaves beside its results, each with what it is. They hold no
/// results, or the same ones again.
StringMap side_files_among(const Strings& paths);

}  // namespace sweepd
