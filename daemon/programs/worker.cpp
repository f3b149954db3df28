// Does one slow thing, or one that needs a user's rights.

#include "daemon/ab/feature.hpp"
#include "daemon/alerts/feature.hpp"
#include "daemon/analysis/feature.hpp"
#include "daemon/answers/feature.hpp"
#include "daemon/backfill/feature.hpp"
#include "daemon/bisect/feature.hpp"
#include "daemon/compare/feature.hpp"
#include "daemon/core/feature.hpp"
#include "daemon/goals/feature.hpp"
#include "daemon/history/feature.hpp"
#include "daemon/host/feature.hpp"
#include "daemon/intake/feature.hpp"
#include "daemon/outputs/feature.hpp"
#include "daemon/place/feature.hpp"
#include "daemon/protocol/worker_program.hpp"
#include "daemon/remote/feature.hpp"
#include "daemon/report/feature.hpp"
#include "daemon/run/feature.hpp"
#include "daemon/score/feature.hpp"
#include "daemon/slots/feature.hpp"
#include "daemon/slurm/feature.hpp"

int main(int argc, char** argv) {
  using namespace sweepd;
  return run_worker_program(
      {add_core_operations,     add_intake_operations,  add_run_operations,      add_output_operations,
       add_analysis_operations, add_host_operations,    add_ab_operations,       add_compare_operations,
       add_goal_operations,     add_score_operations,   add_answer_operations,   add_bisect_operations,
       add_alert_operations,    add_history_operations, add_backfill_operations, add_report_operations,
       add_slot_operations,     add_slurm_operations,   add_kind_operation,      add_remote_operations},
      argc, argv);
}
