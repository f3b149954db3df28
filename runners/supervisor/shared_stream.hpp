#pragma once

#include "base/fd.hpp"
#include "runners/host/telemetry.hpp"

namespace sweepd {

/// The readings of all the run's cards, from one stream that the slots' supervisors share without a daemon.
///
/// Whoever holds the lock runs it and copies its news to the feed, which the others read. When that job
/// ends, another takes over. If the stream fails, as it may for any one card, each watches its own cards.
std::unique_ptr<GpuStream> share_stream(const GpuBackend& backend, const WatchSpec& spec, std::uint64_t mark);

/// Slots that end together would slow each other's last looks, and so end together again. So they take turns,
/// though none waits long for a look that hangs. The turn lasts as long as the result.
Fd await_turn_to_look(const WatchSpec& spec);

}  // namespace sweepd
