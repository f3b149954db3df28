#pragma once

#include "daemon/remote/luggage.hpp"

namespace sweepd {

/// Makes the host's copy equal to the luggage, by sending what that lacks. The copy is then locked until the
/// daemon has answered the next request.
void send_luggage(SshChannel& channel, const Luggage& luggage, const std::string& host);

}  // namespace sweepd
