#pragma once

#include "base/json.hpp"
#include "daemon/daemon.hpp"
#include "daemon/worker/messages.hpp"

namespace sweepd {

struct WorkerCall {
  Identity user;
  Operation operation = Operation::kReadSweep;
  Json request;
  Seconds timeout{6 * 3600};
  /// Gets what the worker sends ahead of its result.
  std::function<void(const Json& part)> on_part;
  /// Asked a few times a second until the worker first answers. True ends it, with an error.
  std::function<bool()> is_unwanted;
};

/// Runs one operation in a process with `user`'s rights, and throws its error: kUnreachable if it cannot
/// start. The user can tamper with that process, so its answer may decide only what happens to their own
/// runs.
Async<Json> call_worker(const Daemon& daemon, WorkerCall call);

/// Evicts from one user's cache.
Async<Trimmed> trim_user_cache(const Daemon& daemon, Identity user, TrimRequest request);
/// From everybody's, because the disk is short.
Async<> free_caches(Daemon& daemon, TrimRequest request);

}  // namespace sweepd
