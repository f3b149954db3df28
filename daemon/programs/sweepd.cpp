// The daemon, and its table of features.

#include "base/subprocess.hpp"
#include "daemon/ab/feature.hpp"
#include "daemon/alerts/feature.hpp"
#include "daemon/bisect/feature.hpp"
#include "daemon/compare/feature.hpp"
#include "daemon/core/log.hpp"
#include "daemon/core/process.hpp"
#include "daemon/execute/feature.hpp"
#include "daemon/explain/feature.hpp"
#include "daemon/history/feature.hpp"
#include "daemon/host/feature.hpp"
#include "daemon/import/feature.hpp"
#include "daemon/queue/feature.hpp"
#include "daemon/queue/wiring.hpp"
#include "daemon/report/feature.hpp"
#include "daemon/score/feature.hpp"
#include "daemon/slots/feature.hpp"
#include "daemon/slurm/feature.hpp"
#include "daemon/upload/feature.hpp"

int main(int argc, char** argv) try {
  using namespace sweepd;
  start_logging();
  const auto options = parse_daemon_options(argc, argv);
  if (!options) return 0;
  Fd signals = prepare_process();
  Wiring daemon(*options, make_local_launcher(own_program("sweepd-supervisor")));
  // A report shows what those before it have concluded.
  for (const auto install :
       {install_queue_service, install_read_service, install_inspection, install_upkeep, install_slurm,
        install_slots, install_local_executor, install_ab, install_compare, install_score, install_bisect,
        install_explain, install_alerts, install_history, install_report, install_import, install_upload})
    install(daemon);
  daemon.loop.start(daemon.scheduler.run_for_ever());
  serve_until_stopped(options->socket, std::move(signals), daemon.loop, daemon.server, daemon.host,
                      daemon.activity);
  return 0;
} catch (const std::exception& error) {
  sweepd::log_error(error.what());
  return sweepd::exit_status_for(sweepd::fault_of(error));
}
