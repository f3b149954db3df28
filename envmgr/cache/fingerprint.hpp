#pragma once

#include "envmgr/cache/cache.hpp"

namespace sweepd {

/// A hash of a file's bytes, or of the sources in a folder; "missing" if there is neither.
/// In a folder, hidden entries and what builds and sweepd write there do not count.
std::string fingerprint(const Cache& cache, const Path& path);

/// Copies those sources.
void copy_sources(const Path& from, const Path& to);

/// Whether every path still has the fingerprint given.
bool fingerprints_hold(const Cache& cache, const StringMap& fingerprints);

}  // namespace sweepd
