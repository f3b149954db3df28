add_library(sweepd_runners STATIC
  cgroup.cpp exports.cpp host_lock.cpp local_launcher.cpp processes.cpp step.cpp step_log.cpp)
target_link_libraries(sweepd_runners PUBLIC sweepd_base)

add_executable(sweepd-supervisor
  supervisor/main.cpp supervisor/phase_command.cpp supervisor/process_tree.cpp supervisor/supervisor.cpp)
target_link_libraries(sweepd-supervisor PRIVATE sweepd_runners)
sweepd_start_quickly(sweepd-supervisor)
