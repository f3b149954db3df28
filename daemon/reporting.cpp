#include "daemon/reporting.hpp"

#include "base/clock.hpp"
#include "base/json.hpp"
#include "daemon/analysing.hpp"
#include "daemon/run_driver.hpp"
#include "daemon/views.hpp"

namespace sweepd {

Async<std::string> gather_report(Daemon& daemon, RunId run, std::optional<RunId> baseline_run) {
  const AnalysisRequest request{
      .run = run, .baseline_run = baseline_run, .overview = dump_json(run_overview(daemon, run))};
  const Json data = co_await analyse(daemon, Operation::kReport, request);
  co_return data.get<std::string>();
}

Async<std::string> gather_last_report(const RunContext& context) {
  Json overview = run_overview(context.daemon, context.run.id);
  overview.update({{"state", state_at_end(context.store, context.run.id)},
                   {"ended_at", iso_time(unix_time())},
                   {"held", nullptr},
                   {"uploads", Json::array()}});
  const AnalysisRequest request{.run = context.run.id, .is_last_look = true, .overview = dump_json(overview)};
  try {
    const Json data = co_await analyse(context.daemon, Operation::kReport, request);
    co_return data.get<std::string>();
  } catch (const Error& error) {
    context.warn(formatted("cannot write the report: {}", error.what()));
  }
  co_return "";
}

}  // namespace sweepd
