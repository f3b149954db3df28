#pragma once

#include "daemon/cli/command_line.hpp"
#include "daemon/place/messages.hpp"

namespace sweepd {

void add_history_option(CommandOptions& options, Text& place);

/// Brings this host's copy of the place up to date, for one sweep or for all. Gives a name for each sweep and
/// kind of host, the one with the latest run first.
std::vector<std::pair<SweepName, LedgerView>> open_history(Client& client, const std::string& place,
                                                           const Text& sweep, bool with_launches);

}  // namespace sweepd
