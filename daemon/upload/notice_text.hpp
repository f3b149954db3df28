#pragma once

#include <string>

#include "daemon/alerts/alert_events.hpp"
#include "daemon/alerts/messages.hpp"
#include "db/run_store.hpp"

namespace sweepd {

/// The JSON that a webhook gets, with a new id.
std::string notice_of(AlertEvent event, const AlertView& alert, const std::string& host);
/// `failure` is the first reason that the run or one of its tasks gave.
std::string notice_of_failure(const RunRow& run, const std::string& failure, const std::string& host);

}  // namespace sweepd
