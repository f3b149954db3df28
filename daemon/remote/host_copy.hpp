#pragma once

#include "base/fd.hpp"
#include "daemon/remote/luggage.hpp"
#include "daemon/remote/messages.hpp"

namespace sweepd {

/// A laptop that is silent for this long while it has its copy locked has gone to sleep, or changed its
/// network.
constexpr Seconds kLongestSilence{300};

/// On the host: the copy of one laptop's folders, which has their paths below a folder of the user's cache.
/// Only one of these lives at a time for each laptop. Wherever it is cut off, the next one finds what is
/// missing.
class HostCopy {
 public:
  explicit HostCopy(Path root);

  [[nodiscard]] std::vector<KnownCommits> commits(const AskCommits& asked) const;
  void take_pack(const TakePack& asked, SshChannel& channel) const;
  [[nodiscard]] Disagreement compare(const CompareStamps& asked) const;
  void take_files(SshChannel& channel);
  void settle(const Path& top) const;
  /// Removes one of its folders, by its path on the host.
  void forget(const Path& folder);

 private:
  [[nodiscard]] Path on_host(const Path& path) const;
  /// Makes the folders above a path, in place of any file or link.
  void make_way_for(const Path& path) const;
  void remove(const std::string& path);
  void save_record() const;

  Path root_;
  Fd lock_;
  /// For each path that may have been written: the laptop's stamp, a tab, and the copy's. So a file that a
  /// job has changed is sent again.
  Stamps record_;
};

}  // namespace sweepd
