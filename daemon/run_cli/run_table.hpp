#pragma once

#include <functional>

#include "daemon/api/messages.hpp"
#include "daemon/api/views.hpp"
#include "daemon/protocol/client.hpp"
#include "daemon/run_cli/presenter.hpp"

namespace sweepd {

/// Hands over a run's measurements, fetched a page at a time. `request` is the first page's.
void for_each_measurement(Client& client, ReadResults request,
                          const std::function<void(const MeasurementView&)>& visit);
/// "Run 7 (nightly, run7): queued"
std::string describe_state(const RunSummary& run);
/// A run for people: the answer and what it rests on, a row for each config, and the command to type next.
std::string describe_run(Client& client, const RunView& run, const Presentation& shown);

}  // namespace sweepd
