#pragma once

#include "base/types.hpp"

namespace sweepd {

/// A Python package as it is installed.
struct Distribution {
  std::string version;
  Path metadata_folder;
};
/// By normalised name.
using Distributions = std::map<std::string, Distribution>;

/// Empty for a prefix without Python.
Path site_packages(const Path& prefix);
Distributions installed_distributions(const Path& prefix);
StringMap versions_of(const Distributions& distributions);

/// The files in its RECORD, each with its hash. Paths start at `root`; files outside it are left out.
StringMap recorded_files(const Distribution& distribution, const Path& root);

}  // namespace sweepd
