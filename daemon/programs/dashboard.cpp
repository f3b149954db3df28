// The web server that `sweepctl dashboard` becomes.

#include "daemon/protocol/worker_program.hpp"
#include "daemon/report/feature.hpp"

int main(int argc, char** argv) {
  using namespace sweepd;
  return run_worker_program({add_dashboard_operation}, argc, argv);
}
