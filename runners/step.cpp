#include "runners/step.hpp"

#include "base/json.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(Phase, name, role, as_submitter, argv, input, prelude, script, workdir, variables,
                   fixed_variables, timeout, overdue, grace, image);
SWEEPD_DEFINE_JSON(StepSpec, version, folder, submitter, phases, secrets, log_limit, cgroup_parent, linger,
                   exports_file, output_folder, temp_folder, placement, watch, stop_grace, caches, warm_mark,
                   draw, extraction, harnesses, service, slot, answers_folder, printed_limit);
SWEEPD_DEFINE_JSON(ProcessId, pid, start_time, name);
SWEEPD_DEFINE_JSON(StartRecord, supervisor, boot_id, mark, cgroup);
SWEEPD_DEFINE_JSON(ExitRecord, version, ending, reason, exit_code, signal, wall_time, max_rss, started_ns,
                   ended_at, reply, warnings, survivors, has_output, has_temp_files, disk_full, lingering,
                   disturbances, telemetry, has_caches, wrote_caches, output_problem, port, start_up,
                   was_listening, is_service_spent, gpu_costs, gpu_fault, faulty_cards, host_notes,
                   has_answers, has_unsynced_answers);

Recovery plan_recovery(const StepTraces& found, bool same_boot) {
  if (found.record) return Recovery::kCollect;
  if (found.supervisor_alive) return Recovery::kAdopt;
  // The start record is not flushed, so its absence proves nothing after a power cut.
  return !found.started && same_boot ? Recovery::kLaunchAgain : Recovery::kMarkLost;
}

bool is_service_due(const StepTraces& found) {
  if (!found.started || (found.record && found.record->ending == Ending::kStopped)) return false;
  return !found.is_used ||
         (found.supervisor_alive && !found.settled && found.record && found.record->lingering);
}

}  // namespace sweepd
