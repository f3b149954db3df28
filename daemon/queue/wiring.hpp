#pragma once

#include <memory>

#include "daemon/core/activity.hpp"
#include "daemon/core/caches.hpp"
#include "daemon/core/chores.hpp"
#include "daemon/core/commands.hpp"
#include "daemon/core/holds.hpp"
#include "daemon/core/host.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/core/server.hpp"
#include "daemon/core/supervisors.hpp"
#include "daemon/queue/active_runs.hpp"
#include "daemon/queue/run_queue.hpp"
#include "daemon/queue/run_viewer.hpp"
#include "daemon/queue/scheduler.hpp"
#include "daemon/run/extension.hpp"
#include "db/store.hpp"
#include "runners/launcher.hpp"

namespace sweepd {

/// The daemon's owners, each with private state. Only a feature's `install` function sees them all, and it
/// hands each of its commands the few that it uses.
struct Wiring {
  Wiring(const DaemonOptions& options, std::unique_ptr<Launcher> launcher)
      : host(options, changed), supervisors(host, std::move(launcher)) {
    host.skip_used_run_ids(store);
  }

  Signal changed;  ///< The queue, a run, a hold or the host file.
  Host host;
  Store store{host.layout.database()};
  IdleWatch activity;
  Holds holds{store.runs, changed};
  Caches caches{host, store};
  Chores chores{caches, changed};
  Supervisors supervisors;
  ActiveRuns active;
  Events events;
  RunExtensions extensions;
  RunDescribers describers;
  RunViewer viewer{host, store, holds, active, describers};
  RunQueue queue{host, store, changed, caches, viewer, extensions, events};
  Scheduler scheduler{
      {host, store, changed, holds, caches, chores, supervisors}, activity, active, queue, extensions};
  Commands commands;
  Server server{host, activity, commands};
  /// Last, so that its coroutines end before what they use.
  Loop loop;
};

}  // namespace sweepd
