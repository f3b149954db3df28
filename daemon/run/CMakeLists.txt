target_sources(sweepd_messages PRIVATE gpu_hold.hpp messages.hpp run_summary.cpp views.hpp worker_messages.cpp)
target_sources(sweepd_rules PRIVATE run_secrets.cpp verdicts.cpp)
target_sources(sweepd_run PRIVATE
  active_runs.hpp attempts.cpp collecting.cpp environments.cpp executor.hpp extension.hpp gate.cpp hooks.cpp
  local_executor.cpp machine.cpp many_tasks.cpp past_build.cpp planner.hpp priority.cpp publishing.cpp queue_service.cpp read_service.cpp run_context.cpp run_driver.cpp
  run_queue.cpp run_viewer.cpp scheduler.cpp services.cpp steps.cpp supervisors.cpp sweep_lookup.cpp task_runner.cpp wiring.hpp)
target_sources(sweepd-worker PRIVATE
  worker/collect.cpp worker/try_rules.cpp worker/operations.cpp worker/output_masking.cpp worker/pin_sources.cpp worker/publish.cpp worker/read_sweep.cpp
  worker/sweep_secrets.cpp)
target_sources(sweepctl PRIVATE
  cli/ci_report.cpp cli/follow.cpp cli/init.cpp cli/presenter.hpp cli/queue_commands.cpp cli/read_commands.cpp
  cli/results_csv.hpp cli/run_table.cpp cli/submitting.cpp)
