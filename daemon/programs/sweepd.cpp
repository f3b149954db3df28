// The daemon, and its table of features.

#include "daemon/ab/feature.hpp"
#include "daemon/alerts/feature.hpp"
#include "daemon/answers/feature.hpp"
#include "daemon/backfill/feature.hpp"
#include "daemon/bisect/feature.hpp"
#include "daemon/bundle/feature.hpp"
#include "daemon/compare/feature.hpp"
#include "daemon/execute/feature.hpp"
#include "daemon/explain/feature.hpp"
#include "daemon/goals/feature.hpp"
#include "daemon/history/feature.hpp"
#include "daemon/host/feature.hpp"
#include "daemon/import/feature.hpp"
#include "daemon/place/feature.hpp"
#include "daemon/queue/daemon_program.hpp"
#include "daemon/queue/feature.hpp"
#include "daemon/report/feature.hpp"
#include "daemon/score/feature.hpp"
#include "daemon/slots/feature.hpp"
#include "daemon/slurm/feature.hpp"
#include "daemon/upload/feature.hpp"

int main(int argc, char** argv) {
  using namespace sweepd;
  // A report shows what the features before it have concluded.
  return run_daemon_program(
      {install_queue_service, install_read_service,   install_inspection,   install_upkeep,   install_slurm,
       install_slots,         install_local_executor, install_ab,           install_compare,  install_goals,
       install_score,         install_places,         install_commit_order, install_answers,  install_bisect,
       install_explain,       install_alerts,         install_history,      install_backfill, install_report,
       install_import,        install_bundles,        install_upload},
      argc, argv);
}
