// Files that come back from the host.
#pragma once

#include "daemon/remote/luggage.hpp"
#include "daemon/remote/messages.hpp"
#include "daemon/remote/sent_sweeps.hpp"

namespace sweepd {

// The agent's part.
FetchedFiles list_for_laptop(const Path& path);
void send_to_laptop(const FetchFromHost& asked, SshChannel& channel);

/// Copies a file or a folder of the host to `to`, whose own folder must exist. Returns the files that were
/// too large.
Strings fetch_from_host(SshChannel& channel, const Path& from, const Path& to);

/// Copies a run's published folder to where this machine would have published it, or else below the user's
/// own data. Returns the copy.
Path fetch_published(SshChannel& channel, const std::string& host, const SentSweeps& sent,
                     const Path& published);

}  // namespace sweepd
