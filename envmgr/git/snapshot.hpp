#pragma once

// `ref: WORKTREE`.

#include "envmgr/git/git_command.hpp"
#include "envmgr/workshop.hpp"

namespace sweepd {

/// A repository on this host. Nothing here writes into it, not even its index.
class LocalRepository {
 public:
  LocalRepository(Workshop& workshop, Checkout checkout);

  /// What differs from HEAD, from the top: staged, unstaged, and untracked but not ignored.
  [[nodiscard]] Strings uncommitted_files() const;
  /// A commit of the files as they are now, whose parent is HEAD; HEAD itself if they are the same. The same
  /// files give the same commit. Untracked files below `left_out` do not count. Throws an input error if
  /// the files are past the limits.
  [[nodiscard]] std::string snapshot(const Strings& left_out) const;

  /// Of one of its commits or snapshots.
  [[nodiscard]] std::string tree_of(const std::string& commit) const;
  /// git's name for the content of a path in one of those. Empty if it has no such path.
  [[nodiscard]] std::string object_at(const std::string& commit, const std::string& path) const;
  /// The files in and below `paths` that differ between two of those.
  [[nodiscard]] Strings differing_files(const std::string& one, const std::string& other,
                                        const Strings& paths) const;

 private:
  /// With the objects of those of `commits` that are snapshots. Nothing if git fails.
  [[nodiscard]] std::string ask_about(const Strings& commits, const Strings& arguments) const;
  struct Changes;
  [[nodiscard]] std::string read(const Path& folder, const Strings& arguments,
                                 const std::string& input = "") const;
  [[nodiscard]] std::string write(const Strings& arguments, const std::string& input = "") const;
  [[nodiscard]] Path draft() const { return workshop_.scratch() / "snapshot.git"; }
  void store(const std::string& commit) const;
  [[nodiscard]] Changes changes_in(const Path& folder, const Strings& left_out) const;
  void add_change(const std::string& path, Changes& changes) const;
  [[nodiscard]] std::string index_lines(const Changes& changes) const;
  /// The tree with those changes. The draft then holds only the objects that `committed` may lack.
  [[nodiscard]] std::string draft_tree(const std::string& committed, const Changes& changes) const;

  Workshop& workshop_;
  Checkout checkout_;
};

struct SnapshotLinks {
  std::string tree;
  std::string parent;
};
/// git runs in `repository`, which may be any. Throws git's own reason if either is damaged.
SnapshotLinks read_snapshot(const Git& git, const Path& repository, const Path& objects,
                            const std::string& commit);

}  // namespace sweepd
