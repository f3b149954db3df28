#pragma once

#include "daemon/cli/client.hpp"

namespace sweepd {

/// "upload to dashboard: delivered"
std::string describe_upload(const Json& upload);

/// Follows a run's uploads, or just these `targets`, until each has ended, waits for credentials, or is not
/// to be tried again soon. It lends this process's credentials meanwhile. Returns them as they then stand.
Json await_uploads(Client& client, const Json& run, const Strings& targets = {});
bool are_all_delivered(const Json& uploads);

}  // namespace sweepd
