#pragma once

#include "daemon/protocol/message.hpp"
#include "envmgr/environment.hpp"

namespace sweepd {

struct TrimCache {
  static constexpr auto kName = "trim";
  using Reply = Trimmed;
  Bytes limit = 0;
  Bytes min_free = 0;
  Strings keep;
  Path cache;
  SWEEPD_FIELDS(limit, min_free, keep, cache);
};

struct RemoveTree {
  static constexpr auto kName = "remove";
  using Reply = Nothing;
  Path path;
  SWEEPD_FIELDS(path);
};

}  // namespace sweepd
