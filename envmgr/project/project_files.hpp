#pragma once

// pyproject.toml and uv.lock, as far as sweepd reads them itself.

#include <set>
#include "sweeps/spec/recipe.hpp"

namespace sweepd {

struct UvLock {
  struct Package {
    std::string name;
    std::string version;
    StringMap wheels;  ///< Those from an index, by URL, each with its SHA-256.
  };

  std::string requires_python;
  std::vector<Package> packages;
  std::set<std::string> indexes;
  Strings local_names;
  Strings local_folders;  ///< The workspace's members and what it names by path, from the lock's folder.
};
UvLock parse_uv_lock(const std::string& text);

/// The requirements that a pyproject.toml lists for the project and its chosen extras and groups. Those that
/// its build computes are not among them. Throws for an extra or a group that it does not have.
Strings listed_dependencies(const std::string& text, const ProjectSpec& project);

/// Whether a pyproject.toml describes something to install, and not only the settings of tools.
bool describes_project(const std::string& text);

}  // namespace sweepd
