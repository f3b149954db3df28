#pragma once

#include <functional>

#include "base/identity.hpp"
#include "base/text.hpp"
#include "daemon/core/host.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/core/messages.hpp"
#include "db/run_store.hpp"
#include "envmgr/environment.hpp"

namespace sweepd {

/// The users' environment caches, as far as the daemon knows of them.
class Caches {
 public:
  Caches(const Host& host, RunStore& runs) : host_(host), runs_(runs) {}

  /// Goes up whenever cached environments may have changed behind a run's back.
  [[nodiscard]] int generation() const { return generation_; }
  void doubt() { ++generation_; }
  /// For tasks that go on while the scheduler is between steps.
  void spare_while(std::function<bool()> is_using) { users_.push_back(std::move(is_using)); }
  [[nodiscard]] bool are_in_use() const;

  /// Evicts from one user's.
  Async<Trimmed> trim(Identity user, TrimCache request) const;
  /// From everybody's, because the disk is short.
  Async<> free_all(TrimCache request);

 private:
  const Host& host_;
  RunStore& runs_;
  int generation_ = 0;
  std::vector<std::function<bool()>> users_;
};

}  // namespace sweepd
