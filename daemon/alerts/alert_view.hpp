#pragma once

#include "daemon/alerts/messages.hpp"
#include "db/store.hpp"

namespace sweepd {

std::vector<AlertView> alert_views(Store& store, const std::vector<Alert>& alerts);

}  // namespace sweepd
