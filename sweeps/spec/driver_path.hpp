#pragma once

// On some hosts, such as GKE's, NVIDIA's driver is found only through LD_LIBRARY_PATH.

#include "base/types.hpp"

namespace sweepd {

constexpr const char* kCudaLibrary = "libcuda.so.1";
constexpr const char* kNvmlLibrary = "libnvidia-ml.so.1";

/// The entries of a library path that hold the driver. None if the system finds it without them. Blocks.
Strings driver_folders_in(const std::string& library_path);

/// Adds to the end of LD_LIBRARY_PATH those that it lacks.
void add_to_library_path(Variables& variables, const Strings& folders);

}  // namespace sweepd
