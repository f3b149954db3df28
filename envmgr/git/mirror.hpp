#pragma once

#include <functional>

#include "envmgr/git/git_command.hpp"

namespace sweepd {

/// A bare copy of one repository in the cache, locked for as long as this lives.
class Mirror {
 public:
  Mirror(Workshop& workshop, const Checkout& checkout);

  /// A git that was killed, or a power cut, can leave a mirror damaged. Then it starts from nothing, once.
  std::string with_repair(const std::function<std::string(Mirror&)>& use);
  /// Fetches only if the commit is not here yet.
  std::string commit_named(const std::string& name);
  std::string commit_time(const std::string& commit);
  std::string last_commit_by(const std::string& time);
  /// The tags that lead to a commit, and where its history is cut off.
  std::string history_of(const std::string& commit);
  std::string ask(const Strings& arguments);
  void clone_to(const Path& folder, const std::string& commit);
  /// Those of the paths that are files in the commit, with their contents.
  StringMap read_files(const std::string& commit, const Strings& paths);

 private:
  std::optional<std::string> lookup(const std::string& name);
  /// Tags move, and a shallow clone is deepened, with no new commit to fetch.
  void catch_up();
  std::string origins_depth();
  void fetch(const Strings& refspecs);
  /// For an earlier run's commit that the submitter's shallow clone lacks: asks where that clone came from.
  bool fetch_beyond_clone(const std::string& commit);
  void adopt_snapshot(const std::string& commit, const Path& objects);

  Workshop& workshop_;
  const Checkout& checkout_;
  Git git_;
  std::string name_;
  Fd lock_;
  Path folder_;
};

}  // namespace sweepd
