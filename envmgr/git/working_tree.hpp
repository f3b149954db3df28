#pragma once

// What makes a checkout equal to a fresh clone.

#include "envmgr/git/git_command.hpp"

namespace sweepd {

/// A partial clone cannot be fetched from, as it lacks old files. If `from` is one, this copies what it has
/// into the repository `to`, which can then ask the same server for the rest. Returns whether it did.
bool copy_partial_clone(const Git& git, const Path& from, const Path& to);

struct ListedSubmodule {
  std::string name;
  std::string path;
};
/// Those in the folder's .gitmodules, if it has one.
std::vector<ListedSubmodule> listed_submodules(const Git& git, const Path& folder);

/// Adds LFS files, and submodules if they are wanted, to a new checkout. `origin` is the repository on this
/// host that it came from, if any; what that has is not fetched again. `place` is that of a submodule, from
/// the top.
void complete_working_tree(const Git& git, const Path& folder, const Path& origin, const Path& place = {});

/// Where a clone on this host came from; empty if from nowhere.
std::string upstream_of(const Git& git, const Path& clone);

}  // namespace sweepd
