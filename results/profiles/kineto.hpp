#pragma once

#include "results/profiles/byte_window.hpp"
#include "results/profiles/timeline.hpp"

namespace sweepd {

/// A trace from PyTorch's profiler.
Timeline read_kineto(ByteWindow& window);

}  // namespace sweepd
