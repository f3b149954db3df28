// The guard is a sitecustomize.py that keeps a job's imports to its own side.
#pragma once

#include <optional>

#include "envmgr/workshop.hpp"

namespace sweepd {

/// Puts the guard and the harnesses' adapters into the cache, and gives their folder.
Path install_python_guard(const Cache& cache);

/// Makes the Python of a side's own environment load the guard in a job, whatever PYTHONPATH is.
void guard_prefix(const Path& prefix);

/// The same for the Python that `variables` have on PATH, which is the user's and is left as it is. Gives a
/// folder to put ahead of it; nothing if there is no Python.
std::optional<Path> guarded_python(Workshop& workshop, const Variables& variables);

}  // namespace sweepd
