#pragma once

// Empties the outbox, as a chore: never while a task is measured.

#include "daemon/daemon.hpp"
#include "daemon/worker/messages.hpp"

namespace sweepd {

/// Call after anything that may have made an upload due.
void plan_deliveries(Daemon& daemon);
/// For a run that has just ended. This needs no turn between tasks.
void skip_unwanted_uploads(Store& store, RunId id);
/// Sees to the uploads whose time comes later, for ever.
Async<> run_courier(Daemon& daemon);

/// Keeps the credentials in a client's environment for the run's uploads, and wakes those that wait.
void lend_credentials(Daemon& daemon, RunId run, const Variables& environment);
/// The daemon's proxies and certificates. A private daemon has none, and takes its client's.
Variables network_settings(const Daemon& daemon, const Variables& clients_environment);

/// Without credentials.
Async<DeliveryRequest> describe_delivery(Daemon& daemon, UploadRow upload, UploadTarget target);

}  // namespace sweepd
