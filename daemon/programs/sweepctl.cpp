// The client, and its table of commands.

#include "daemon/ab/feature.hpp"
#include "daemon/alerts/feature.hpp"
#include "daemon/backfill/feature.hpp"
#include "daemon/bisect/feature.hpp"
#include "daemon/compare/feature.hpp"
#include "daemon/explain/feature.hpp"
#include "daemon/history/feature.hpp"
#include "daemon/host/feature.hpp"
#include "daemon/import/feature.hpp"
#include "daemon/place/feature.hpp"
#include "daemon/remote/feature.hpp"
#include "daemon/report/feature.hpp"
#include "daemon/run_cli/feature.hpp"
#include "daemon/run_cli/presenter.hpp"
#include "daemon/score/feature.hpp"
#include "daemon/slurm/feature.hpp"
#include "daemon/upload/feature.hpp"

int main(int argc, char** argv) try {
  using namespace sweepd;
  Presenters presenters;
  for (const auto add :
       {add_remote_presenter, add_slurm_presenter, add_bisect_presenter, add_score_presenter,
        add_explain_presenter, add_confirmation_wait, add_upload_presenter, add_ab_presenter,
        add_regression_gate, add_alerts_presenter, add_backfill_presenter, add_place_presenter})
    add(presenters);

  CommandLine line;
  add_ab_command(line, presenters);
  add_init_command(line);
  add_queue_commands(line, presenters);
  add_read_commands(line, presenters);
  CompareCommand& compare = add_compare_command(line);
  add_bisect_commands(line, presenters, compare);
  add_explain_command(line, presenters);
  add_alert_commands(line, presenters, compare);
  for (const auto add : {add_history_command, add_export_command, add_score_command, add_report_commands})
    add(line);
  add_import_commands(line, presenters);
  for (const auto add : {add_upload_command, add_inspection_commands, add_upkeep_commands}) add(line);
  return run_on_any_host(line, presenters, {argv + 1, argv + argc});
} catch (const std::exception&) {
  return 1;  // The error itself could not be written.
}
