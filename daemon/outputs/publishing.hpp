#pragma once

#include "daemon/api/worker_messages.hpp"
#include "daemon/core/host.hpp"
#include "db/store.hpp"

namespace sweepd {

/// Copies a run's outputs and lock files to its sweep, and deletes its temporary files.
PublishRequest publish_request(const Host& host, Store& store, const RunRow& run, const RunSpec& spec);
/// The warning for a run whose publication has failed.
std::string describe_unpublished(const StateLayout& layout, const RunRow& run, const std::exception& error);

}  // namespace sweepd
