#pragma once

#include "daemon/run/worker_messages.hpp"

namespace sweepd {

CollectReply collect(const CollectRequest& request);

}  // namespace sweepd
