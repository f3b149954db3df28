#pragma once

#include "base/files.hpp"
#include "base/identity.hpp"
#include "daemon/protocol/message.hpp"
#include "envmgr/environment.hpp"

#include <unistd.h>

namespace sweepd {

struct TrimCache {
  static constexpr auto kName = "trim";
  static constexpr bool kMayRepeat = true;
  using Reply = Trimmed;
  Bytes limit = 0;
  Bytes min_free = 0;
  Strings keep;
  Path cache;
  SnapshotRule snapshots;
  SWEEPD_FIELDS(limit, min_free, keep, cache, snapshots);
};

struct RemoveTree {
  static constexpr auto kName = "remove";
  static constexpr bool kMayRepeat = true;
  using Reply = Nothing;
  std::vector<Path> paths;
  SWEEPD_FIELDS(paths);
};

/// Gives a user their folder in the state directory.
struct AdmitUser {
  static constexpr auto kName = "admit";
  static constexpr Seconds kTimeout{30};
  static constexpr bool kMayRepeat = true;
  using Reply = Nothing;
  Path folder;
  Identity user;
  SWEEPD_FIELDS(folder, user);
};

inline Nothing admit_user(const AdmitUser& request) {
  const auto& [folder, user] = request;
  make_directories(folder, 0700);
  // A file server may not let root change an owner, so the folder may have been made for them.
  if (geteuid() == 0 && status_of(folder).value().st_uid != user.uid &&
      lchown(folder.c_str(), user.uid, user.gid) != 0)
    fail_errno("hand over", folder);
  return {};
}

}  // namespace sweepd
