sweepd_folder(run USES api core outputs
  SERVICE clearance.cpp environments.cpp executor.hpp extension.hpp hooks.cpp machine.cpp planner.cpp run_context.cpp
    run_driver.cpp steps.cpp
  WORKER worker.cpp)
