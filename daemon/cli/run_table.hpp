#pragma once

#include "daemon/cli/client.hpp"

namespace sweepd {

/// Hands over a run's measurements, fetched a page at a time.
/// `request` is the first page's.
void for_each_measurement(Client& client, Json request, const std::function<void(const Json&)>& visit);

/// A run for people: a line of outcome, a row for each config, and where to look next.
std::string describe_run(Client& client, const Json& run);

}  // namespace sweepd
