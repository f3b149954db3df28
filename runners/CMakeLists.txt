add_library(sweepd_runners STATIC
  draws.cpp exports.cpp launcher.hpp step.cpp step_log.cpp
  local/cgroup.cpp local/host_lock.cpp local/local_launcher.cpp local/processes.cpp
  host/container.cpp host/cpu_tuning.cpp host/doctor.cpp host/finding.cpp host/gpu_doctor.cpp host/host_fingerprint.cpp
  host/kernel_files.cpp host/placement.cpp host/slots.cpp host/telemetry.cpp host/timing_noise.cpp host/tuner.cpp
  host/tuning_journal.cpp host/validity.cpp
  gpu/backend.cpp gpu/card_events.cpp gpu/gpu_choice.cpp gpu/gpu_obstacle.cpp gpu/gpu_sample.cpp gpu/process_owner.cpp
  gpu/smi/driver_calls.cpp gpu/smi/gpu_report.cpp gpu/smi/gpu_tuning.cpp gpu/smi/nvidia_smi.cpp gpu/smi/query_loop.cpp
  gpu/smi/smi_backend.cpp)
target_link_libraries(sweepd_runners PUBLIC sweepd_spec PRIVATE ${CMAKE_DL_LIBS})

add_library(sweepd_supervision STATIC
  supervisor/gpu_meter.cpp supervisor/harness_watch.cpp supervisor/own_service.cpp supervisor/shared_stream.cpp
  supervisor/gpu_watch.cpp supervisor/monitor.cpp supervisor/phase_command.cpp
  supervisor/phase_outcome.cpp supervisor/ports.cpp supervisor/service_link.cpp supervisor/sieve.cpp
  supervisor/printed_answer.cpp supervisor/step_folders.cpp supervisor/process_tree.cpp supervisor/short_temp.cpp supervisor/step_cards.cpp
  supervisor/supervisor.cpp supervisor/supervisor_program.cpp supervisor/warm_caches.cpp)
target_link_libraries(sweepd_supervision PUBLIC sweepd_runners sweepd_extract)

add_executable(sweepd-supervisor supervisor/main.cpp)
target_link_libraries(sweepd-supervisor PRIVATE sweepd_supervision)
sweepd_start_quickly(sweepd-supervisor)
