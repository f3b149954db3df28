#pragma once

#include "daemon/api/worker_messages.hpp"

namespace sweepd {

std::string publish(const PublishRequest& request);

}  // namespace sweepd
