#pragma once

#include "runners/host/telemetry.hpp"

namespace sweepd {

/// The readings of all the run's cards, from one stream that the slots' supervisors share without a daemon.
///
/// Whoever holds the lock runs it and copies its news to the feed, which the others read. When that job
/// ends, another takes over. If the stream fails, as it may for any one card, each watches its own cards.
std::unique_ptr<GpuStream> share_stream(const GpuBackend& backend, const WatchSpec& spec, std::uint64_t mark);

}  // namespace sweepd
