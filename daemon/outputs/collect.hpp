#pragma once

#include "daemon/api/worker_messages.hpp"

namespace sweepd {

CollectReply collect(const CollectRequest& request);

}  // namespace sweepd
