#include "daemon/queue/daemon_program.hpp"

#include "base/subprocess.hpp"
#include "daemon/core/log.hpp"
#include "daemon/core/process.hpp"
#include "daemon/queue/wiring.hpp"

namespace sweepd {

int run_daemon_program(std::initializer_list<void (*)(Wiring&)> features, int argc, char** argv) try {
  start_logging();
  const auto options = parse_daemon_options(argc, argv);
  if (!options) return 0;
  Fd signals = prepare_process();
  Wiring daemon(*options, make_local_launcher(own_program("sweepd-supervisor")));
  for (const auto install : features) install(daemon);
  daemon.loop.start(daemon.scheduler.run_for_ever());
  serve_until_stopped(options->socket, std::move(signals), daemon.loop, daemon.server, daemon.host,
                      daemon.activity);
  return 0;
} catch (const std::exception& error) {
  log_error(error.what());
  return exit_status_for(fault_of(error));
}

}  // namespace sweepd
