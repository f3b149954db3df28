add_library(sweepd_runners STATIC
  cgroup.cpp exports.cpp host_lock.cpp local_launcher.cpp processes.cpp step.cpp step_log.cpp
  machine/cpu_tuning.cpp machine/doctor.cpp machine/gpu_choice.cpp machine/gpu_report.cpp machine/gpu_tuning.cpp
  machine/host_fingerprint.cpp machine/kernel_files.cpp machine/nvidia_smi.cpp machine/placement.cpp
  machine/telemetry.cpp machine/timing_noise.cpp machine/tuner.cpp machine/tuning_journal.cpp machine/validity.cpp
  slurm/batch.cpp slurm/slurm_launcher.cpp slurm/slurm_text.cpp)
target_link_libraries(sweepd_runners PUBLIC sweepd_base)

add_executable(sweepd-supervisor
  supervisor/gpu_watch.cpp supervisor/main.cpp supervisor/monitor.cpp supervisor/phase_command.cpp
  supervisor/process_tree.cpp supervisor/query_loop.cpp supervisor/supervisor.cpp)
target_link_libraries(sweepd-supervisor PRIVATE sweepd_runners)
sweepd_start_quickly(sweepd-supervisor)

add_executable(sweepd-node slurm/node_main.cpp)
target_link_libraries(sweepd-node PRIVATE sweepd_runners)
sweepd_start_quickly(sweepd-node)
