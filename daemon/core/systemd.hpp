#pragma once

#include <string_view>

#include "base/fd.hpp"

// The two small protocols of systemd that the daemon speaks. Both are stable, and its library is not
// portable.
namespace sweepd {

/// Empty unless a socket unit has started this process.
Fd socket_from_systemd();

/// "READY=1". It does nothing outside a unit of `Type=notify`.
void notify_systemd(std::string_view state);

}  // namespace sweepd
