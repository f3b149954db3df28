#pragma once

#include "base/subprocess.hpp"
#include "daemon/remote/luggage.hpp"

namespace sweepd {

/// In the git folder of a host's copy: the files that its index has beside those of HEAD, those of HEAD that
/// it lacks, and those that a sparse checkout leaves out.
constexpr const char* kAddedFiles = "sweepd-added";
constexpr const char* kRemovedFiles = "sweepd-removed";
constexpr const char* kAbsentFiles = "sweepd-absent";

/// The user's own git, in that folder and no other. Its output is captured.
Command git_in(const Path& folder, const Strings& arguments, std::string input = "");

/// Such a git, whose input or output is a stream too large to hold.
class StreamingGit {
 public:
  /// -1 for the one that it does not use.
  StreamingGit(const Command& command, int input, int output);

  /// Waits for it. If it has failed, gives the last that it said.
  [[nodiscard]] Text failure() const;

 private:
  Fd messages_ = memory_file();
  Child git_;
};

/// The top of the working tree that a folder is in, or the folder itself if it is a bare repository.
std::optional<Path> repository_around(const Path& folder);

/// Adds its branches and tags, whatever else `revisions` name, its files but for those that git ignores, and
/// the repositories within it.
void pack_repository(Luggage& luggage, const Path& top, const Strings& revisions);

/// Those of the names that are commits there, as their hashes.
Strings commits_among(const Path& repository, const Strings& names);

}  // namespace sweepd
