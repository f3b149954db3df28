#pragma once

#include "base/types.hpp"

namespace sweepd {

/// Compiles Python sources, on all cores. Otherwise the first import would, inside a timed region.
/// Files that do not compile are passed over, as pip passes over them.
void compile_sources(const Path& prefix, const Strings& sources);

/// Compiles the sources below `folder` that have no bytecode for the Python in `prefix`.
void compile_missing_bytecode(const Path& prefix, const Path& folder);

/// For "a/__pycache__/b.cpython-311.pyc", "a/b.py"; empty for any other kind of path.
std::string source_of_bytecode(const std::string& path);

}  // namespace sweepd
