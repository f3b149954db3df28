#pragma once

#include "daemon/run/worker_messages.hpp"

namespace sweepd {

std::string publish(const PublishRequest& request);

}  // namespace sweepd
