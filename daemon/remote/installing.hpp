#pragma once

#include "daemon/remote/channel.hpp"

namespace sweepd {

/// Through a channel with `sh` at its far end: finds the host's sweepctl, or else copies this machine's into
/// the user's cache there, and starts it as the agent. Returns its path. Throws, with the remedy, if it
/// cannot serve.
std::string start_agent(SshChannel& shell, const std::string& host);

}  // namespace sweepd
