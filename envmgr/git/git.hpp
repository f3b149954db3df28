#pragma once

#include "envmgr/workshop.hpp"

namespace sweepd {

struct Pin {
  std::string commit;
  std::string
      branch;  ///< Empty unless the ref is one, or is the HEAD of a repository on this host that is on one.
};

/// What a checkout's ref means now. The commit is empty where only a fetch can tell: for an abbreviated hash
/// in a remote repository, or a companion that follows a date. Throws an input error for an unknown ref.
Pin pin_commit(const Checkout& checkout, const Variables& variables, const std::string& tool_path);

/// A full commit for every checkout of the recipe.
StringMap resolve_commits(Workshop& workshop);

/// For each checkout, a hash of what `git describe` goes by, which builds take their version from.
StringMap resolve_histories(Workshop& workshop, const StringMap& commits);

/// Puts another config's copy of each of `checkout.same` into the checkout of `commit` in `folder`.
void take_same_files(Workshop& workshop, const Checkout& checkout, const std::string& commit,
                     const Path& folder);

/// A private clone at `commit`. The user's own repository is only ever read.
void check_out(Workshop& workshop, const Checkout& checkout, const std::string& commit, const Path& folder);

/// A hash of a repository's tags; empty if they cannot be listed.
std::string hash_of_tags(Workshop& workshop, const std::string& url);

}  // namespace sweepd
