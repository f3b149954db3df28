#pragma once

#include <functional>
#include <set>

#include "base/identity.hpp"
#include "base/text.hpp"
#include "daemon/core/host.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/core/messages.hpp"
#include "db/store.hpp"
#include "envmgr/environment.hpp"

namespace sweepd {

/// The users' environment caches, as far as the daemon knows of them.
class Caches {
 public:
  Caches(const Host& host, Store& store) : host_(host), store_(store) {}

  /// Goes up whenever cached environments may have changed behind a run's back.
  [[nodiscard]] int generation() const { return generation_; }
  void doubt() { ++generation_; }
  /// For tasks that go on while the scheduler is between steps.
  void spare_while(std::function<bool()> is_using) { users_.push_back(std::move(is_using)); }
  [[nodiscard]] bool are_in_use() const;

  /// Until the result is destroyed, snapshots that are taken from now on are spared, as their run is not
  /// queued yet.
  [[nodiscard]] Finally spare_new_snapshots();
  /// Evicts from one user's, but not what their runs are using or waiting to use. `asker` is the run that
  /// wants the room.
  Async<Trimmed> trim(Identity user, TrimCache request, RunId asker = 0) const;
  /// From everybody's, because the disk is short.
  Async<> free_all(TrimCache request, RunId asker = 0);

 private:
  const Host& host_;
  Store& store_;
  std::multiset<double> submissions_;  ///< When those that are under way began.
  int generation_ = 0;
  std::vector<std::function<bool()>> users_;
};

}  // namespace sweepd
