#pragma once

#include "base/subprocess.hpp"
#include "envmgr/workshop.hpp"

namespace sweepd {

/// Where `sweepctl ab` was typed.
struct CallersPlace {
  Path top;     ///< Of the repository.
  Path folder;  ///< Below that; empty at the top.

  /// Where a relative path that was typed there lies, from the top. Nothing if it is outside.
  [[nodiscard]] std::optional<Path> from_top(const Path& typed) const;
};

/// Throws an input error outside git.
CallersPlace find_callers_place(Workshop& workshop, const Path& directory);

CommandResult ask_git(Workshop& workshop, const Path& folder, const Strings& arguments);

/// The submodules that the caller has not checked out, at any depth, by their paths from the top.
Strings absent_submodules(Workshop& workshop, const Path& top);

}  // namespace sweepd
