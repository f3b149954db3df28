sweepd_folder(queue USES run
  SERVICE active_runs.hpp daemon_program.cpp describer.hpp events.hpp past_build.cpp priority.cpp queue_service.cpp read_service.cpp run_queue.cpp run_viewer.cpp
    scheduler.cpp sweep_lookup.cpp wiring.hpp)
